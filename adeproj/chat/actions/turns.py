from typing import Literal
from uuid import UUID

from adeproj.accounts.roles import Role
from adeproj.chat import inputs, queue
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.models import PendingInput
from adeproj.chat.sessions import session_in
from adeproj.core.wire import Timestamp, Wire
from adeproj.projects.access import Member, project_command

_DECISIONS = {"accept": PendingInput.Status.ACCEPTED, "decline": PendingInput.Status.DECLINED}


class Send(OfSession):
    text: str


class Accepted(Wire):
    session_id: UUID
    turn_id: UUID
    queued: bool = False
    """It waits behind another message."""


class Interrupt(OfSession):
    mode: Literal["stop_and_clear", "stop_only"] = "stop_and_clear"


class Interrupted(Wire):
    interrupted: bool


class Request(Wire):
    request_id: UUID
    item_id: str
    turn_id: UUID
    kind: str
    description: str
    created_at: Timestamp


class Requests(Wire):
    requests: list[Request]


class Approve(OfSession):
    item_id: str
    decision: Literal["accept", "decline"]


class Resolution(Wire):
    resolution: str


@project_command("chat.send", Role.MEMBER, queueable=True)
def send(member: Member, args: Send) -> Accepted:
    """Store a message, and queue its turn."""
    turn = queue.send_message(session_in(member.project, args.session_id).id, member.user, args.text)
    return Accepted(session_id=turn.session_id, turn_id=turn.id, queued=turn.waited)


@project_command("chat.compact", Role.MEMBER)
def compact(member: Member, args: OfSession) -> Accepted:
    """Flush memory and clear the model's context, before any later message."""
    turn = queue.request_compaction(session_in(member.project, args.session_id).id, member.user)
    return Accepted(session_id=turn.session_id, turn_id=turn.id)


@project_command("chat.interrupt", Role.MEMBER)
def interrupt(member: Member, args: Interrupt) -> Interrupted:
    """Stop the running turn and, unless the mode is `stop_only`, cancel the queued messages."""
    session = session_in(member.project, args.session_id)
    return Interrupted(interrupted=queue.interrupt(session.id, clear_queue=args.mode == "stop_and_clear"))


@project_command("chat.pendingInputs", Role.VIEWER)
def pending_inputs(member: Member, args: OfSession) -> Requests:
    """What the chat needs from a person."""
    return Requests(
        requests=[
            Request(
                request_id=row.id,
                item_id=row.item_id,
                turn_id=row.turn_id,
                kind=row.kind,
                description=row.description,
                created_at=row.created_at,
            )
            for row in inputs.pending_in(session_in(member.project, args.session_id))
        ]
    )


@project_command("chat.approve", Role.MEMBER)
def approve(member: Member, args: Approve) -> Resolution:
    """Answer a request for approval. The first answer stands."""
    session = session_in(member.project, args.session_id)
    return Resolution(resolution=inputs.answer(session.id, args.item_id, _DECISIONS[args.decision], member.user).status)
