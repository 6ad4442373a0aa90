"""Which message a turn is for. A turn that carries on a cut-off one is for the same."""

from django.db.models import Q

from adeproj.chat.models import PendingInput, Session, Turn
from adeproj.chat.turns import queue, recovery
from adeproj.core.background import jobs
from cto.orchestration.models import Message

DELIVERY, REPLY = ORIGINS = ("bus", "bus_reply")
"""Origins of turns: a message, and its answer in the chat that asked."""
MOST_RESTARTS = 3


def first_of(turn: Turn) -> Turn:
    return turn.resumes or turn


def last_of(turn: Turn) -> Turn:
    """A continuation that was dropped as needless, and not by a person's stop, does not count."""
    turn = turn.resumed_by.exclude(status=Turn.Status.CANCELLED, recovery_id=None).last() or turn
    return last_of(first_of(turn.steers)) if turn.status == Turn.Status.JOINED and turn.steers else turn


def cause_of(turn: Turn) -> Message | None:
    """The message that it delivers, or whose answer it brings."""
    if (first := first_of(turn)).origin not in ORIGINS:
        return None
    return Message.objects.filter(Q(turn=first) | Q(reply_turn=first)).first()


def handled_in(turn: Turn, cause: Message) -> Message | None:
    handled = cause if cause.turn_id == first_of(turn).pk else cause.parent
    return handled if handled and handled.recipient_id == turn.session_id else None


def turn_ended(chat: Session, turn: Turn) -> None:
    """Nobody watches these turns, so one that a crash cut off is carried on, with the results that it had."""
    if (cause := cause_of(turn)) is None:
        return
    if _needs_carrying_on(turn):
        queue.continue_turn(chat, turn, recovery.CARRY_ON)
    if handled := handled_in(turn, cause):
        jobs.make_due(Message, handled.pk)


def _needs_carrying_on(turn: Turn) -> bool:
    since = first_of(turn).resumed_by.all()
    return (
        turn.status == Turn.Status.INTERRUPTED
        and not Turn.objects.filter(pk=turn.pk, interrupt_requested=True).exists()
        and not turn.pending_inputs.filter(status=PendingInput.Status.PENDING).exists()
        and not since.filter(position__gt=turn.position).exists()
        and since.count() < MOST_RESTARTS
    )
