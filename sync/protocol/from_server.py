"""What the server sends on `/sync`."""

from typing import Any, Literal
from uuid import UUID

from pydantic import Field

from adeproj.chat.sessions.services import SessionSummary
from adeproj.chat.transcript.events import Envelope
from adeproj.chat.transcript.markdown import Rendered, RenderedAnswer
from adeproj.core.wire import Json, Timestamp, Wire
from cto.attention import Attention
from sync.protocol.frames import Payload
from sync.protocol.from_client import Heartbeat


def _optional() -> Any:
    return Field(None, exclude_if=lambda value: value is None)


class Problem(Wire):
    code: str
    message: str


class PairingResult(Payload):
    frame_type = "pairing_result"
    ok: bool
    device_id: str | None = _optional()
    secret: str | None = _optional()
    error: Problem | None = _optional()


class HelloOk(Payload):
    frame_type = "hello_ok"
    peer: Json
    brain: Json
    heartbeat_interval_ms: int
    features: Json


class HelloError(Payload):
    frame_type = "hello_error"
    code: Literal["auth_failed", "invalid_hello"]
    message: str


class Error(Payload, Problem):
    frame_type = "error"
    project_id: UUID | None = _optional()
    session_id: UUID | None = _optional()
    """The chat or terminal whose subscription has ended."""


class CommandAck(Payload):
    frame_type = "command_ack"
    command_id: str
    accepted: bool
    status: Literal["accepted", "rejected"]
    message: str


class CommandResult(Payload):
    frame_type = "command_result"
    command_id: str
    ok: bool
    result: Json | None = _optional()
    """As in the command's REST reply."""
    error: Problem | None = _optional()


class ChatSnapshot(Payload):
    frame_type = "chat_subscribe"
    session_id: UUID
    captured_at: Timestamp
    truncated: bool
    events: list[Envelope]
    session: SessionSummary
    rendered: list[RenderedAnswer]


class ChatEvent(Payload, Envelope):
    frame_type = "chat_event"


class ChatRender(Payload, Rendered):
    frame_type = "chat_render"
    session_id: UUID
    text: str | None = _optional()


class ChatPresence(Payload):
    frame_type = "chat_presence"
    session_id: UUID
    users: list[str]


class TerminalScreen(Payload):
    frame_type = "terminal_screen"
    pty_id: UUID
    screen: Json | None
    scrolled_off: list[list[Json]]
    running: bool
    exit_code: int | None


class CtoAttention(Payload, Attention):
    frame_type = "cto_attention"
    project_id: UUID
    may_answer: bool
    """False for a viewer, for whom none of it waits."""


class CtoChanged(Payload):
    frame_type = "cto_changed"
    project_id: UUID


class PersonalChatsChanged(Payload):
    frame_type = "personal_chats_changed"


class PersonalAttention(Payload):
    frame_type = "personal_attention"
    count: int


class AccessChanged(Payload):
    frame_type = "access_changed"


PAYLOADS: tuple[type[Payload], ...] = (
    *(PairingResult, HelloOk, HelloError, Heartbeat, Error, CommandAck, CommandResult),
    *(ChatSnapshot, ChatEvent, ChatRender, ChatPresence, TerminalScreen),
    *(CtoAttention, CtoChanged, PersonalChatsChanged, PersonalAttention, AccessChanged),
)
