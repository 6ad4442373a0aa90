"""Putting work on a session's queue. Functions that take a `Session` expect the caller to hold its lock."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from celery.utils.nodenames import worker_direct
from django.db import transaction
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.attachments import store
from adeproj.chat.context import host_settings
from adeproj.chat.models import Heartbeat, Session, Turn
from adeproj.chat.surfaces import surface_of
from adeproj.chat.transcript import eventlog
from adeproj.chat.transcript.events import DeliveryState, UserMessageEvent
from adeproj.chat.turns import roster
from adeproj.core.background.tasks import enqueue
from adeproj.core.errors import InvalidArgument, NotFound
from adeproj.core.limits import LONGEST_MESSAGE
from adeproj.providers import runtimes
from adeproj.providers.protocol import Selection

RUN_SESSION_TASK = "chat.run_session"
CONTINUATION, SCHEDULED = "continuation", "schedule"
"""Origins of messages."""
_DELIVERY: dict[str, DeliveryState] = {
    Turn.Status.CANCELLED: "failed",
    Turn.Status.HELD: "held",
    Turn.Status.HANDED: "dispatched",
    Turn.Status.JOINED: "inline",
    Turn.Status.UNPROCESSED: "unprocessed",
}


def check_text(text: str, *, may_be_empty: bool = False) -> None:
    if not (text.strip() or may_be_empty):
        raise InvalidArgument("The message is empty.")
    if len(text) > LONGEST_MESSAGE:
        raise InvalidArgument(f"The message has {len(text):,} characters. The limit is {LONGEST_MESSAGE:,}.")


@transaction.atomic
def send_message(session_id: UUID, author: User, text: str, *, origin: str = "", attaching: Sequence[str] = ()) -> Turn:
    check_text(text, may_be_empty=bool(attaching))
    session = eventlog.lock_session(session_id)
    if session.deleted_at:
        raise NotFound("This chat has been deleted.")
    surface_of(session).check_author(session, author)
    roster.spoken_to(session, by_a_person=not origin)
    attachments = [each.dump() for each in store.attach(session, author, attaching)] if attaching else []
    turn = add_message(session, Turn(author=author, text=text, origin=origin, attachments=attachments))
    surface_of(session).message_sent(session, turn)
    return turn


def add_message(session: Session, turn: Turn, *, replaces: Turn | None = None) -> Turn:
    turn.kind = Turn.Kind.MESSAGE
    if replaces:
        turn.resumes_id = replaces.resumes_id or replaces.pk
    turn.waited = session.turns.filter(kind=Turn.Kind.MESSAGE, status__in=Turn.OPEN).exists()
    event = message_event(_enqueue(session, turn))
    event.replaces = str(replaces.id) if replaces else None
    eventlog.append(session, turn, [event])
    return turn


def continue_turn(
    session: Session, cut_off: Turn, text: str, *, author: User | None = None, fresh_runtime: bool = False
) -> Turn:
    """Take up a turn that was cut off, ahead of the queued messages."""
    continuation = Turn(author=author or cut_off.author, text=text, origin=CONTINUATION, fresh_runtime=fresh_runtime)
    continuation.resumes_id = cut_off.resumes_id or cut_off.pk
    run_next(session, [add_message(session, continuation)])
    return continuation


@transaction.atomic
def request_compaction(session_id: UUID, author: User) -> Turn:
    return _enqueue(eventlog.lock_session(session_id), Turn(kind=Turn.Kind.COMPACT, author=author))


@transaction.atomic
def choose_model(session_id: UUID, selection: Selection, author: User | None) -> Session:
    """The choice is stored at once. The running turn keeps its model, and the switch is made before the next."""
    session = eventlog.lock_session(session_id)
    selection = runtimes.checked(selection)
    if selection != session.selection:
        session.chosen_model = selection.dump()
        session.fallback_until = None
        host_settings.check_runtime(session)
        session.save(update_fields=("chosen_model", "fallback_until"))
        surface_of(session).model_chosen(session, author)
        _enqueue(session, Turn(kind=Turn.Kind.SWITCH, author=author))
    return session


def run_next(session: Session, turns: list[Turn]) -> None:
    """Put these first in the queue. All get new positions, because history is read in the order of positions."""
    others = list(session.turns.filter(status=Turn.Status.QUEUED).exclude(pk__in=[turn.pk for turn in turns]))
    for turn in [*turns, *others]:
        _enqueue(session, turn)
    for turn in turns:
        if turn.status != Turn.Status.QUEUED:
            set_status(session, turn, Turn.Status.QUEUED)


def set_status(session: Session, turn: Turn, status: Turn.Status) -> None:
    """Of a message that is not running, and tell its readers."""
    turn.status, turn.waited = status, True
    if status not in (Turn.Status.HANDED, Turn.Status.JOINED):
        turn.steers = None
    turn.save()
    # A steer that was read belongs among the events of the turn that it joined.
    place = turn.steers if status == Turn.Status.JOINED and turn.steers else turn
    eventlog.append(session, place, [message_event(turn)])


def message_event(turn: Turn) -> UserMessageEvent:
    state = _DELIVERY.get(turn.status, "delivered")
    if turn.status == Turn.Status.QUEUED and turn.waited:
        state = "dispatched" if turn.steers_id else "queued"
    return UserMessageEvent(
        text=turn.text,
        attachments=turn.attachments,
        author=turn.author_name,
        origin=turn.origin,
        steer_id=str(turn.id),
        delivery_state=state,
        handed_over=turn.status == Turn.Status.HANDED,
    )


def wake_worker(session_id: UUID, *, preferred: str = "") -> None:
    alive = preferred and Heartbeat.objects.filter(worker=preferred, expires_at__gt=timezone.now()).exists()
    route: dict[str, Any] = {"queue": worker_direct(preferred)} if alive else {}
    enqueue(RUN_SESSION_TASK, session_id, **route)


def _enqueue(session: Session, turn: Turn) -> Turn:
    session.last_position += 1
    session.save(update_fields=("last_position",))
    turn.session, turn.position = session, session.last_position
    turn.save()
    if session.lease_token is None:  # otherwise the holder takes it next
        transaction.on_commit(lambda: wake_worker(session.id, preferred=session.warm_on))
    return turn
