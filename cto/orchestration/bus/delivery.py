"""Moving a message on. Each step commits whole, and reads from the rows what is left to do."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.chat.models import Session, Turn
from adeproj.chat.surfaces import surface_of
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue, steering
from adeproj.chat.turns.history import past_turns
from adeproj.core.background.jobs import Claim
from adeproj.core.errors import Refusal
from adeproj.projects.topics import announce_project
from cto import seats
from cto.orchestration import agents, alerts, side_chats
from cto.orchestration.bus import causes, wording
from cto.orchestration.bus.outcomes import outcome_of
from cto.orchestration.models import AGENT, Agent, Alert, Message

Kind = Message.Kind
Status = Message.Status
BACKOFF = (timedelta(seconds=10), timedelta(minutes=1))
"""After each failure but the last."""
AFTER_A_LIMIT = timedelta(minutes=15)
SLOW, LIFETIME = timedelta(hours=2), timedelta(days=1)
WHILE_BUSY = timedelta(seconds=30)  # a turn that is cancelled tells nobody
WHILE_HELD = timedelta(hours=1)


def advance(key: UUID, claim: Claim) -> timedelta | None:
    message = Message.objects.select_related("author", "sender", "recipient", "turn").get(pk=key)
    if message.status not in Message.ENDED and (again := _try(message, claim)):
        return again
    if message.kind in (Kind.TASK, Kind.CLOSING):
        with _holding(claim, message.recipient) as chat:
            side_chats.close(chat, "It reported back." if message.status == Status.DONE else "It gave no report.")
    if message.reply_owed:
        _reply(message, claim)
    return None


def _try(message: Message, claim: Claim) -> timedelta | None:
    """Gives nothing once the message has ended."""
    agent = Agent.objects.filter(chat=message.recipient).first()
    is_off = bool(agent and not agent.enabled)
    if message.status == Status.PROCESSING:
        with transaction.atomic():
            eventlog.lock_session(message.recipient_id)  # so that no turn ends between two reads
            message.refresh_from_db(fields=("turn",))
            outcome = outcome_of(message)
        if outcome.kind == "running":
            return WHILE_BUSY
        if outcome.kind == "waiting":
            return _wait(message, claim, WHILE_BUSY)
        if outcome.kind == "answered":
            return _end(message, claim, Status.DONE, answer=outcome.text, problem="")
        if outcome.kind == "limited" or is_off:
            _put_off(message, claim, timedelta() if is_off else AFTER_A_LIMIT, Status.PENDING, outcome.text)
        elif outcome.kind == "failed" and message.failures < len(BACKOFF):
            _put_off(message, claim, BACKOFF[message.failures], Status.FAILED, outcome.text)
        else:
            failures = message.failures + (outcome.kind == "failed")
            return _end(message, claim, Status.DEAD, problem=outcome.text, failures=failures)
    if message.recipient.surface == AGENT and (agent is None or (is_off and message.kind == Kind.ASK)):
        return _end(message, claim, Status.DEAD, problem=f"The agent was {'switched off' if agent else 'removed'}.")
    if is_off:
        return WHILE_HELD
    if (rest := message.not_before - timezone.now()) > timedelta():
        return _wait(message, claim, rest)
    return _deliver(message, claim, agent)


def _deliver(message: Message, claim: Claim, agent: Agent | None) -> timedelta | None:
    try:
        with _holding(claim, message.recipient) as chat:
            if agent:
                agents.follow_model(agent)
            in_sight = past_turns(chat, since=chat.context_from).filter(pk__in=[message.told_in_id]).exists()
            text = wording.for_recipient(message, in_sight=in_sight)
            turn = queue.send_message(message.recipient_id, message.author, text, origin=causes.DELIVERY)
            _save(message, status=Status.PROCESSING, turn=turn, **({} if in_sight else {"told_in": turn}))
    except Refusal as refusal:
        return _end(message, claim, Status.DEAD, problem=f"It could not be sent for {message.author}. {refusal}")
    return WHILE_BUSY


def _put_off(message: Message, claim: Claim, delay: timedelta, status: Status, problem: str) -> None:
    with claim.holding():
        failures = message.failures + (status == Status.FAILED)
        _save(message, status=status, problem=problem, failures=failures, not_before=timezone.now() + delay)


def _wait(message: Message, claim: Claim, rest: timedelta) -> timedelta | None:
    if (age := timezone.now() - message.waiting_since) >= LIFETIME:
        with _holding(claim, message.recipient) as chat:
            for turn in chat.turns.filter(pk__in=[message.turn_id], status__in=steering.WAITING):
                steering.cancel(chat, turn)
        return _end(message, claim, Status.DEAD, problem=f"It waited for a day. {message.problem}".strip())
    if age >= SLOW and not Alert.objects.filter(subject=message.pk).exists():
        with transaction.atomic():
            seat = seats.lock_seat(message.project_id)
            with claim.holding():
                text = f"{wording.subject_of(message)} has waited for two hours. {message.problem}"
                alerts.tell(seat, Alert.Topic.BUS, message.pk, text)
    return rest


@transaction.atomic
def _end(message: Message, claim: Claim, status: Status, **changes: object) -> None:
    seat = seats.lock_seat(message.project_id)
    with claim.holding():
        _save(message, status=status, **changes)
        if status == Status.DEAD:
            alerts.tell(seat, Alert.Topic.BUS, message.pk, f"{wording.subject_of(message)} is dead. {message.problem}")
        else:
            alerts.dismiss_about(seat.pk, message.pk)


@transaction.atomic
def _reply(message: Message, claim: Claim) -> None:
    """To the chat that asked or, if that is ending or a person asked, to the thread."""
    asker = message.sender and eventlog.lock_session(message.sender.pk)
    sums_up = message.parent and message.parent.kind == Kind.CLOSING
    if asker is None or surface_of(asker).why_ended(asker) or (side_chats.is_closing(asker) and not sums_up):
        asker = seats.thread_of(message.project_id)
    with _holding(claim, asker or message.recipient) as chat:
        reply = Turn(author=message.author, text=wording.for_asker(message), origin=causes.REPLY)
        _save(message, reply_owed=False, reply_turn=asker and queue.add_message(chat, reply))


@contextmanager
def _holding(claim: Claim, chat: Session) -> Iterator[Session]:
    """The chat is locked first, as when one of its turns ends."""
    with transaction.atomic():
        locked = eventlog.lock_session(chat.pk)
        with claim.holding():
            yield locked


def _save(message: Message, **changes: object) -> None:
    for name, value in changes.items():
        setattr(message, name, value)
    message.save(update_fields=changes)
    announce_project(message.project_id)
