"""A base branch that fails the project's tests: not blaming work for it, and telling the team since when."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from django.db import transaction

from adeproj.core.background import jobs
from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.environments.provisions import provision_of
from adeproj.projects.git import git, is_ancestor
from adeproj.projects.lanes import merging, reading
from adeproj.projects.topics import announce_project
from cto.delegation import reports, work_status
from cto.delegation.checks.schema import Check, Result
from cto.delegation.models import BaseHealth, Delegation, Verification, WorkSettings
from cto.delegation.verification.checker import Checker

MOST_COMMITS = 64
SEARCH_SECONDS = 600
WHILE_RED = timedelta(seconds=20)
EXCUSED = "It fails without this work too, so it says nothing about it."
WHAT_FOLLOWS = (
    "Until it is mended, other work that fails that command is inconclusive. To mend it, start a task that names the "
    "command among its own checks."
)


def excusable_check(delegation: Delegation | None, test_command: str) -> Check | None:
    """Return the project's test command as a check, unless the task's own checks name it."""
    own = {Check.parse(check).command.strip() for check in delegation.checks} if delegation else set()
    return Check(kind="command", command=test_command) if test_command and test_command.strip() not in own else None


def excuse(
    checker: Checker, results: list[Result], suite: Check | None, base: str, branch: str, *, afresh: bool = False
) -> list[Result]:
    """Return the results, in which the test command's failure is inconclusive if the base has it too."""
    failed = next((each for each in results if each.check == suite and each.outcome == "failed"), None)
    if not (failed and checker.fails_on(failed.check, base, afresh=afresh)):
        return results
    with transaction.atomic():
        about = {"project": checker.project, "branch": branch}
        health = BaseHealth.objects.get_or_create(**about, defaults={"asked_by": checker.user})[0]
        jobs.make_due(BaseHealth, health.pk, asked_by=checker.user)
    excused = {"outcome": "inconclusive", "summary": f"{failed.summary} {EXCUSED}", "fails_on_base": True}
    return [each.model_copy(update=excused) if each is failed else each for each in results]


def judge_by_merge(checker: Checker, results: list[Result], commit: str, branch: str) -> list[Result]:
    """Return the results, with an excused failure judged on the merge instead if the branch has been mended since."""
    root = Path(checker.project.root)
    excused = next((each for each in results if each.fails_on_base), None)
    tip = reading.tip_of(root, branch) if excused else ""
    if not (excused and tip) or is_ancestor(root, tip, commit) or checker.fails_on(excused.check, tip):
        return results
    try:
        merged = merging.merge_onto(root, tip, commit, f"Merge into {branch}")
    except merging.MergeConflict:
        return results
    (on_merge,) = checker.run([excused.check], commit=merged, base=tip)
    on_merge.summary += f" It ran on the merge with {branch} at {tip[:10]}, which was red when this work began."
    return [on_merge if each is excused else each for each in results]


def is_known_red(project_id: UUID, branch: str, tip: str) -> bool:
    return BaseHealth.objects.filter(project=project_id, branch=branch, red_commit=tip).exists()


def note_green(project_id: UUID, branch: str) -> None:
    """Note that a branch passes. If it was red, have the work that could not be judged checked again."""
    if BaseHealth.objects.filter(project=project_id, branch=branch).exclude(red_commit="").update(red_commit=""):
        transaction.on_commit(lambda: _check_again(project_id, branch))
        announce_project(project_id)


def investigate(key: UUID, claim: jobs.Claim) -> timedelta | None:
    """Check a branch's latest commit. If it fails, and the team does not know, find since when and tell them."""
    health = BaseHealth.objects.select_related("project", "asked_by").get(pk=key)
    with suppress(Refusal), jobs.faults_as_refusals():  # the work that led here has said what is wrong
        _investigate(health, Checker(health.project, health.asked_by, claim))
    health.refresh_from_db()
    return WHILE_RED if health.red_commit and not health.project.is_removed else None


def _check_again(project_id: UUID, branch: str) -> None:
    unjudged = Verification.objects.filter(verdict=Verification.Verdict.INCONCLUSIVE).values("delegation")
    lanes = {"lane__project": project_id, "lane__base_branch": branch, "lane__deleted_at": None}
    for delegation in Delegation.objects.filter(pk__in=unjudged, **lanes).select_related("lane"):
        proof = work_status.latest_proof(delegation)
        is_open = proof and proof.commit != delegation.lane.landed_commit
        if proof and is_open and any(result.get("failsOnBase") for result in proof.results):
            jobs.make_due(Delegation, delegation.pk, recheck=True)


def _investigate(health: BaseHealth, checker: Checker) -> None:
    root = Path(health.project.root)
    rules = WorkSettings.of(health.project_id)
    tip = reading.tip_of(root, health.branch)
    suite = work_status.suite_check(rules) if rules.test_command else None
    # A commit that is known to be red is not run again and again while nobody mends it.
    if suite and tip and tip == health.red_commit and not checker.has_passed(suite, tip):
        return
    if not (suite and tip and checker.fails_on(suite, tip)):
        note_green(health.project_id, health.branch)
        return
    # What lies before a commit that was reported is no news.
    known = [f"^{health.red_commit}"] if health.red_commit and is_ancestor(root, health.red_commit, tip) else []
    history = git(root, "rev-list", "--first-parent", f"-{MOST_COMMITS}", tip, *known, "--").split()
    last_red, first_other = _search(len(history), lambda at: checker.fails_on(suite, history[at]))
    found: dict[str, object] = {"red_commit": tip}
    with transaction.atomic():
        if not known or first_other is not None:
            is_first = first_other == last_red + 1
            found |= {"red_since": history[last_red], "is_first_red": is_first}
            _tell(health, suite, history[last_red], is_first=is_first)
        with checker.claim.holding():
            BaseHealth.objects.filter(pk=health.pk).update(**found)
        announce_project(health.project_id)


def _search(length: int, fails: Callable[[int], bool]) -> tuple[int, int | None]:
    """Return how far back a history is known to fail, and the nearest place beyond that which does not.

    It goes back in slowly growing steps and then halves the gap. The cause is usually recent, and an old commit may
    fail for another one.
    """
    deadline = time.monotonic() + SEARCH_SECONDS
    red, other = 0, None
    while red + 1 < (other or length) and time.monotonic() < deadline:
        at = (red + other) // 2 if other else min(red + max(red // 2, 1), length - 1)
        if fails(at):
            red = at
        else:
            other = at
    return red, other


def _tell(health: BaseHealth, suite: Check, since: str, *, is_first: bool) -> None:
    (commit,) = reading.commits_in(Path(health.project.root), since, limit=1)
    when = f"{'since' if is_first else 'at least since'} {since[:10]}"
    title = provision_of(health.project_id).mask.apply(commit.title)
    whose = f"{reports.quoted(shorten(title, 80))}, by {reports.quoted(shorten(commit.author, 60))}"
    headline = f"{health.branch} is red, {when} ({whose})."
    lines = [f"It fails the project's test command, `{shorten(suite.command, 200)}`.", WHAT_FOLLOWS]
    reports.wake_cto(health.project_id, health.asked_by, headline, lines, origin=reports.RED_BASE)
