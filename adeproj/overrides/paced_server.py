"""Daphne buffers without limit whatever a socket's client does not read. Here the sender waits instead."""

import asyncio
from typing import Any

from daphne.server import Server
from django.conf import settings

from adeproj.overrides.bounded_request import BoundedRequest

STALLED_HEARTBEATS = 2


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


class PacedServer(Server):  # type: ignore[misc]
    def listen_success(self, port: Any) -> None:
        """Daphne has no setting for the class of its requests."""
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
            try:
                async with asyncio.timeout(STALLED_HEARTBEATS * settings.HEARTBEAT_SECONDS):
                    while not pace.has_room.is_set():  # another sender may have filled it again
                        await pace.has_room.wait()
            except TimeoutError:
                protocol.dropConnection(abort=True)  # a closing frame would wait behind the rest
            if protocol.state != protocol.STATE_OPEN:
                return
        await super().handle_reply(protocol, message)
