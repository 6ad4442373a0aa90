"""Messages that wait: changing them, and bringing them into the running turn."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.context import logins, model_access
from adeproj.chat.models import Session, Turn
from adeproj.chat.surfaces import surface_of
from adeproj.chat.transcript import eventlog, topics
from adeproj.chat.transcript.events import Done, Ending
from adeproj.chat.turns import leases, queue
from adeproj.chat.usage import caps
from adeproj.core.background.broadcast import announce
from adeproj.core.errors import Conflict, Forbidden, NotFound, Refusal
from adeproj.providers.profiles import PROFILES
from adeproj.providers.protocol import Steer
from adeproj.walls.judge import consent

WAITING = (Turn.Status.QUEUED, Turn.Status.HELD)


@transaction.atomic
def steer(session_id: UUID, author: User, text: str, *, origin: str = "") -> Turn:
    return dispatch(session_id, queue.send_message(session_id, author, text, origin=origin).id)


@transaction.atomic
def send_next(session_id: UUID, author: User, text: str) -> None:
    """Ahead of the queued messages, but not into the running turn."""
    turn = queue.send_message(session_id, author, text)
    _run_next(eventlog.lock_session(session_id), [turn])


@transaction.atomic
def dispatch(session_id: UUID, steer_id: UUID) -> Turn:
    """Into the running turn. Where there is none, or it can't take the message, that runs next."""
    session, turn = _locked(session_id, steer_id, Turn.Status.QUEUED)
    running = running_message(session)
    fits = PROFILES[session.bound_selection.provider].takes_steers and not turn.attachments
    if running and fits and not running.interrupt_requested:
        turn.steers = running
        turn.save(update_fields=("steers",))
        eventlog.append(session, turn, [queue.message_event(turn)])
        announce(topics.WORKERS)
    elif session.turns.filter(kind=Turn.Kind.MESSAGE, status=Turn.Status.QUEUED).first() != turn:
        _run_next(session, [turn])
    return turn


@transaction.atomic
def take_back(session_id: UUID, steer_id: UUID) -> Turn:
    session, turn = _locked(session_id, steer_id, Turn.Status.QUEUED)
    if turn.steers_id:
        queue.set_status(session, turn, Turn.Status.QUEUED)
    return turn


@transaction.atomic
def edit(session_id: UUID, steer_id: UUID, user: User, text: str) -> Turn:
    session, turn = _locked(session_id, steer_id, *WAITING)
    queue.check_text(text, may_be_empty=bool(turn.attachments))
    if turn.author_id != user.pk or turn.origin:
        raise Forbidden("Only its author can edit a message.")
    turn.text = text
    turn.save(update_fields=("text",))
    eventlog.append(session, turn, [queue.message_event(turn)])
    return turn


@transaction.atomic
def withdraw(session_id: UUID, steer_id: UUID) -> Turn:
    session, turn = _locked(session_id, steer_id, *WAITING)
    cancel(session, turn)
    return turn


@transaction.atomic
def resolve_unprocessed(session_id: UUID, steer_id: UUID, *, run: bool) -> Turn:
    session, turn = _locked(session_id, steer_id, Turn.Status.UNPROCESSED)
    if run:
        queue.run_next(session, [turn])
    else:
        cancel(session, turn)
    return turn


def cancel(session: Session, turn: Turn) -> None:
    """A cancelled message stays in the transcript, but never reaches the model."""
    if turn.status == Turn.Status.HELD:
        topics.announce_holder_of(session)
    turn.ended_at = timezone.now()
    queue.set_status(session, turn, Turn.Status.CANCELLED)
    eventlog.append(session, turn, [Done(status="interrupted")])


def running_message(session: Session) -> Turn | None:
    return session.turns.filter(kind=Turn.Kind.MESSAGE, status=Turn.Status.RUNNING).first()


def hand_over(lease: leases.Lease) -> list[Steer]:
    """The steers that the runtime is to be given now. From here on they can't be changed."""
    with leases.holding(lease) as session:
        surface, steers = surface_of(session), []
        for turn in lease.turn.steered_by.filter(status=Turn.Status.QUEUED).select_related("author"):
            if _may_spend(session, turn):
                queue.set_status(session, turn, Turn.Status.HANDED)
                steers.append(Steer(str(turn.id), surface.prompt_for(session, turn)))
            else:  # as a turn of its own, it is refused or held in plain sight
                queue.set_status(session, turn, Turn.Status.QUEUED)
        return steers


def mark_read(session: Session, turn: Turn, steer_id: str) -> None:
    for read in turn.steered_by.filter(pk=steer_id, status=Turn.Status.HANDED):
        queue.set_status(session, read, Turn.Status.JOINED)


def settle(session: Session, turn: Turn, ending: Ending) -> None:
    """At a turn's end. A runtime that was cut off may have acted on a steer, so a person decides about those."""
    unread = []
    for message in turn.steered_by.select_related("author"):
        if message.status == Turn.Status.JOINED:
            eventlog.append(session, message, [Done(status=ending)])
        elif message.status == Turn.Status.HANDED and ending != "completed":
            queue.set_status(session, message, Turn.Status.UNPROCESSED)
        else:
            queue.set_status(session, message, Turn.Status.QUEUED)
            unread.append(message)
    if unread:
        _run_next(session, unread)


def _run_next(session: Session, turns: list[Turn]) -> None:
    """A turn that was cut off is still taken up first, since these speak of its work."""
    continuations = session.turns.filter(status=Turn.Status.QUEUED, origin=queue.CONTINUATION)
    queue.run_next(session, [*continuations.exclude(pk__in=[turn.pk for turn in turns]), *turns])


def _may_spend(session: Session, turn: Turn) -> bool:
    assert turn.author is not None
    try:
        surface_of(session).check_author(session, turn.author)
        consent.check_runtime(session.bound_selection.provider, turn.author)
        logins.check(turn.author, session.bound_selection, model_access.credentials())
    except Refusal:
        return False
    return not caps.reached(session.project_id, turn.author_id)


def _locked(session_id: UUID, steer_id: UUID, *statuses: str) -> tuple[Session, Turn]:
    session = eventlog.lock_session(session_id)
    turn = session.turns.filter(pk=steer_id, kind=Turn.Kind.MESSAGE).first()
    if turn is None:
        raise NotFound("This chat has no such message.")
    if turn.status not in statuses:
        raise Conflict(f"The message is not {statuses[0]}: it is {turn.status}.")
    return session, turn
