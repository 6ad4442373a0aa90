from typing import Literal
from uuid import UUID

from adeproj.accounts.roles import Role
from adeproj.chat import orders, queue, recovery, steering
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.events import DeliveryState
from adeproj.chat.models import Turn
from adeproj.core.wire import Wire
from adeproj.projects.access import Member, project_command


class Send(OfSession):
    text: str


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


def _chat(member: Member, args: OfSession) -> UUID:
    return orders.commanded_by(member, args.session_id).id


@project_command("chat.send", Role.MEMBER, queueable=True)
def send(member: Member, args: Send) -> Message:
    """Send a message, which runs after those that wait."""
    return Message.of(queue.send_message(_chat(member, args), member.user, args.text, origin=orders.origin_for(member)))


@project_command("chat.steer", Role.MEMBER)
def steer(member: Member, args: Send) -> Message:
    """Send a message into the running turn. If that can't take it, it runs next."""
    return Message.of(steering.steer(_chat(member, args), member.user, args.text, origin=orders.origin_for(member)))


@project_command("chat.editSteer", Role.MEMBER, people_only=True)
def edit_steer(member: Member, args: EditSteer) -> Message:
    """Change a waiting message of your own."""
    return Message.of(steering.edit(_chat(member, args), args.steer_id, member.user, args.text))


@project_command("chat.cancelSteer", Role.MEMBER)
def cancel_steer(member: Member, args: OfSteer) -> Message:
    """Cancel a waiting message."""
    return Message.of(steering.withdraw(_chat(member, args), args.steer_id))


@project_command("chat.dispatchSteer", Role.MEMBER)
def dispatch_steer(member: Member, args: OfSteer) -> Message:
    """Send a queued message into the running turn. If that can't take it, it runs next."""
    return Message.of(steering.dispatch(_chat(member, args), args.steer_id))


@project_command("chat.cancelDispatchedSteer", Role.MEMBER)
def cancel_dispatched_steer(member: Member, args: OfSteer) -> Message:
    """Put a dispatched message back in the queue, unless the runtime has it already."""
    return Message.of(steering.take_back(_chat(member, args), args.steer_id))


@project_command("chat.resolveUnprocessedMessage", Role.MEMBER)
def resolve_unprocessed_message(member: Member, args: ResolveUnprocessed) -> Message:
    """Run or drop a steer whose turn was cut off before the model read it."""
    return Message.of(steering.resolve_unprocessed(_chat(member, args), args.steer_id, run=args.action == "run_next"))


@project_command("chat.compact", Role.MEMBER)
def compact(member: Member, args: OfSession) -> Accepted:
    """Flush memory and clear the model's context, before any later message."""
    turn = queue.request_compaction(_chat(member, args), member.user)
    return Accepted(session_id=turn.session_id, turn_id=turn.id)


@project_command("chat.interruptWithQueueMode", Role.MEMBER)
@project_command("chat.interrupt", Role.MEMBER)
def interrupt(member: Member, args: Interrupt) -> Interrupted:
    """Stop the running turn and, unless the mode is `stop_only`, cancel the queued messages."""
    stopped, cancelled = recovery.interrupt(_chat(member, args), clear_queue=args.mode == "stop_and_clear")
    recovery_id = cancelled[0].recovery_id if cancelled else None
    return Interrupted(interrupted=stopped, cancelled_count=len(cancelled), recovery_id=recovery_id)


@project_command("chat.restoreCancelledQueue", Role.MEMBER)
def restore_cancelled_queue(member: Member, args: Restore) -> Restored:
    """Queue again what a stop has just cancelled."""
    return Restored(messages=[Message.of(turn) for turn in recovery.restore(_chat(member, args), args.recovery_id)])


@project_command("chat.recoverTurn", Role.MEMBER)
def recover_turn(member: Member, args: Recover) -> Accepted:
    """Wait for or nudge a silent turn; or carry a silent, stopped or failed one on in a new turn."""
    turn = recovery.recover(_chat(member, args), args.turn_id, args.action, member.user)
    return Accepted(session_id=turn.session_id, turn_id=turn.id)
