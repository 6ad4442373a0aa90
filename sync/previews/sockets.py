"""Carrying a WebSocket's messages between a browser and an app."""

import asyncio
from contextlib import suppress
from socket import SHUT_RDWR
from typing import Any

import aiohttp

from adeproj.core.background.racing import first_of
from adeproj.core.errors import Refusal
from adeproj.core.limits import LARGEST_REQUEST
from cto.previews.addresses import Address
from sync.previews import headers, upstream
from sync.previews.admission import Visit

NORMAL = 1000
REFUSED = 4000
"""A refusal closes the socket with this plus its HTTP status."""
MOST_WAITING = 2 * LARGEST_REQUEST
"""The bytes that may wait for an app that does not read."""
MESSAGE_OVERHEAD = 200
CLOSE_SECONDS = 2
_GOING_AWAY = 1001


class Flooded(Refusal):
    status = 429


class Tunnel:
    def __init__(self, address: Address, scope: Any, receive: Any, send: Any) -> None:
        self._address = address
        self._scope = scope
        self._receive = receive
        self._send = send
        self._waiting: asyncio.Queue[str | bytes | int] = asyncio.Queue()
        """The browser's messages, and last the code with which it closed."""
        self._waiting_size = 0

    async def carry(self, visit: Visit) -> None:
        """Carry messages until one side closes. A refusal is raised, before the handshake or after it."""
        await self._receive()  # websocket.connect
        socket = await visit.check()
        code = await first_of(self._connect(socket), self._take_from_browser(visit), visit.keep_checking(socket))
        await self._send({"type": "websocket.close", "code": _sendable(code)})

    async def _connect(self, socket: str) -> int | None:
        async with upstream.client_for(socket) as client:
            app = await client.ws_connect(
                upstream.url_of(self._scope),
                headers=headers.for_app(self._address, self._scope["headers"]),
                protocols=self._scope["subprotocols"],
                max_msg_size=LARGEST_REQUEST,
            )
            line = app.get_extra_info("socket")
            try:
                await self._send({"type": "websocket.accept", "subprotocol": app.protocol})
                await first_of(self._pass_to_browser(app), self._pass_to_app(app))
            finally:
                if line and self._waiting_size:  # the app has not read these, and closing would wait until it has
                    with suppress(OSError):
                        line.shutdown(SHUT_RDWR)
            return app.close_code

    async def _pass_to_browser(self, app: aiohttp.ClientWebSocketResponse) -> None:
        async for message in app:
            if message.type is aiohttp.WSMsgType.TEXT:
                await self._send({"type": "websocket.send", "text": message.data})
            elif message.type is aiohttp.WSMsgType.BINARY:
                await self._send({"type": "websocket.send", "bytes": message.data})

    async def _pass_to_app(self, app: aiohttp.ClientWebSocketResponse) -> None:
        while not isinstance(data := await self._waiting.get(), int):
            await (app.send_str(data) if isinstance(data, str) else app.send_bytes(data))
            self._waiting_size -= len(data) + MESSAGE_OVERHEAD
        await app.close(code=data if _is_custom(data) else NORMAL)

    async def _take_from_browser(self, visit: Visit) -> None:
        """Take each message at once, since daphne would queue them without limit."""
        while (message := await self._receive())["type"] == "websocket.receive":
            data = message["text"] if "text" in message else message["bytes"]
            self._waiting_size += len(data) + MESSAGE_OVERHEAD
            if self._waiting_size > MOST_WAITING:
                raise Flooded("The app does not read its socket.")
            self._waiting.put_nowait(data)
            visit.is_active = True
        self._waiting.put_nowait(message.get("code") or NORMAL)
        await asyncio.sleep(CLOSE_SECONDS)  # for the last messages to reach the app


def _sendable(code: int | None) -> int:
    """daphne can close only with the normal code or a custom one."""
    if code is not None and _is_custom(code):
        return code
    return NORMAL if code in (0, NORMAL, _GOING_AWAY) else REFUSED + upstream.BadGateway.status


def _is_custom(code: int) -> bool:
    return 3000 <= code < 5000
