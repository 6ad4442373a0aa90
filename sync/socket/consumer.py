"""A client's frames, answered one at a time and in order."""

from concurrent.futures import ThreadPoolExecutor

from channels.db import database_sync_to_async

from adeproj.accounts.models import User
from adeproj.commands.dispatch import dispatch
from adeproj.core.background.loop import in_db
from adeproj.core.errors import InvalidArgument, Refusal, Unauthenticated
from sync.protocol import frames, from_client
from sync.protocol.frames import Frame, Outgoing
from sync.protocol.from_server import CommandAck, CommandResult, Error
from sync.socket.greeting import greet
from sync.socket.link import Link
from sync.socket.subscriptions import Subscriptions, end_for

# The loop's own pool has as few as five threads, which one user's long commands could fill.
_command_threads = ThreadPoolExecutor(32, thread_name_prefix="ade-command")


class SyncConsumer(Link):
    async def converse(self) -> None:
        if not (greeted := await greet(self)):
            return None
        identify, holder = greeted
        self._subscriptions = Subscriptions(self, identify, holder)
        self.start("heartbeat", self.beat())
        while True:
            request_id = None
            try:
                frame = frames.decode(await self.next_data())
                request_id = frame.request_id
                if frame.type == from_client.Heartbeat.frame_type:  # it needs no rights, and idle sockets send it
                    await self._answer_heartbeat(frame)
                else:
                    await self._handle(await in_db(identify), frame)
            except Unauthenticated as refusal:
                return await end_for(self, refusal, request_id)
            except Refusal as refusal:
                await self.deliver(Outgoing(Error(code=refusal.code, message=str(refusal)), request_id))

    async def _answer_heartbeat(self, frame: Frame) -> None:
        beat = from_client.payload_of(frame)
        if isinstance(beat, from_client.Heartbeat) and beat.kind == "ping":
            await self.deliver(Outgoing(beat.model_copy(update={"kind": "pong"}), frame.request_id))

    async def _handle(self, user: User, frame: Frame) -> None:
        match request := from_client.payload_of(frame):
            case from_client.CommandRequest():
                await self._run(user, request, frame)
            case from_client.ChatSubscribe():
                await self._subscriptions.follow_chat(user, request, frame)
            case from_client.TerminalSubscribe():
                await self._subscriptions.follow_terminal(user, request, frame)
            case from_client.ChatUnsubscribe(session_id=key) | from_client.TerminalUnsubscribe(pty_id=key):
                self._subscriptions.drop(key)
            case _:
                raise InvalidArgument("This socket has already said hello.")

    async def _run(self, user: User, request: from_client.CommandRequest, frame: Frame) -> None:
        """The ack follows the command's writes, so that a client may forget what was accepted."""
        invocation = {"args": request.args, "projectId": frame.project_id, "commandId": request.command_id}
        # Not on the engine's few database threads, since a command may wait for the network.
        run = database_sync_to_async(dispatch, thread_sensitive=False, executor=_command_threads)
        reply = await run(user, request.action, invocation)
        accepted = reply.body["ok"]
        ack = CommandAck(
            command_id=request.command_id,
            accepted=accepted,
            status="accepted" if accepted else "rejected",
            message="Command accepted." if accepted else reply.body["error"]["message"],
        )
        await self.deliver(Outgoing(ack, frame.request_id))
        await self.deliver(Outgoing(CommandResult(command_id=request.command_id, **reply.body), frame.request_id))
