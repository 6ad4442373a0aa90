"""Daphne buffers without limit whatever the client of a socket or a stream does not read. Here the sender waits."""

import asyncio
from typing import Any

from daphne.server import Server
from django.conf import settings

from adeproj.overrides.bounded_request import BoundedRequest

STALLED_HEARTBEATS = 2
CLOSING_SECONDS = 6
"""For a client's reply to a closing frame. Autobahn rounds its one second down, and a reset loses the last frame."""
ABORT = "http.response.abort"
"""The type of a message that cuts a response off. ASGI has none, and daphne would end it as if it were whole."""


class _Pace:
    """A Twisted push producer, which the transport pauses while its buffer is full."""

    def __init__(self) -> None:
        self.has_room = asyncio.Event()
        self.has_room.set()

    def pauseProducing(self) -> None:
        self.has_room.clear()

    def resumeProducing(self) -> None:
        self.has_room.set()

    stopProducing = resumeProducing

    async def wait(self) -> bool:
        """Wait for room in the buffer, and tell whether it came in time."""
        if self.has_room.is_set():  # nearly always, and a timeout costs as much as the frame
            return True
        try:
            async with asyncio.timeout(STALLED_HEARTBEATS * settings.HEARTBEAT_SECONDS):
                while not self.has_room.is_set():  # another sender may have filled it again
                    await self.has_room.wait()
        except TimeoutError:
            return False
        return True


class PacedServer(Server):  # type: ignore[misc]
    def listen_success(self, port: Any) -> None:
        """Daphne has no setting for the class of its requests, nor for how long a socket may take to close."""
        self.ws_factory.setProtocolOptions(closeHandshakeTimeout=CLOSING_SECONDS)
        build = port.factory.buildProtocol

        def build_bounded(address: object) -> Any:
            protocol = build(address)
            protocol.requestFactory = BoundedRequest
            return protocol

        port.factory.buildProtocol = build_bounded
        super().listen_success(port)

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        connection = self.connections.get(protocol, {})
        if message["type"] == "websocket.accept" and connection and not connection.get("disconnected"):
            protocol.transport.unregisterProducer()  # the HTTP channel's, from before the upgrade
            protocol.transport.registerProducer(connection.setdefault("pace", _Pace()), streaming=True)
        elif message["type"] == "websocket.send" and (pace := connection.get("pace")):
            if not await pace.wait():
                protocol.dropConnection(abort=True)  # a closing frame would wait behind the rest
            if protocol.state != protocol.STATE_OPEN:
                return
        elif message["type"] == ABORT:
            _abort(protocol)
            return
        elif message["type"] == "http.response.body" and _is_open(protocol):
            if not message.get("more_body"):
                if protocol.producer:
                    protocol.unregisterProducer()
            elif not await _pace_of(protocol).wait():
                _abort(protocol)
                return
        await super().handle_reply(protocol, message)


def _is_open(request: Any) -> bool:
    return not request.finished and request.channel is not None


def _pace_of(request: Any) -> _Pace:
    if not request.producer:
        request.registerProducer(_Pace(), streaming=True)
    return request.producer  # type: ignore[no-any-return]


def _abort(request: Any) -> None:
    if _is_open(request):
        request.channel.transport.abortConnection()
