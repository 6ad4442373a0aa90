"""Carrying one HTTP request to an app, and its response back as it comes."""

from io import BytesIO
from typing import Any

import aiohttp

from adeproj.core.background.racing import first_of
from adeproj.core.errors import Refusal
from adeproj.overrides.paced_server import ABORT
from cto.previews.addresses import Address
from sync.previews import headers, upstream
from sync.previews.admission import NotRunning, Visit
from sync.previews.page_wall import PageWall


class Exchange:
    def __init__(self, address: Address, scope: Any, receive: Any, send: Any) -> None:
        self._address = address
        self._scope = scope
        self._receive = receive
        self._send = send
        self._has_begun = False
        self._is_over = False

    async def carry(self, visit: Visit) -> None:
        """Raise a refusal if nothing has been sent yet. After that, a failure can only cut the connection."""
        socket = await visit.check()
        wall = PageWall(self._address, visit.allowed_hosts)
        if (body := await self._read_body()) is None:
            return
        try:
            await first_of(self._forward(socket, body, wall), self._wait_for_disconnect(), visit.keep_checking(socket))
            if not self._is_over:
                raise NotRunning("This preview was restarted.")
        except Refusal:
            if not self._has_begun:
                raise
        finally:
            if self._has_begun and not self._is_over:  # or the browser would take a part for the whole
                await self._send({"type": ABORT})

    async def _read_body(self) -> bytes | None:
        """Return it whole, since daphne has it all by now, and many development servers can't read one in chunks."""
        parts = []
        while (message := await self._receive())["type"] == "http.request":
            parts.append(message.get("body", b""))
            if not message.get("more_body"):
                return b"".join(parts)
        return None

    async def _forward(self, socket: str, body: bytes, wall: PageWall) -> None:
        url = upstream.url_of(self._scope)
        request_headers = headers.for_app(self._address, self._scope["headers"])
        async with (
            upstream.client_for(socket) as client,
            client.request(
                self._scope["method"], url, headers=request_headers, data=_as_stream(body), allow_redirects=False
            ) as response,
        ):
            await self._pass_on(response, wall)
        self._is_over = True
        await self._send({"type": "http.response.body"})

    async def _pass_on(self, response: aiohttp.ClientResponse, wall: PageWall) -> None:
        """The framing is never left to the app, since a reverse proxy may use this connection for others next."""
        if response.status < 200:
            raise upstream.BadGateway("The app answered with a status that ends no request.")
        response_headers = headers.for_browser(wall, response.status, response.raw_headers)
        length = None if "Transfer-Encoding" in response.headers else response.content_length
        if length is not None:
            response_headers.append((b"content-length", b"%d" % length))
        await self._send({"type": "http.response.start", "status": response.status, "headers": response_headers})
        self._has_begun = True
        await self._send_body(b"")  # sends the headers, for which the client of a silent stream waits
        async for chunk in response.content.iter_any():  # aiohttp holds the app to that length
            await self._send_body(chunk)

    async def _send_body(self, chunk: bytes) -> None:
        await self._send({"type": "http.response.body", "body": chunk, "more_body": True})

    async def _wait_for_disconnect(self) -> None:
        await self._receive()
        self._is_over = True


def _as_stream(body: bytes) -> BytesIO | None:
    """aiohttp writes a stream in pieces, and so keeps a large upload from holding the loop."""
    return BytesIO(body) if body else None
