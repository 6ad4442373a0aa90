"""Making the merge that a landing would put on its base branch, and checking that very commit."""

from pathlib import Path

from adeproj.core.background.jobs import Claim
from adeproj.core.errors import Conflict, Forbidden
from adeproj.core.text import storable
from adeproj.projects.github import pulls
from adeproj.projects.github.client import GitHub
from adeproj.projects.lanes import merging, reading
from adeproj.projects.models import PullRequest
from adeproj.projects.topics import announce_project
from adeproj.walls.policy import FROZEN, policy_of
from cto.delegation import work_status
from cto.delegation.acts.land import Land
from cto.delegation.checks.schema import Result
from cto.delegation.landing import doubts, outcomes, preview
from cto.delegation.models import Landing, WorkSettings
from cto.delegation.pull_requests.fetching import fetch_base
from cto.delegation.pull_requests.watching import take_note
from cto.delegation.verification import red_base, verdicts
from cto.delegation.verification.checker import Checker

Status = Landing.Status


class Outdated(Conflict):
    """The landing is no longer what its draft describes."""


def check_merge(landing: Landing, act: Land, claim: Claim) -> None:
    """Leave the landing `moving` if it may land, `checking` if its base has moved meanwhile, or else ended."""
    root = Path(landing.queue.project.root)
    if policy_of(landing.queue.project_id).frozen:
        raise Conflict(FROZEN)
    try:
        tip = tip_of(landing, act)
        _check_extent(root, act, tip)
    except Outdated as outdated:
        outcomes.end(landing, claim, Status.WITHDRAWN, str(outdated))
        return
    _update(landing, claim, status=Status.CHECKING, tip=tip, merged="", results=[], output="")
    if not landing.is_still_approved():  # taking it out stops its checks only from now on
        return
    try:
        merged = merging.merge_onto(root, tip, act.commit, f"Merge {act.title}")
    except merging.MergeConflict as conflict:
        outcomes.end_in_conflict(landing, claim, conflict.files)
        return
    if not act.repository:
        merging.check_local_landing(root, tip, merged)
    _update(landing, claim, merged=merged, fork=reading.fork_point(landing.lane, act.commit) if landing.lane else "")
    results = _run_checks(landing, claim)
    landing.results = storable([result.dump() for result in results])
    verdict, reason = verdicts.verdict_of(results)
    if verdict != verdicts.Verdict.VERIFIED and tip_of(landing, act) != tip:
        return  # the cause may have gone with the old base
    assert landing.draft
    has_yes = bool(landing.draft.decided_by_id)
    doubt = doubts.about_merge(results, act.into, has_yes=has_yes)
    if verdict == verdicts.Verdict.FAILED:
        outcomes.end_in_failure(landing, claim, reason)
    elif doubt and not (has_yes and act.doubt == doubt.kind):
        outcomes.end(landing, claim, Status.UNPROVEN, doubt.reason)
    else:
        found = {
            "results": landing.results,
            "is_proven": not doubt,
            "reason": storable(doubt.reason if doubt else reason),
        }
        _update(landing, claim, status=Status.MOVING, output="", **found)


def tip_of(landing: Landing, act: Land) -> str:
    """Return the commit that the base branch is at now, on GitHub for a pull request."""
    project = landing.queue.project
    if not act.repository:
        return merging.local_tip(Path(project.root), act.into)
    assert act.number
    pull = pulls.get(GitHub(project.pk, act.repository), act.number)
    if pull.state != PullRequest.State.OPEN:
        if landing.lane:
            take_note(landing.lane, act.repository, pull)
        raise Outdated(f"Pull request #{act.number} is {pull.state} already.")
    if pull.base != act.into:
        raise Outdated(f"Pull request #{act.number} now goes to {pull.base}.")
    if pull.commit != act.commit:
        raise Outdated(f"Pull request #{act.number} has moved on to {pull.commit[:10]}.")
    return fetch_base(policy_of(project.pk), act.repository, pull)


def _check_extent(root: Path, act: Land, tip: str) -> None:
    """Refuse to land more than the draft showed, as when the lane beneath was deleted or the base was reset."""
    if act.change and not reading.has_taken_in(root, tip, act.change.start):
        lane = act.lane
        if not (lane and act.change.start == reading.landed_commit_of(lane)):  # which GitHub may have squashed
            raise Outdated(f"It would now bring along earlier commits, which {act.into} lacks and its card left out.")


def _run_checks(landing: Landing, claim: Claim) -> list[Result]:
    assert landing.draft
    project = landing.queue.project
    rules = WorkSettings.of(project.pk)
    delegation = work_status.worker_in(landing.lane)
    if not (checks := preview.checks_for_merge(delegation, rules)):
        return []

    def show(output: str) -> None:
        with claim.holding():
            Landing.objects.filter(pk=landing.pk, status=Status.CHECKING).update(output=output)

    checker = Checker(project, landing.draft.asked_for, claim, show)
    try:
        results = checker.run_unless_passed(checks, commit=landing.merged, base=landing.tip)
    except Forbidden as refusal:  # nothing may run on this server
        return [Result(check=check, outcome="inconclusive", summary=str(refusal)) for check in checks]
    suite = red_base.excusable_check(delegation, rules.test_command)
    return red_base.excuse(checker, results, suite, landing.tip, landing.queue.branch)


def _update(landing: Landing, claim: Claim, **changes: object) -> None:
    with claim.holding():
        Landing.objects.filter(pk=landing.pk, status__in=Landing.OPEN).update(**changes)
        announce_project(landing.queue.project_id)
    landing.refresh_from_db(fields=("status", *changes))
