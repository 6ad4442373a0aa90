from typing import Literal
from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.attachments.store import MOST_PER_MESSAGE
from adeproj.chat.models import Turn
from adeproj.chat.sessions.callers import Caller, chat_command
from adeproj.chat.transcript.events import DeliveryState
from adeproj.chat.turns import queue, recovery, steering
from adeproj.core.wire import Wire


class Attached(Wire):
    path: str
    """From saveTempAttachment"""


class Send(OfSession):
    text: str = ""
    attachments: list[Attached] = Field(default_factory=list, max_length=MOST_PER_MESSAGE)


class OfSteer(OfSession):
    steer_id: UUID


class EditSteer(OfSteer):
    text: str


class ResolveUnprocessed(OfSteer):
    action: Literal["run_next", "dismiss"]


class Interrupt(OfSession):
    mode: Literal["stop_and_clear", "stop_only"] = "stop_and_clear"


class Restore(OfSession):
    recovery_id: UUID


class Recover(OfSession):
    turn_id: UUID
    action: recovery.RecoveryAction


class Accepted(Wire):
    session_id: UUID
    turn_id: UUID


class Message(Accepted):
    steer_id: UUID
    """The same as its `turnId`."""
    queued: bool
    """It waits behind another message."""
    delivery_state: DeliveryState

    @classmethod
    def of(cls, turn: Turn) -> "Message":
        state = queue.message_event(turn).delivery_state
        ids = {"session_id": turn.session_id, "turn_id": turn.id, "steer_id": turn.id}
        return cls(**ids, queued=state == "queued", delivery_state=state)


class Interrupted(Wire):
    interrupted: bool
    cancelled_count: int
    recovery_id: UUID | None
    """Restores the cancelled messages, within 8 seconds."""


class Restored(Wire):
    messages: list[Message]


def _chat(caller: Caller, args: OfSession) -> UUID:
    return caller.commanded(args.session_id).id


def _queued(caller: Caller, args: Send) -> Turn:
    paths = [each.path for each in args.attachments]
    return queue.send_message(_chat(caller, args), caller.user, args.text, origin=caller.origin(), attaching=paths)


@chat_command("send", Role.MEMBER, queueable=True)
def send(caller: Caller, args: Send) -> Message:
    """Send a message, which runs after those that wait."""
    return Message.of(_queued(caller, args))


@chat_command("steer", Role.MEMBER)
def steer(caller: Caller, args: Send) -> Message:
    """Send a message into the running turn. If that can't take it, it runs next."""
    return Message.of(steering.dispatch(args.session_id, _queued(caller, args).id))


@chat_command("editSteer", Role.MEMBER, people_only=True)
def edit_steer(caller: Caller, args: EditSteer) -> Message:
    """Change a waiting message of your own."""
    return Message.of(steering.edit(_chat(caller, args), args.steer_id, caller.user, args.text))


@chat_command("cancelSteer", Role.MEMBER)
def cancel_steer(caller: Caller, args: OfSteer) -> Message:
    """Cancel a waiting message."""
    return Message.of(steering.withdraw(_chat(caller, args), args.steer_id))


@chat_command("dispatchSteer", Role.MEMBER)
def dispatch_steer(caller: Caller, args: OfSteer) -> Message:
    """Send a queued message into the running turn. If that can't take it, it runs next."""
    return Message.of(steering.dispatch(_chat(caller, args), args.steer_id))


@chat_command("cancelDispatchedSteer", Role.MEMBER)
def cancel_dispatched_steer(caller: Caller, args: OfSteer) -> Message:
    """Put a dispatched message back in the queue, unless the runtime has it already."""
    return Message.of(steering.take_back(_chat(caller, args), args.steer_id))


@chat_command("resolveUnprocessedMessage", Role.MEMBER)
def resolve_unprocessed_message(caller: Caller, args: ResolveUnprocessed) -> Message:
    """Run or drop a steer whose turn was cut off before the model read it."""
    return Message.of(steering.resolve_unprocessed(_chat(caller, args), args.steer_id, run=args.action == "run_next"))


@chat_command("compact", Role.MEMBER)
def compact(caller: Caller, args: OfSession) -> Accepted:
    """Flush memory and clear the model's context, before any later message."""
    turn = queue.request_compaction(_chat(caller, args), caller.user)
    return Accepted(session_id=turn.session_id, turn_id=turn.id)


@chat_command("interruptWithQueueMode", Role.MEMBER)
@chat_command("interrupt", Role.MEMBER)
def interrupt(caller: Caller, args: Interrupt) -> Interrupted:
    """Stop the running turn and, unless the mode is `stop_only`, cancel the queued messages."""
    stopped, cancelled = recovery.interrupt(_chat(caller, args), clear_queue=args.mode == "stop_and_clear")
    recovery_id = cancelled[0].recovery_id if cancelled else None
    return Interrupted(interrupted=stopped, cancelled_count=len(cancelled), recovery_id=recovery_id)


@chat_command("restoreCancelledQueue", Role.MEMBER)
def restore_cancelled_queue(caller: Caller, args: Restore) -> Restored:
    """Queue again what a stop has just cancelled."""
    return Restored(messages=[Message.of(turn) for turn in recovery.restore(_chat(caller, args), args.recovery_id)])


@chat_command("recoverTurn", Role.MEMBER)
def recover_turn(caller: Caller, args: Recover) -> Accepted:
    """Wait for or nudge a silent turn; or carry a silent, stopped or failed one on in a new turn."""
    turn = recovery.recover(_chat(caller, args), args.turn_id, args.action, caller.user)
    return Accepted(session_id=turn.session_id, turn_id=turn.id)
