"""A base branch that fails the project's tests: not blaming work for it, and telling the team since when."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from django.db import transaction

from adeproj.chat import jobs
from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.projects.git import git, is_ancestor
from adeproj.projects.lanes import reading
from adeproj.projects.topics import announce_project
from cto.delegation import reports, standing
from cto.delegation.checking import Checker
from cto.delegation.checks.schema import Check, Result
from cto.delegation.models import BaseHealth, Delegation, WorkSettings

ORIGIN = "red_base"
"""Of the message that tells the CTO."""
MOST_COMMITS = 64
SEARCH_SECONDS = 600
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


def is_known_red(project_id: UUID, branch: str, tip: str) -> bool:
    return BaseHealth.objects.filter(project=project_id, branch=branch, red_commit=tip).exists()


def note_green(project_id: UUID, branch: str) -> None:
    if BaseHealth.objects.filter(project=project_id, branch=branch).exclude(red_commit="").update(red_commit=""):
        announce_project(project_id)


def investigate(key: UUID, claim: jobs.Claim) -> None:
    """Check a branch's latest commit. If it fails, and the team does not know, find since when and tell them."""
    health = BaseHealth.objects.select_related("project", "asked_by").get(pk=key)
    with suppress(Refusal), jobs.faults_as_refusals():  # the work that led here has said what is wrong
        _investigate(health, Checker(health.project, health.asked_by, claim))


def _investigate(health: BaseHealth, checker: Checker) -> None:
    root = Path(health.project.root)
    rules = WorkSettings.of(health.project_id)
    if not (rules.test_command and (tip := reading.tip_of(root, health.branch))):
        return
    suite = standing.suite_check(rules)
    if not checker.fails_on(suite, tip):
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
    whose = f"{reports.quoted(shorten(commit.title, 80))}, by {reports.quoted(shorten(commit.author, 60))}"
    headline = f"{health.branch} is red, {when} ({whose})."
    lines = [f"It fails the project's test command, `{shorten(suite.command, 200)}`.", WHAT_FOLLOWS]
    reports.wake_cto(health.project_id, health.asked_by, headline, lines, origin=ORIGIN)
