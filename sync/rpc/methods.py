"""What one client may ask."""

import asyncio
import logging
import os
import uuid
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from importlib.metadata import version
from typing import Any, Literal

from pydantic import Field

from adeproj.accounts import tokens, users
from adeproj.accounts.models import User
from adeproj.chat.sessions.callers import reader_at
from adeproj.chat.transcript import pager, topics
from adeproj.chat.transcript.events import Envelope
from adeproj.commands.dispatch import Invocation, dispatch
from adeproj.core.background.broadcast import listen
from adeproj.core.background.loop import in_db, in_thread
from adeproj.core.errors import Refusal, Unauthenticated
from adeproj.core.wire import Args, Json, Wire
from adeproj.providers.catalog.status import CACHE_LIFE
from personalchats import door
from sync.rpc.event_buffer import POLL_SECONDS, Category, EventBuffer, buffer_of

logger = logging.getLogger(__name__)

Profile = Literal["full", "embedded"]
Notify = Callable[[str, Json], Awaitable[None]]
RunCli = Callable[[str, str, Json], Json]
"""Does the work of an `ade` subcommand. It takes the fields of a `CliCall`."""
PROTOCOL_VERSION = "2025-06-18"
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS, INTERNAL = -32700, -32600, -32601, -32602, -32603
REFUSED, DENIED = -32000, -32010
_CODES = {
    "invalid_argument": INVALID_PARAMS,
    "unsupported_command": NO_METHOD,
    "forbidden_command": DENIED,
    "auth_failed": DENIED,
}


class RpcError(Exception):
    def __init__(self, code: int, message: str, name: str = "") -> None:
        super().__init__(message)
        self.body = {"code": code, "message": message} | ({"data": {"code": name}} if name else {})

    @classmethod
    def named(cls, name: str, message: str) -> "RpcError":
        return cls(_CODES.get(name, REFUSED), message, name)


class Initialize(Wire):
    token: str | None = None
    """Without one, the client is the first admin."""
    buffer_events: bool = True


class Call(Invocation):
    action: str


class CliCall(Args):
    state: str
    operation: str
    args: Json


class Stream(Args):
    category: Category | None = None
    cursor: int = Field(0, ge=0)
    limit: int = Field(100, ge=1, le=1000)


class Subscribe(Stream):
    replay: bool = True


class Unsubscribe(Args):
    subscription_id: str


class Follow(Args):
    session_id: uuid.UUID
    chat_scope: Literal["project", "personal"] = "project"
    project_id: str | None = None
    after_sequence: int = Field(0, ge=0)


