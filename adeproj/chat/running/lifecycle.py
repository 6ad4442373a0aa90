"""Starting a turn, and ending it: by its worker, or by the sweeper if that worker is gone."""

import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from adeproj.chat.inputs import requests
from adeproj.chat.models import Session, Turn
from adeproj.chat.surfaces import surface_of
from adeproj.chat.transcript import eventlog
from adeproj.chat.transcript.events import ChatEvent, Done, Ending, Status, SystemNotice, Tokens
from adeproj.chat.turns import history, holds, leases, queue, recovery, roster, searchable, steering
from adeproj.chat.usage import ledger
from adeproj.core.background import jobs
from adeproj.core.db import locks
from adeproj.providers.events import ToolResult, Usage
from adeproj.providers.profiles import PROFILES

logger = logging.getLogger(__name__)

FORGOTTEN_AFTER = timedelta(seconds=2)

message_ended = Signal()
"""Sent last in the transaction that ends a message's turn, with `session` and `turn`."""


@dataclass(kw_only=True)
class Outcome:
    status: Ending
    events: list[ChatEvent] = field(default_factory=list)
    to_be_continued: bool = False
    refused: bool = False
    context_tokens: int = 0
    context_window: int | None = None
    resume_token: str = ""
    warm_on: str = ""


@transaction.atomic
def claim(session_id: uuid.UUID) -> leases.Lease | None:
    """Take the session's next turn, unless another worker holds the session or nothing waits."""
    token = uuid.uuid4()
    waiting = Turn.objects.filter(session_id=session_id, status=Turn.Status.QUEUED)
    free = Session.objects.filter(pk=session_id, lease_token=None)
    if not free.update(lease_token=token, lease_expires_at=jobs.next_expiry()):
        return None
    while turn := waiting.select_related("author", "session__project", "session__lane").first():
        if turn.kind != Turn.Kind.MESSAGE or not holds.hold_if_capped(turn.session, turn):
            break
    if not turn or not _may_start(turn):
        Session.objects.filter(pk=session_id).update(lease_token=None, lease_expires_at=None)
        return None
    session = turn.session
    lease = leases.Lease(token, turn, session.resume_token)
    turn.status = Turn.Status.RUNNING
    turn.save(update_fields=("status",))
    if turn.kind == Turn.Kind.MESSAGE:
        # Until the turn ends in good order, the runtime's own session can't be trusted to match the transcript.
        if session.resume_token:
            session.resume_token = ""
            session.save(update_fields=("resume_token",))
        selection = session.next_selection
        started = Status(turn_status="started", provider=selection.provider, model=selection.model)
        eventlog.append(session, turn, [queue.message_event(turn), started] if turn.waited else [started])
        roster.changed(session)
    return lease


def _may_start(turn: Turn) -> bool:
    session = turn.session
    if session.project_id and locks.is_taken(leases.pause_of(session.project_id)):
        return False
    return turn.kind != Turn.Kind.MESSAGE or surface_of(session).may_start(session, turn)


def finish(lease: leases.Lease, outcome: Outcome) -> bool:
    """Tells whether more is queued. What is queued later wakes a worker itself."""
    with leases.holding(lease) as session:
        _end(session, lease.turn, outcome)
        return session.turns.filter(status=Turn.Status.QUEUED).exists()


def sweep(grace: leases.Grace | None = None) -> None:
    """End the turns whose lease ran out, and wake a worker for turns that could run but that none has taken."""
    for session_id in list(Session.objects.filter(lease_expires_at__lte=timezone.now()).values_list("id", flat=True)):
        _end_abandoned(session_id, grace, time.monotonic())
    holds.release()
    forgotten = Turn.objects.filter(
        status=Turn.Status.QUEUED, session__lease_token=None, created_at__lt=timezone.now() - FORGOTTEN_AFTER
    )
    for session_id in set(forgotten.values_list("session_id", flat=True)):
        queue.wake_worker(session_id)


