"""Twisted stores a body of any size, and daphne then reads it into memory, before anyone is signed in."""

import json

from daphne.http_protocol import WebRequest

from adeproj.core.errors import InvalidArgument
from adeproj.core.limits import LARGEST_REQUEST, MIB

PATIENCE = 4 * LARGEST_REQUEST
"""Up to here the rest is read and dropped, since many clients read no reply until they have sent all."""
_PROBLEM = {
    "code": InvalidArgument.code,
    "message": f"The request is too large. The limit is {LARGEST_REQUEST // MIB} MiB.",
}
_BODY = json.dumps({"ok": False, "error": _PROBLEM}).encode()
_HEAD = b"HTTP/1.1 413 Content Too Large\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: %d"


class BoundedRequest(WebRequest):  # type: ignore[misc]
    _received = 0
    _refused = False

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._received <= LARGEST_REQUEST:
            super().handleContentChunk(data)
        elif self._received > PATIENCE:
            self._refuse()

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self._received > LARGEST_REQUEST:
            self._refuse()
        else:
            super().requestReceived(command, path, version)

    def _refuse(self) -> None:
        if not self._refused:
            self._refused = True
            self.channel.transport.write(_HEAD % len(_BODY) + b"\r\n\r\n" + _BODY)
            self.channel.loseConnection()
