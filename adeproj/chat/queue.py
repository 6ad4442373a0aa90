"""Putting work on a session's queue, and taking it off again."""

import logging
from typing import Any
from uuid import UUID

from celery import current_app
from celery.utils.nodenames import worker_direct
from django.db import transaction
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat import eventlog, topics
from adeproj.chat.events import Done, UserMessageEvent
from adeproj.chat.models import Heartbeat, Session, Turn
from adeproj.chat.surfaces import surface_of
from adeproj.core.broadcast import announce
from adeproj.core.errors import InvalidArgument
from adeproj.providers import runtimes
from adeproj.providers.protocol import Selection

logger = logging.getLogger(__name__)

RUN_SESSION_TASK = "chat.run_session"
LONGEST_MESSAGE = 200_000


@transaction.atomic
def send_message(session_id: UUID, author: User, text: str, *, origin: str = "") -> Turn:
    if not text.strip():
        raise InvalidArgument("The message is empty.")
    if len(text) > LONGEST_MESSAGE:
        raise InvalidArgument(f"The message has {len(text):,} characters. The limit is {LONGEST_MESSAGE:,}.")
    session = eventlog.lock_session(session_id)
    surface_of(session).check_author(session, author)
    busy = session.turns.filter(kind=Turn.Kind.MESSAGE, status__in=Turn.OPEN).exists()
    turn = _enqueue(session, Turn(kind=Turn.Kind.MESSAGE, author=author, text=text, origin=origin, waited=busy))
    eventlog.append(session, turn, [message_event(turn)])
    return turn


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
        session.save(update_fields=("chosen_model",))
        surface_of(session).model_chosen(session, author)
        _enqueue(session, Turn(kind=Turn.Kind.SWITCH, author=author))
    return session


@transaction.atomic
def interrupt(session_id: UUID, *, clear_queue: bool) -> bool:
    """Stop the current message's turn. A cancelled message stays in the transcript, but never reaches the model."""
    session = eventlog.lock_session(session_id)
    turns = list(session.turns.filter(kind=Turn.Kind.MESSAGE, status__in=Turn.OPEN).select_related("author"))
    for turn in turns if clear_queue else turns[:1]:
        if turn.status == Turn.Status.RUNNING:
            turn.interrupt_requested = True
            announce(topics.WORKERS)
        else:
            turn.status, turn.ended_at = Turn.Status.CANCELLED, timezone.now()
            eventlog.append(session, turn, [message_event(turn), Done(status="interrupted")])
        turn.save()
    return bool(turns)


def message_event(turn: Turn) -> UserMessageEvent:
    event = UserMessageEvent(
        text=turn.text, author=turn.author_name, origin=turn.origin, steer_id=str(turn.id), delivery_state="delivered"
    )
    if turn.status == Turn.Status.CANCELLED:
        event.delivery_state = "failed"
    elif turn.status == Turn.Status.QUEUED and turn.waited:
        event.delivery_state = "queued"
    return event


def wake_worker(session_id: UUID, *, preferred: str = "") -> None:
    """A hint. If the broker loses it, or delivers it twice, the sweeper and the lease make up for it."""
    alive = preferred and Heartbeat.objects.filter(worker=preferred, expires_at__gt=timezone.now()).exists()
    route: dict[str, Any] = {"queue": worker_direct(preferred)} if alive else {}
    try:
        current_app.send_task(RUN_SESSION_TASK, [str(session_id)], **route)
    except Exception as error:
        logger.warning("The broker did not take session %s (%s)", session_id, type(error).__name__)


def _enqueue(session: Session, turn: Turn) -> Turn:
    session.last_position += 1
    session.save(update_fields=("last_position",))
    turn.session, turn.position = session, session.last_position
    turn.save(force_insert=True)
    if session.lease_token is None:  # otherwise the holder takes it next
        transaction.on_commit(lambda: wake_worker(session.id, preferred=session.warm_on))
    return turn
