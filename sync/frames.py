"""The frames of `/sync`."""

import base64
import json
import zlib
from typing import Any, Literal
from uuid import UUID

from pydantic import Field, ValidationError

from adeproj.chat import pager
from adeproj.core.errors import InvalidArgument
from adeproj.core.wire import Json, Wire

LARGEST_FRAME = 16 * 1024 * 1024
LARGEST_INFLATED_PAYLOAD = 4 * 1024 * 1024


class Frame(Wire):
    version: Literal[1] = 1
    type: str
    request_id: str | None = None
    project_id: str | None = None
    compression: Literal["none", "gzip"] = "none"
    payload: Any = None


class Credential(Wire):
    kind: Literal["bootstrap", "session"]
    """`session` is the cookie of a signed-in page."""
    token: str = ""


class Hello(Wire):
    auth: Credential
    peer: Json = Field(default_factory=dict)


class CommandRequest(Wire):
    command_id: str
    action: str
    args: Any = Field(default_factory=dict)


class ChatUnsubscribe(Wire):
    session_id: UUID


class Scoped(Wire):
    chat_scope: Literal["project", "personal"] = "project"
    """A frame with no project is not personal for that."""


class OfTerminal(Scoped):
    pty_id: UUID


class ChatSubscribe(ChatUnsubscribe, Scoped):
    after_sequence: int | None = Field(None, ge=0)
    max_bytes: int = Field(pager.PAGE_BYTES, ge=1)
    render: bool = False


def decode(data: str | bytes) -> Frame:
    try:
        frame = Frame.model_validate_json(data)
    except ValidationError as error:
        raise InvalidArgument.from_validation(error) from None
    if frame.compression == "gzip":
        try:
            inflater = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
            frame.payload = json.loads(inflater.decompress(base64.b64decode(frame.payload), LARGEST_INFLATED_PAYLOAD))
        except (TypeError, ValueError, RecursionError, zlib.error):
            raise InvalidArgument(
                "The payload is not base64 of gzipped JSON, or inflates to more than 4 MiB."
            ) from None
    return frame


def encode(kind: str, payload: Json, request_id: str | None = None) -> str:
    frame = {"version": 1, "type": kind, "compression": "none", "payloadEncoding": "json", "payload": payload}
    return json.dumps(frame | ({"requestId": request_id} if request_id else {}), separators=(",", ":"))