class Methods:
    def __init__(self, profile: Profile, notify: Notify, run_cli: RunCli | None) -> None:
        self._profile, self._notify, self._run_cli = profile, notify, run_cli
        self._identify: Callable[[], User] | None = None
        self._subscriptions: dict[str, asyncio.Task[None]] = {}

    @property
    def is_initialized(self) -> bool:
        return self._identify is not None

    def close(self) -> None:
        for task in self._subscriptions.values():
            task.cancel()

    async def call(self, method: str, params: object, answered: asyncio.Event) -> object:
        """`answered` is set once the reply has been written, and nothing is pushed before that."""
        if method == "ade/initialize":
            return await self._initialize(Initialize.parse(params))
        if not self._identify:
            raise RpcError(INVALID_REQUEST, "Call ade/initialize first.")
        user = await in_db(self._identify)
        match method:
            case "ade/initialized":
                return None
            case "runtime/info":
                return self._info()
            case "providers.status":
                return await _run(user, method, {"args": params})
            case "personalChats.call":
                call = Call.parse(params)
                return {"action": call.action, "result": await _run(user, door.PREFIX + call.action, call.dump())}
            case "commands.call" if self._profile == "full":
                call = Call.parse(params)
                return {"action": call.action, "result": await _run(user, call.action, call.dump())}
            case "cli.run" if self._run_cli:
                asked = CliCall.parse(params)
                return await in_thread(self._run_cli, asked.state, asked.operation, asked.args)
            case "personalChats.streamEvents":
                stream = Stream.parse(params)
                events, position = (await buffer_of(user.pk)).read(stream.cursor, stream.limit, stream.category)
                return {"events": events, **position}
            case "personalChats.subscribeEvents":
                wanted, buffer = Subscribe.parse(params), await buffer_of(user.pk)
                _, position = buffer.read(wanted.cursor if wanted.replay else buffer.newest, 0, wanted.category)
                wanted.cursor = position["nextCursor"]
                return position | self._subscribe(answered, lambda key: self._push_buffer(key, buffer, wanted))
            case "chat.subscribeEvents" if self._profile == "full" or Follow.parse(params).chat_scope == "personal":
                await in_db(self._events_after, follow := Follow.parse(params))
                return self._subscribe(answered, lambda key: self._push_chat(key, follow))
            case "personalChats.unsubscribeEvents" | "chat.unsubscribeEvents":
                task = self._subscriptions.pop(Unsubscribe.parse(params).subscription_id, None)
                return {"removed": bool(task and task.cancel())}
        raise RpcError(NO_METHOD, f"There is no method {method!r} in the {self._profile} profile.")

    async def _initialize(self, request: Initialize) -> Json:
        if self._identify:
            raise RpcError(INVALID_REQUEST, "This connection is initialized already.")
        token = request.token
        user = await in_db(users.ensure_first_admin) if token is None else await in_db(tokens.user_for_token, token)
        if request.buffer_events:
            await buffer_of(user.pk)
        if token is not None:  # a subcommand can act as anyone, so it is only for the server's own account
            self._run_cli = None
        self._identify = (lambda: _still_active(user)) if token is None else (lambda: tokens.user_for_token(token))
        return self._info()

    def _info(self) -> Json:
        personal = {"version": 1, "actions": door.actions(), "pushEvents": True, "mcpServers": True}
        providers = {"status": True, "cacheTtlMs": CACHE_LIFE.seconds * 1000}
        return {
            "protocolVersion": PROTOCOL_VERSION,
            "runtimeInfo": {
                "name": "adeproj",
                "version": version("adeproj"),
                "pid": os.getpid(),
                "profile": self._profile,
            },
            "capabilities": {
                "personalChats": personal,
                "providers": providers,
                "commands": self._profile == "full",
                "cli": bool(self._run_cli),
            },
        }

    def _subscribe(self, answered: asyncio.Event, push: Callable[[str], Coroutine[Any, Any, None]]) -> Json:
        key = str(uuid.uuid4())

        async def run() -> None:
            await answered.wait()
            try:
                await push(key)
            except ConnectionError:
                return
            except Exception as error:
                if not isinstance(error, Refusal):
                    logger.exception("A subscription failed")
                reason = str(error) if isinstance(error, Refusal) else "The server failed. Its log has the details."
                await self._notify("runtime/subscriptionEnded", {"subscriptionId": key, "reason": reason})

        self._subscriptions[key] = asyncio.create_task(run())
        return {"subscriptionId": key}

    async def _push_buffer(self, key: str, buffer: EventBuffer, wanted: Subscribe) -> None:
        assert self._identify is not None
        about = {"subscriptionId": key, "projectId": None, "scope": "personal", "eventEpoch": buffer.epoch}
        cursor, gap = wanted.cursor, False
        while True:
            changed = buffer.changed
            await in_db(self._identify)
            events, position = buffer.read(cursor, wanted.limit, wanted.category)
            cursor, gap = position["nextCursor"], gap or position["gap"]
            for event in events:
                await self._notify("runtime/event", {**about, "event": event, "gap": gap})
                gap = False
            if not position["hasMore"]:
                await changed.wait()

    async def _push_chat(self, key: str, follow: Follow) -> None:
        """From the database, so nothing is ever missed."""
        behind = asyncio.Event()
        listening = asyncio.create_task(listen(topics.of_session(follow.session_id), lambda _: behind.set(), behind))
        try:
            while True:
                behind.clear()
                for envelope in (page := await in_db(self._events_after, follow)):
                    await self._notify("chat/event", {"subscriptionId": key, **envelope.dump()})
                    follow.after_sequence = envelope.sequence
                if not page:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(behind.wait(), POLL_SECONDS)
        finally:
            listening.cancel()

    def _events_after(self, follow: Follow) -> list[Envelope]:
        assert self._identify is not None
        session = reader_at(self._identify(), follow.chat_scope, follow.project_id).chat(follow.session_id)
        return pager.page_after(session.pk, min(follow.after_sequence, session.last_sequence))


async def _run(user: User, action: str, invocation: Json) -> object:
    reply = (await in_thread(dispatch, user, action, {k: v for k, v in invocation.items() if k != "action"})).body
    if not reply["ok"]:
        raise RpcError.named(reply["error"]["code"], reply["error"]["message"])
    return reply["result"]


def _still_active(user: User) -> User:
    if found := User.objects.filter(pk=user.pk, is_active=True).first():
        return found
    raise Unauthenticated(f"{user} has been deactivated.")
