"""Where a delegation stands. It is worked out from the rows, so that nothing can be out of step with them."""

from typing import Literal

from django.db.models import Q, QuerySet
from django.utils import timezone

from adeproj.chat.models import Terminal, Turn
from adeproj.chat.sessions.orders import ORDER
from adeproj.chat.surfaces import SURFACES
from adeproj.chat.turns import queue
from adeproj.projects.lanes.status import LaneStatus
from adeproj.projects.models import Lane
from cto.delegation.checks.schema import Check
from cto.delegation.models import Delegation, Review, Verification, WorkSettings
from cto.delegation.records import BUSY as BUSY
from cto.delegation.records import WorkRecords

FAILURE = "failed_checks"
"""The origin of the message that gives a worker another attempt."""
FEEDBACK = "github_feedback"
"""The origin of a message with a failed CI run or review comments."""
FINDINGS = "review_findings"
"""The origin of the message with the reviewer's findings."""
PLANNED = "planned"
"""The origin of the message with a plan's task."""
OUTSIDE = "outside_agent"
"""The origin of a task that another program wrote. Memory takes no such message for a person's own words."""
ORDERS = ("", ORDER, PLANNED, OUTSIDE, queue.SCHEDULED)
"""The origins of the messages that say what a worker is to do."""
IN_USE = "A chat is at work in the lane {}. Wait for it, or stop it first."
UnderWay = Literal[
    "waiting", "blocked", "preparing", "queued", "working", "stopped", "verifying", "reviewing", "going_live"
]
Stage = Literal[UnderWay, "verified", "failed", "inconclusive", "stale", "landed", "gone"]


def suite_check(rules: WorkSettings) -> Check:
    return Check(kind="command", command=rules.test_command)


def checks_of(delegation: Delegation) -> list[Check]:
    checks = [*map(Check.parse, delegation.checks)]
    if delegation.test_command and (suite := Check(kind="command", command=delegation.test_command)) not in checks:
        checks.append(suite)
    return checks


def messages_of(delegation: Delegation) -> QuerySet[Turn]:
    return Turn.objects.filter(session=delegation.pk, kind=Turn.Kind.MESSAGE)


def is_busy(delegation: Delegation) -> bool:
    return delegation.pk in WorkRecords([delegation]).busy


def is_called_off(delegation: Delegation) -> bool:
    return Delegation.objects.filter(pk=delegation.pk, is_called_off=True).exists()


def is_in_use(lane: Lane) -> bool:
    writers = [name for name, surface in SURFACES.items() if surface.writes_in_lane]
    turns = Turn.objects.filter(session__lane=lane, session__surface__in=writers, kind=Turn.Kind.MESSAGE)
    being_set_up = lane.delegations.filter(needs_setup=True, is_blocked=False)
    return turns.filter(status__in=Turn.OPEN).exists() or being_set_up.exists()


def is_open(lane: Lane) -> bool:
    """Return whether a chat is at work in the lane, or a terminal is running there."""
    in_lane = Q(lane=lane) | Q(lane=None, session__lane=lane)
    return is_in_use(lane) or Terminal.objects.filter(in_lane, exit_code=None, alive_until__gt=timezone.now()).exists()


def worker_in(lane: Lane | None) -> Delegation | None:
    """Return the lane's latest delegation, whose checks its landing must pass."""
    return lane.delegations.select_related("session", "asked_by").order_by("created_at").last() if lane else None


def unchecked_turns(delegation: Delegation) -> list[Turn]:
    return list(messages_of(delegation).filter(status__in=Turn.RAN, position__gt=delegation.checked_through))


def was_stopped(turn: Turn) -> bool:
    return turn.status == Turn.Status.INTERRUPTED and turn.interrupt_requested


def attempt_of(delegation: Delegation, records: WorkRecords | None = None) -> int:
    return 1 + _origins_since_last_order(delegation, records).count(FAILURE)


def restarts_of(delegation: Delegation) -> int:
    return _origins_since_last_order(delegation).count(queue.CONTINUATION)


def has_had_findings(delegation: Delegation) -> bool:
    return FINDINGS in _origins_since_last_order(delegation)


def latest_proof(delegation: Delegation) -> Verification | None:
    return delegation.verifications.filter(live=False).defer("diff").last()


def proof_of(lane: Lane, commit: str) -> Verification | None:
    return Verification.objects.filter(delegation__lane=lane, live=False, commit=commit).defer("diff").last()


def needs_live_proof(proof: Verification, rules: WorkSettings) -> bool:
    return bool(rules.live_url) and proof.changes_interface


def stage_of(
    delegation: Delegation,
    proof: Verification | None,
    head: str,
    *,
    has_landed: bool = False,
    records: WorkRecords | None = None,
) -> Stage:
    if delegation.needs_setup and not delegation.is_blocked:
        return "preparing"
    records = records or WorkRecords([delegation])
    messages = records.messages[delegation.pk]
    waiting = {turn.status for turn in messages if turn.status in BUSY}
    if delegation.is_blocked:
        return "blocked" if waiting or not messages else "stopped"
    if waiting and Turn.Status.RUNNING not in waiting:
        return "queued"
    if waiting or delegation.pk in records.asking:
        return "working"
    if delegation.live_until:
        return "going_live"
    turns = [turn for turn in messages if turn.status in Turn.RAN and turn.position > delegation.checked_through]
    if delegation.recheck or (turns and not was_stopped(turns[-1])):
        return "verifying"
    if proof and not proof.passed_on:
        if not any(review.status == Review.Status.RUNNING for review in records.reviews[delegation.pk]):
            return "verifying"
        return "landed" if has_landed else "reviewing"
    if has_landed:
        return "landed"
    if turns or (proof is None and messages):
        return "stopped"
    if proof is None:
        return "waiting"
    return "stale" if is_stale(proof, head) else proof.verdict  # type: ignore[return-value]


def is_landed(lane: Lane, head: str, proof: Verification | None, status: LaneStatus) -> bool:
    """Return whether the base branch has the commit that the lane is at."""
    if head and head == lane.landed_commit:
        return status.has_landed(lane)
    # A person may have merged it with git.
    is_own_work = proof and proof.commit == head != proof.base and not status.parent_of(lane)
    return bool(is_own_work and status.is_in_base(lane, head))


def is_stale(proof: Verification, head: str) -> bool:
    return not proof.live and head not in ("", proof.commit)


def round_starts(delegation: Delegation, records: WorkRecords | None = None) -> list[int]:
    """Return the positions of the messages that start the count of attempts again."""
    messages = (records or WorkRecords([delegation])).messages[delegation.pk]
    return [turn.position for turn in messages if turn.origin in (*ORDERS, FEEDBACK) and turn.status in Turn.RAN]


def _origins_since_last_order(delegation: Delegation, records: WorkRecords | None = None) -> list[str]:
    records = records or WorkRecords([delegation])
    start = max(round_starts(delegation, records), default=0)
    return [turn.origin for turn in records.messages[delegation.pk] if turn.position > start]
