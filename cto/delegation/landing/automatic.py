"""Landing verified work without a yes, where an owner or a plan allows that."""

from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from adeproj.core.errors import Conflict, Refusal
from adeproj.projects.github.client import GitHubError
from adeproj.projects.lanes import stacks
from adeproj.walls.models import Draft
from cto.delegation import work_status
from cto.delegation.acts.land import Land
from cto.delegation.landing import asking, news, rules
from cto.delegation.models import Delegation, Plan, Verification, WorkSettings
from cto.delegation.pull_requests import clearance, delivery

WHILE_CHECKS_RUN = timedelta(seconds=15)
WHILE_REMOVED = timedelta(minutes=2)
CHECKS_APPEAR_WITHIN = timedelta(minutes=1)


def consider(delegation: Delegation) -> timedelta | None:
    """Put the work into the queue if it may land by itself, once for each verdict. Return when to look again."""
    lane = delegation.lane
    proof = work_status.latest_proof(delegation)
    if lane.deleted_at or not proof or proof.tried_landing or delegation.problem:
        return None
    if lane.project.is_removed:
        return WHILE_REMOVED
    if not rules.may_land_by_itself(proof, WorkSettings.of(lane.project_id)):
        _ask_for_plan(delegation, proof)
        return None
    if stacks.parent_of(lane) and lane.pull_requests.exists():  # its pull request still goes to the lane beneath
        return None
    try:
        return _land_by_itself(delegation, proof)
    except GitHubError:
        return None  # the pull request is watched, which tells of a lasting refusal


def _ask_for_plan(delegation: Delegation, proof: Verification) -> None:
    """Put the card for a plan's verified task before a person, since the rest of the plan waits for that yes."""
    going_on = Plan.objects.filter(delegations=delegation, status__in=(Plan.Status.RUNNING, Plan.Status.OVER_BUDGET))
    if not (delegation.task_key and proof.verdict == Verification.Verdict.VERIFIED and going_on.exists()):
        return
    asked = Draft.objects.filter(project=delegation.lane.project_id, kind=Land.kind, payload__commit=proof.commit)
    with suppress(Refusal):  # the plan shows that it needs a yes, and its page says what is in the way
        if not asked.exists() and (act := asking.of_lane(delegation.lane)).commit == proof.commit:
            asking.request(delivery.member_for(delegation), act)


def _land_by_itself(delegation: Delegation, proof: Verification) -> timedelta | None:
    try:
        act = asking.of_lane(delegation.lane)
        is_early = act.repository and act.checks == "none" and timezone.now() < proof.created_at + CHECKS_APPEAR_WITHIN
        # Watching sends a failure or a comment to the worker, so it must have seen what the landing sees.
        is_unseen = act.repository and not clearance.has_seen(delegation.lane, act.commit, act.checks)
        if act.checks == "pending" or is_early or is_unseen:
            return WHILE_CHECKS_RUN
        if act.checks == "failed" or act.commit != proof.commit:
            raise Conflict("Its checks on GitHub failed." if act.checks == "failed" else "It has a later commit.")
        asking.request(delivery.member_for(delegation), act)
    except GitHubError:
        raise
    except Refusal as refusal:
        news.tell_of_trouble(delegation, f"It did not land by itself. {refusal}")
    Verification.objects.filter(pk=proof.pk).update(tried_landing=True)
    return None
