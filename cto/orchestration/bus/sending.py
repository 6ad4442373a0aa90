"""Putting a message on the bus. What can be refused at once is, so that its sender hears why."""

import uuid

from adeproj.chat.models import Session, Turn
from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, InvalidArgument, NotFound
from adeproj.projects.access import Member
from cto import seats
from cto.orchestration import agents, alerts, chats, setup
from cto.orchestration.bus import causes
from cto.orchestration.models import Message

Kind = Message.Kind
MOST_HOPS, MOST_FROM_ONE_TURN = 6, 25


def thread_of(member: Member) -> Session:
    if thread := seats.thread_of(member.project.pk):
        return thread
    raise Conflict("The CTO's thread has not started yet. Open it first.")


def recipient_named(member: Member, name: str, kind: Kind) -> Session:
    if name.strip().casefold() == seats.IDENTITY_KEY:
        return thread_of(member)
    agent = agents.find(member.project.pk, name)
    if kind == Kind.ASK and not agent.enabled:
        raise Conflict(f"The agent {agent.name} is switched off, so it can't be asked.")
    assert agent.chat
    return agent.chat


def send(member: Member, kind: Kind, recipient: Session, text: str, *, artifact_type: str = "") -> Message:
    if kind != Kind.CLOSING:
        setup.require(member)
    message = Message(project=member.project, kind=kind, author=member.user, recipient=recipient, text=text)
    message.artifact_type, message.root = artifact_type, uuid.uuid4()
    if member.turn_id:
        _place_after(message, Turn.objects.select_related("session").get(pk=member.turn_id))
    message.reply_owed = kind in (Kind.TASK, Kind.CLOSING) or (kind == Kind.ASK and message.sender is not None)
    message.save(force_insert=True)
    jobs.make_due(Message, message.pk)
    return message


def get(member: Member, key: uuid.UUID) -> Message:
    if message := Message.objects.filter(project=member.project, pk=key).first():
        return message
    raise NotFound("This project's bus has no such message.")


def send_again(member: Member, key: uuid.UUID) -> Message:
    """A dead message, as a new one from this person."""
    dead = get(member, key)
    if dead.status != Message.Status.DEAD or dead.kind in (Kind.TASK, Kind.CLOSING):
        raise Conflict("Only a dead question, message or artifact can be sent again.")
    if not Message.objects.filter(pk=key, sent_again=False).update(sent_again=True):
        raise Conflict("It has already been sent again.")
    message = send(member, Kind(dead.kind), dead.recipient, dead.text, artifact_type=dead.artifact_type)
    message.sender, message.reply_owed = dead.sender, dead.kind == Kind.ASK and dead.sender is not None
    message.save(update_fields=("sender", "reply_owed"))
    alerts.dismiss_about(member.project.pk, dead.pk)
    return message


def _place_after(message: Message, turn: Turn) -> None:
    cause = causes.cause_of(turn)
    message.sender, message.root = turn.session, cause.root if cause else causes.first_of(turn).pk
    message.parent = cause and causes.handled_in(turn, cause)
    if message.recipient == message.sender:
        raise InvalidArgument("That is you.")
    chain = _chain_to(message)
    if message.kind == Kind.ASK:
        _check_no_circle(message, chain)
    if len(chain) >= MOST_HOPS:
        raise Conflict(f"This matter has been passed on {MOST_HOPS} times. Deal with it yourself, or ask a person.")
    if Message.objects.filter(root=message.root).count() >= MOST_FROM_ONE_TURN:
        raise Conflict(f"One request has led to {MOST_FROM_ONE_TURN} messages. Go on with what you have.")


def _chain_to(message: Message) -> list[Message]:
    """The messages that led to it, the latest first."""
    return [message.parent, *_chain_to(message.parent)] if message.parent else []


def _check_no_circle(message: Message, chain: list[Message]) -> None:
    path = [message.recipient, message.sender]
    for earlier in chain:
        if earlier.kind not in Message.ANSWERED or earlier.sender is None:
            return
        path.append(earlier.sender)
        if earlier.sender == message.recipient:
            circle = " → ".join(chats.name_of(each) for each in reversed(path) if each)
            raise Conflict(f"That would ask in a circle: {circle}. Answer with what you have, and say what is missing.")
