"""What a client sends on `/sync`."""

from typing import Any, Literal
from uuid import UUID

from pydantic import ConfigDict, Field

from adeproj.chat.transcript import pager
from adeproj.core.errors import InvalidArgument
from adeproj.core.wire import Wire
from sync.protocol.frames import Frame, Payload


class Peer(Wire):
    """How an app describes itself. Other fields are allowed, and come back in `hello_ok`."""

    model_config = ConfigDict(extra="allow")
    device_id: str = Field("", max_length=200)
    device_name: str = Field("", max_length=100)


class PairingRequest(Payload):
    frame_type = "pairing_request"
    code: str = Field(max_length=20)
    peer: Peer = Peer()


class Credential(Wire):
    kind: Literal["bootstrap", "paired", "session"]
    """`bootstrap` takes a `token`, and `paired` a `deviceId` and a `secret`. `session` is a page's cookie."""
    token: str = ""
    device_id: str = ""
    secret: str = ""


class Hello(Payload):
    frame_type = "hello"
    auth: Credential
    peer: Peer = Peer()


class Heartbeat(Payload):
    frame_type = "heartbeat"
    kind: Literal["ping", "pong"]
    sent_at: Any = None
    db_version: int = 0


class CommandRequest(Payload):
    frame_type = "command"
    command_id: str
    action: str
    args: Any = Field(default_factory=dict)


class Scoped(Payload):
    chat_scope: Literal["project", "personal"] = "project"
    """A frame with no project is not personal for that."""


class ChatSubscribe(Scoped):
    frame_type = "chat_subscribe"
    session_id: UUID
    after_sequence: int | None = Field(None, ge=0)
    max_bytes: int = Field(pager.PAGE_BYTES, ge=1)
    render: bool = False


class ChatUnsubscribe(Payload):
    frame_type = "chat_unsubscribe"
    session_id: UUID


class TerminalSubscribe(Scoped):
    frame_type = "terminal_subscribe"
    pty_id: UUID


class TerminalUnsubscribe(Payload):
    frame_type = "terminal_unsubscribe"
    pty_id: UUID


PAYLOADS: dict[str, type[Payload]] = {
    payload.frame_type: payload
    for payload in (
        *(PairingRequest, Hello, Heartbeat, CommandRequest),
        *(ChatSubscribe, ChatUnsubscribe, TerminalSubscribe, TerminalUnsubscribe),
    )
}


def payload_of(frame: Frame) -> Payload:
    if frame.type not in PAYLOADS:
        raise InvalidArgument(f"A frame of type {frame.type[:100]!r} is not understood here.")
    return PAYLOADS[frame.type].parse(frame.payload)