@transaction.atomic
def _end_abandoned(session_id: uuid.UUID, grace: leases.Grace | None, asked_at: float) -> None:
    session = eventlog.lock_session(session_id)
    if not leases.has_lapsed(session):
        return  # another sweeper was first, or its worker is back
    if grace and grace.spares(session, time.monotonic() - asked_at):
        return
    turn = session.turns.get(status=Turn.Status.RUNNING)
    logger.warning("The turn lost its worker", extra={"about": turn.ids})
    if turn.kind == Turn.Kind.MESSAGE:
        notice = SystemNotice(notice_kind="recovery", message="The server stopped during this answer.")
        _end(session, turn, Outcome(status="interrupted", events=[notice]))
    else:
        turn.status = Turn.Status.QUEUED  # a compaction or a switch is safe to make again
        turn.save(update_fields=("status",))
        _release(session)


def _end(session: Session, turn: Turn, outcome: Outcome) -> None:
    turn.status, turn.ended_at = outcome.status, timezone.now()
    turn.refused = outcome.refused
    turn.save(update_fields=("status", "ended_at", "refused"))
    if turn.kind == Turn.Kind.MESSAGE:
        _end_message(session, turn, outcome)
    else:
        eventlog.append(session, turn, outcome.events)
    _release(session)


def _end_message(session: Session, turn: Turn, outcome: Outcome) -> None:
    answer, bound = history.answer_so_far(session, turn), session.bound_selection
    turn.answer = [message.dump() for message in answer]
    turn.save(update_fields=("answer",))
    session.resume_token, session.warm_on = outcome.resume_token, outcome.warm_on
    session.context_tokens = outcome.context_tokens or session.context_tokens
    session.context_window = outcome.context_window or session.context_window
    session.save(update_fields=("resume_token", "warm_on", "context_tokens", "context_window"))
    unanswered = [
        ToolResult(item_id=use.id, tool=use.tool, result=use.result, status=use.status)
        for use in history.tool_uses(answer)
        if use.status == "interrupted"
    ]
    eventlog.append(session, turn, [*unanswered, *outcome.events])
    steering.settle(session, turn, outcome.status)
    requests.after_turn(session, turn)
    if outcome.to_be_continued and not session.deleted_at:
        queue.continue_turn(session, turn, recovery.CARRY_ON)
    if answer and not turn.spends.exists():  # it was not free, though no one said what it took
        ledger.record(session, turn, bound, Usage())
    ended = Status(turn_status=outcome.status, provider=bound.provider, model=bound.model)
    eventlog.append(session, turn, [ended, _done(session, turn, outcome.status)])
    roster.rouse(session, "error" if outcome.status == "failed" else "turn_complete")
    # The order of these three is that in which their rows are locked everywhere.
    with _survived(session, turn):
        surface_of(session).turn_ended(session, turn)
        if not PROFILES[bound.provider].warns_before_compaction:
            surface_of(session).flush(session, "turn end")
    searchable.take_in(session, turn)
    with _survived(session, turn):
        message_ended.send(Turn, session=session, turn=turn)


@contextmanager
def _survived(session: Session, turn: Turn) -> Iterator[None]:
    """Log a failure and undo its writes. The turn must still end, or its session would be stuck for good."""
    try:
        with transaction.atomic():
            yield
    except Exception:
        logger.exception("The %s surface failed at the end of turn %s", session.surface, turn.id)


def _done(session: Session, turn: Turn, status: Ending) -> Done:
    spent = ledger.totals(turn.spends.all())
    return Done(
        status=status,
        usage=Tokens(input_tokens=spent.input_tokens, output_tokens=spent.output_tokens) if spent.tokens else None,
        cost_usd=None if spent.unpriced_requests else spent.cost_usd,
        usage_estimated=bool(spent.estimated_requests),
        context_tokens=session.context_tokens or None,
        context_window=session.context_window,
    )


def _release(session: Session) -> None:
    session.lease_token = session.lease_expires_at = None
    session.save(update_fields=("lease_token", "lease_expires_at"))
