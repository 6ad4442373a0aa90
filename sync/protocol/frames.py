"""The envelope of `/sync`. `from_client` and `from_server` have what it carries."""

import base64
import gzip
import json
import zlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

from pydantic import Field, ValidationError
from pydantic_core import from_json

from adeproj.core.errors import InvalidArgument
from adeproj.core.limits import LARGEST_INFLATED_PAYLOAD, check_breadth
from adeproj.core.text import storable
from adeproj.core.wire import Json, Wire

GZIP_FROM = 4 * 1024


class Frame(Wire):
    version: Literal[1] = 1
    type: str
    request_id: str | None = Field(None, max_length=200)
    project_id: str | None = None
    compression: Literal["none", "gzip"] = "none"
    payload: Any = None


class Payload(Wire):
    frame_type: ClassVar[str]


def decode(data: str | bytes) -> Frame:
    check_breadth(data)
    try:
        frame = Frame.model_validate_json(data)
    except ValidationError as error:
        raise InvalidArgument.from_validation(error) from None
    if frame.compression == "gzip":
        frame.payload = _inflated(frame.payload)
    if frame.type != "command" and storable(frame.payload) != frame.payload:  # a command is refused in its result
        raise InvalidArgument("The frame holds a NUL or a broken Unicode character.")
    return frame


def _inflated(payload: Any) -> Any:
    try:
        inflater = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
        text = inflater.decompress(base64.b64decode(payload), LARGEST_INFLATED_PAYLOAD + 1)
        if len(text) <= LARGEST_INFLATED_PAYLOAD and inflater.eof:
            check_breadth(text)
            return from_json(text)
    except (TypeError, ValueError, zlib.error):
        pass
    raise InvalidArgument("The payload is not base64 of gzipped JSON, or inflates to more than 4 MiB.")


@dataclass
class Outgoing:
    """A frame that is encoded once, however many sockets it goes to."""

    payload: Payload
    request_id: str | None = None

    @cached_property
    def plain(self) -> str:
        return self._around({"compression": "none", "payloadEncoding": "json", "payload": self.payload.dump()})

    @cached_property
    def packed(self) -> str:
        if len(self.plain) < GZIP_FROM:
            return self.plain
        inner = self.payload.model_dump_json().encode()
        payload = base64.b64encode(gzip.compress(inner, compresslevel=3)).decode()
        fields = {"compression": "gzip", "payloadEncoding": "base64", "uncompressedBytes": len(inner)}
        return self._around(fields | {"payload": payload})

    def _around(self, fields: Json) -> str:
        address = {"requestId": self.request_id} if self.request_id else {}
        return json.dumps({"version": 1, "type": self.payload.frame_type, **address, **fields}, separators=(",", ":"))


Send = Callable[[Outgoing], Awaitable[None]]
