"""A socket's first frames: pairing, and `hello`."""

import asyncio
import socket
import time

from django.conf import settings

from adeproj.accounts.pairing import LockedOut, WrongCode
from adeproj.accounts.tokens import digest_of
from adeproj.commands.registry import COMMANDS
from adeproj.core.background.broadcast import hint, listen
from adeproj.core.background.loop import in_db
from adeproj.core.errors import InvalidArgument, Refusal, Unauthenticated
from adeproj.core.wire import Json
from sync.protocol import frames
from sync.protocol.frames import Outgoing
from sync.protocol.from_client import Hello, PairingRequest, payload_of
from sync.protocol.from_server import HelloError, HelloOk, PairingResult, Problem
from sync.socket import credentials
from sync.socket.access import Holder
from sync.socket.link import Close, Link

HELLO_SECONDS = 15


async def greet(link: Link) -> tuple[credentials.Identify, Holder] | None:
    """None if the socket was closed instead."""
    request_id = None
    try:
        while True:
            frame = frames.decode(await asyncio.wait_for(link.next_data(), HELLO_SECONDS))
            request_id = frame.request_id
            if frame.type not in (Hello.frame_type, PairingRequest.frame_type):
                raise InvalidArgument("The first frame must be hello or pairing_request.")
            match payload_of(frame):
                case PairingRequest() as request:
                    await _pair(link, request, request_id)
                case Hello() as hello:
                    return await _welcome(link, hello, request_id)
    except TimeoutError:
        await link.end(Close.AUTH)
    except LockedOut as refusal:
        await link.deliver(Outgoing(_not_paired(refusal), request_id))
        await link.end(Close.LOCKOUT)
    except Refusal as refusal:
        known = isinstance(refusal, Unauthenticated)
        error = HelloError(code="auth_failed" if known else "invalid_hello", message=str(refusal))
        await link.deliver(Outgoing(error, request_id))
        await link.end(Close.AUTH)
    return None


async def _pair(link: Link, request: PairingRequest, request_id: str | None) -> None:
    address, _ = link.scope.get("client") or ("", 0)
    try:
        result = await in_db(credentials.pair, request, address)
    except WrongCode as refusal:
        result = _not_paired(refusal)
    await link.deliver(Outgoing(result, request_id))


def _not_paired(refusal: Refusal) -> PairingResult:
    return PairingResult(ok=False, error=Problem(code=refusal.code, message=str(refusal)))


async def _welcome(link: Link, hello: Hello, request_id: str | None) -> tuple[credentials.Identify, Holder]:
    identify = credentials.identifier(hello.auth, link.scope)
    user = await in_db(identify)
    if hello.auth.kind == "paired":
        _replace_older(link, f"app.{digest_of(hello.auth.secret)[:32]}")
    actions = [command.descriptor() for command in COMMANDS.values()]
    welcome = HelloOk(
        peer=hello.peer.model_dump(exclude_unset=True),
        brain={"deviceName": socket.gethostname()},
        heartbeat_interval_ms=round(settings.HEARTBEAT_SECONDS * 1000),
        features={"commandRouting": {"mode": "allowlisted", "supportedActions": list(COMMANDS), "actions": actions}},
    )
    await link.deliver(Outgoing(welcome, request_id))
    return identify, credentials.holder_of(hello.auth, link.scope, user)


def _replace_older(link: Link, topic: str) -> None:
    """A phone that changes networks leaves its old socket open, perhaps on another server."""
    began = time.time()

    def give_way(other: Json) -> None:
        if other["began"] > began:
            link.start("replaced", link.end(Close.REPLACED))

    link.start("newer", listen(topic, give_way))
    link.start("older", hint(topic, {"began": began}))
