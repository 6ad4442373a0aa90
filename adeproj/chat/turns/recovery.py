"""Stopping a turn, undoing that, and getting a stuck one going again."""

import uuid
from datetime import timedelta
from typing import Literal

from django.db import transaction
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.models import Session, Turn
from adeproj.chat.transcript import eventlog, topics
from adeproj.chat.transcript.events import SystemNotice
from adeproj.chat.turns import queue, roster, steering
from adeproj.core.background.broadcast import announce
from adeproj.core.errors import Conflict, NotFound

RESTORE_WINDOW = timedelta(seconds=8)
NUDGE = "You have been silent for a while. Say briefly where you are, then go on."
CARRY_ON = "Your last turn was cut off. Carry on with it. Calls that have a result have already run."

RecoveryAction = Literal["wait", "nudge", "retry_same_runtime", "restart_resume"]


@transaction.atomic
def interrupt(session_id: uuid.UUID, *, clear_queue: bool) -> tuple[bool, list[Turn]]:
    """Whether there was anything to stop, and the messages that were cancelled."""
    session = eventlog.lock_session(session_id)
    statuses = (*Turn.OPEN, Turn.Status.HELD) if clear_queue else Turn.OPEN
    turns = list(session.turns.filter(kind=Turn.Kind.MESSAGE, status__in=statuses).select_related("author"))
    recovery_id, cancelled = uuid.uuid4(), []
    for turn in turns if clear_queue else turns[:1]:
        if turn.status == Turn.Status.RUNNING:
            request_stop(turn)
        else:
            turn.recovery_id = recovery_id
            steering.cancel(session, turn)
            cancelled.append(turn)
    roster.changed(session)
    return bool(turns), cancelled


def request_stop(turn: Turn) -> None:
    Turn.objects.filter(pk=turn.pk, status=Turn.Status.RUNNING).update(interrupt_requested=True)
    announce(topics.WORKERS)


@transaction.atomic
def restore(session_id: uuid.UUID, recovery_id: uuid.UUID) -> list[Turn]:
    """As new turns, since the cancelled ones have had their `done`."""
    session = eventlog.lock_session(session_id)
    recent = session.turns.filter(recovery_id=recovery_id, ended_at__gte=timezone.now() - RESTORE_WINDOW)
    cancelled = list(recent.select_related("author"))
    if not cancelled:
        raise Conflict(f"A queue can be restored once, within {RESTORE_WINDOW.seconds} seconds of the stop.")
    recent.update(recovery_id=None)
    return [
        queue.add_message(
            session,
            Turn(author=old.author, text=old.text, origin=old.origin, attachments=old.attachments),
            replaces=old,
        )
        for old in cancelled
    ]


@transaction.atomic
def recover(session_id: uuid.UUID, turn_id: uuid.UUID, action: RecoveryAction, user: User) -> Turn:
    """The turn to watch from here on."""
    session = eventlog.lock_session(session_id)
    turn = session.turns.filter(pk=turn_id, kind=Turn.Kind.MESSAGE).first()
    if turn is None:
        raise NotFound("This chat has no such turn.")
    if action in ("wait", "nudge"):
        if turn.status != Turn.Status.RUNNING:
            raise Conflict(f"The turn is not running: it is {turn.status}.")
        if action == "nudge":
            steering.steer(session.id, user, NUDGE, origin="nudge")
        else:
            eventlog.append(session, turn, [SystemNotice(notice_kind="recovery", message=f"{user} chose to wait.")])
        return turn
    _check_can_continue(session, turn)
    request_stop(turn)
    return queue.continue_turn(session, turn, CARRY_ON, author=user, fresh_runtime=action == "restart_resume")


def _check_can_continue(session: Session, turn: Turn) -> None:
    if turn.status not in (Turn.Status.RUNNING, Turn.Status.INTERRUPTED, Turn.Status.FAILED):
        raise Conflict(f"The turn is {turn.status}, so there is nothing to recover.")
    if turn.refused:
        raise Conflict("The model refused this turn and no longer sees it, so it can't be carried on.")
    later = session.turns.filter(kind=Turn.Kind.MESSAGE, position__gt=turn.position)
    if later.filter(status__in=(Turn.Status.RUNNING, *Turn.RAN)).exists():
        raise Conflict("The chat has moved on since that turn.")
    if later.filter(origin=queue.CONTINUATION, status__in=steering.WAITING).exists():
        raise Conflict("The turn is already about to be continued.")
