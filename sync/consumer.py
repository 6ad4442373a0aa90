"""One client's connection to `/sync`."""

import asyncio
import logging
import socket
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.callers import reader_at
from adeproj.commands.dispatch import dispatch
from adeproj.commands.registry import COMMANDS
from adeproj.core.errors import InvalidArgument, NotFound, Refusal, Unauthenticated
from adeproj.core.loop import in_db
from adeproj.core.wire import Json, iso
from adeproj.projects.access import projects_of
from sync import frames
from sync.credentials import Identify, identifier
from sync.origin import origin_of
from sync.personal_feed import follow_personal_chats
from sync.project_feed import follow_project
from sync.session_feed import follow_session
from sync.terminal_feed import follow_terminal

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 30
HELLO_SECONDS = 15
ACCESS_CHECK_SECONDS = 3
CLOSE_AUTH, CLOSE_FAULT = 4003, 4500


@dataclass(frozen=True)
class _Subscription:
    project_id: UUID | None
    """The project on whose membership it rests."""
    request_id: str | None = None


class SyncConsumer(AsyncWebsocketConsumer):
    channel_layer_alias = "none"  # the hub listens for all sockets, so none needs a channel of its own

    async def connect(self) -> None:
        self._identify: Identify | None = None
        self._tasks: dict[UUID | str, asyncio.Task[object]] = {}
        self._subscriptions: dict[UUID, _Subscription] = {}
        """By session, terminal or project."""
        if origin_of(self.scope) == "foreign":
            await self.close()
            return
        await self.accept()
        self._start("heartbeat", self._await_hello())

    async def disconnect(self, code: int) -> None:
        for task in self._tasks.values():
            task.cancel()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        request_id = None
        try:
            frame = frames.decode(text_data or bytes_data or "")
            request_id = frame.request_id
            await (self._handle(await in_db(self._identify), frame) if self._identify else self._greet(frame))
        except Refusal as refusal:
            if self._identify:
                await self._refuse(refusal, request_id)
            else:
                code = "auth_failed" if isinstance(refusal, Unauthenticated) else "invalid_hello"
                await self._send("hello_error", {"code": code, "message": str(refusal)}, request_id)
                await self.close(CLOSE_AUTH)

    async def _greet(self, frame: frames.Frame) -> None:
        if frame.type != "hello":
            raise InvalidArgument("The first frame must be hello.")
        hello = frames.Hello.parse(frame.payload)
        identify = identifier(hello.auth, self.scope)
        user = await in_db(identify)
        self._identify = identify
        actions = [command.descriptor() for command in COMMANDS.values()]
        welcome = {
            "peer": hello.peer,
            "brain": {"deviceName": socket.gethostname()},
            "heartbeatIntervalMs": HEARTBEAT_SECONDS * 1000,
            "features": {
                "commandRouting": {"mode": "allowlisted", "supportedActions": list(COMMANDS), "actions": actions}
            },
        }
        await self._send("hello_ok", welcome, frame.request_id)
        self._start("heartbeat", self._beat())
        self._start("access", self._watch_access(identify))
        self._start("personal", follow_personal_chats(user.pk, self.send))

    async def _handle(self, user: User, frame: frames.Frame) -> None:
        match frame.type, frame.payload:
            case "command", payload:
                await self._run_command(user, frames.CommandRequest.parse(payload), frame)
            case "chat_subscribe", payload:
                request = frames.ChatSubscribe.parse(payload)
                reader = await in_db(reader_at, user, request.chat_scope, frame.project_id)
                await in_db(reader.chat, request.session_id)
                self._subscriptions[request.session_id] = _Subscription(reader.project_id, frame.request_id)
                self._start(request.session_id, follow_session(request, frame.request_id, self.send))
            case "chat_unsubscribe", payload:
                self._stop(frames.ChatUnsubscribe.parse(payload).session_id)
            case "terminal_subscribe", payload:
                wanted = frames.OfTerminal.parse(payload)
                reader = await in_db(reader_at, user, wanted.chat_scope, frame.project_id)
                await in_db(reader.terminal, wanted.pty_id)
                self._subscriptions[wanted.pty_id] = _Subscription(reader.project_id, frame.request_id)
                self._start(wanted.pty_id, follow_terminal(wanted.pty_id, frame.request_id, self.send))
            case "terminal_unsubscribe", payload:
                self._stop(frames.OfTerminal.parse(payload).pty_id)
            case "heartbeat", {"kind": "ping"}:
                await self._send("heartbeat", {**frame.payload, "kind": "pong"}, frame.request_id)
            case "heartbeat", _:
                pass
            case _:
                raise InvalidArgument(f"A frame of type {frame.type!r} is not understood here.")

    async def _run_command(self, user: User, request: frames.CommandRequest, frame: frames.Frame) -> None:
        known = request.action in COMMANDS
        status = "accepted" if known else "rejected"
        ack = {"commandId": request.command_id, "accepted": known, "status": status, "message": f"Command {status}."}
        await self._send("command_ack", ack, frame.request_id)
        invocation = {"args": request.args, "projectId": frame.project_id, "commandId": request.command_id}
        # Not on the engine's few database threads, since a command may wait for the network.
        reply = await database_sync_to_async(dispatch, thread_sensitive=False)(user, request.action, invocation)
        await self._send("command_result", {"commandId": request.command_id, **reply.body}, frame.request_id)

    async def _await_hello(self) -> None:
        await asyncio.sleep(HELLO_SECONDS)
        await self.close(CLOSE_AUTH)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await self._send("heartbeat", {"kind": "ping", "sentAt": iso(timezone.now()), "dbVersion": 0})

    async def _watch_access(self, identify: Identify) -> None:
        while True:
            await self._follow_memberships(identify)
            await asyncio.sleep(ACCESS_CHECK_SECONDS)

    async def _follow_memberships(self, identify: Identify) -> None:
        held = dict(self._subscriptions)  # one that is admitted during the query may rest on a newer membership
        projects = await in_db(lambda: set(projects_of(identify()).values_list("id", flat=True)))
        for key, subscription in held.items():
            if subscription.project_id and subscription.project_id not in projects:
                self._stop(key)
                if key != subscription.project_id:
                    ended = NotFound("You are no longer a member of this project, so the subscription has ended.")
                    about = {"projectId": str(subscription.project_id), "sessionId": str(key)}
                    await self._refuse(ended, subscription.request_id, **about)
        for project_id in projects - self._subscriptions.keys():
            self._subscriptions[project_id] = _Subscription(project_id)
            self._start(project_id, follow_project(project_id, self.send))

    def _start(self, key: UUID | str, work: Coroutine[Any, Any, object]) -> None:
        if key in self._tasks:
            self._tasks[key].cancel()
        self._tasks[key] = asyncio.create_task(self._closing_on_fault(work))

    def _stop(self, key: UUID) -> None:
        if self._subscriptions.pop(key, None):
            self._tasks.pop(key).cancel()

    async def _closing_on_fault(self, work: Coroutine[Any, Any, object]) -> None:
        """A client that is closed resumes. One that is left on a dead subscription would wait for ever."""
        try:
            await work
        except Unauthenticated as refusal:
            await self._refuse(refusal, None)
        except Exception:
            logger.exception("A subscription failed")
            await self.close(CLOSE_FAULT)

    async def _refuse(self, refusal: Refusal, request_id: str | None, **about: str) -> None:
        await self._send("error", {"code": refusal.code, "message": str(refusal), **about}, request_id)
        if isinstance(refusal, Unauthenticated):
            for key in list(self._subscriptions):
                self._stop(key)
            await self.close(CLOSE_AUTH)

    async def _send(self, kind: str, payload: Json, request_id: str | None = None) -> None:
        await self.send(frames.encode(kind, payload, request_id))
