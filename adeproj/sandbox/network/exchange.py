"""The proxy's side of one connection from a sandbox, which carries one request."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable

import h11
import httpx

from adeproj.sandbox.network.firewall import Answer, Refused

CHUNK = 65536
Headers = list[tuple[bytes, bytes]]
_HOP_BY_HOP = (
    *(b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization", b"proxy-authenticate"),
    *(b"te", b"trailer", b"transfer-encoding", b"upgrade", b"expect", b"host"),
)


def end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in _HOP_BY_HOP]


class Exchange(httpx.AsyncByteStream):
    """As a stream, it is the request's body."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer
        self._http = h11.Connection(h11.SERVER)
        self._body_read = asyncio.Event()

    async def request(self) -> h11.Request:
        event = await self._next()
        if not isinstance(event, h11.Request):
            raise ConnectionResetError
        return event

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if self._http.they_are_waiting_for_100_continue:
            await self._send(h11.InformationalResponse(status_code=100, headers=[]))
        while not self._body_read.is_set():
            if isinstance(event := await self._next(), h11.Data):
                yield bytes(event.data)
            else:
                self._body_read.set()

    async def whole_body(self, largest: int) -> bytes:
        body = bytearray()
        async for chunk in self:
            body += chunk
            if len(body) > largest:
                raise Refused(f"The sandbox's proxy takes requests of up to {largest // 2**20} MB here.")
        return bytes(body)

    async def answer(self, answer: Answer) -> None:
        body = b"" if answer.json is None else json.dumps(answer.json).encode()
        headers = [("content-length", str(len(body))), ("connection", "close")]
        headers += [("content-type", "application/json")] if body else []
        await self._send(h11.Response(status_code=answer.status, headers=headers))
        await self._send(h11.Data(body))

    async def hung_up(self) -> None:
        await self._body_read.wait()
        while await self.reader.read(CHUNK):
            pass

    async def respond(self, status: int, reason: bytes, headers: Headers, body: AsyncIterator[bytes]) -> None:
        await self._send(h11.Response(status_code=status, reason=reason, headers=[*headers, (b"connection", b"close")]))
        async for chunk in body:
            await self._send(h11.Data(chunk))
        await self._send(h11.EndOfMessage())

    async def decline(self, status: int, text: str) -> None:
        """The text is the reason phrase too, since that is all that many clients show of a refused tunnel."""
        if self._http.their_state is h11.SEND_BODY and not self._http.they_are_waiting_for_100_continue:
            async for _ in self:  # a client that is cut off while it sends never reads the answer
                pass
        body = f"{text}\n".encode()
        headers = [("content-type", "text/plain"), ("content-length", str(len(body))), ("connection", "close")]
        await self._send(h11.Response(status_code=status, reason=text.encode("ascii", "replace"), headers=headers))
        await self._send(h11.Data(body))

    async def become_tunnel(self) -> bytes:
        """What the client has sent already."""
        await self._next()
        await self._send(h11.Response(status_code=200, reason=b"OK", headers=[]))
        return self._http.trailing_data[0]

    async def _next(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(await self.reader.read(CHUNK))
        return event

    async def _send(self, event: h11.Event) -> None:
        self.writer.write(self._http.send(event) or b"")
        await self.writer.drain()
