"""The socket as a pipe of frames: bounded on the way in, watched for silence, and closed with a reason."""

import asyncio
import logging
import time
from collections.abc import Coroutine, Hashable
from enum import IntEnum
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.utils import timezone

from adeproj.core.limits import LARGEST_REQUEST
from adeproj.core.wire import iso
from sync.origin import origin_of
from sync.protocol.frames import Outgoing
from sync.protocol.from_client import Heartbeat

logger = logging.getLogger(__name__)

MISSED_HEARTBEATS = 2
MOST_WAITING_BYTES = 2 * LARGEST_REQUEST
FRAME_OVERHEAD = 1024


class Close(IntEnum):
    REPLACED = 4000
    HEARTBEAT = 4001
    AUTH = 4003
    LOCKOUT = 4004
    OVERRUN = 4008
    FAULT = 4500


class Link(AsyncWebsocketConsumer):
    channel_layer_alias = "none"  # the hubs listen for all sockets, so none needs a channel of its own

    async def converse(self) -> None:
        raise NotImplementedError

    async def connect(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}
        self._waiting: asyncio.Queue[str | bytes] = asyncio.Queue()
        self._waiting_bytes, self._heard_at, self._ended = 0, time.monotonic(), False
        origin = origin_of(self.scope)
        self._packs = origin == "none"  # pages are sent plain text
        if origin == "foreign":
            await self.close()
            return
        await self.accept()
        self.start("frames", self.converse())

    async def disconnect(self, code: int) -> None:
        self._stop_all()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """Returns at once, since the server's own queue in front of it has no bound."""
        if self._ended:
            return
        data, self._heard_at = text_data or bytes_data or "", time.monotonic()
        self._waiting_bytes += len(data) + FRAME_OVERHEAD
        if self._waiting_bytes > MOST_WAITING_BYTES:
            await self.end(Close.OVERRUN)
        else:
            self._waiting.put_nowait(data)

    async def next_data(self) -> str | bytes:
        data = await self._waiting.get()
        self._waiting_bytes -= len(data) + FRAME_OVERHEAD
        return data

    async def deliver(self, frame: Outgoing) -> None:
        """Waits while the client is behind."""
        if not self._ended:
            await self.send(frame.packed if self._packs else frame.plain)

    async def beat(self) -> None:
        while True:
            await asyncio.sleep(settings.HEARTBEAT_SECONDS)
            if time.monotonic() - self._heard_at > (MISSED_HEARTBEATS + 0.5) * settings.HEARTBEAT_SECONDS:
                return await self.end(Close.HEARTBEAT)
            await self.deliver(Outgoing(Heartbeat(kind="ping", sent_at=iso(timezone.now()))))

    async def end(self, reason: Close) -> None:
        if not self._ended:
            self._ended = True
            await self.close(reason.value)
            self._stop_all()

    def start(self, key: Hashable, work: Coroutine[Any, Any, object]) -> None:
        """It runs until it is stopped, something else is started under its key, or the socket ends."""
        self.stop(key)
        task = self._tasks[key] = asyncio.create_task(self._closing_on_fault(work))
        task.add_done_callback(lambda _: work.close())  # one that is stopped before it began was never awaited
        if self._ended:
            task.cancel()

    def stop(self, key: Hashable) -> None:
        if task := self._tasks.pop(key, None):
            task.cancel()

    def _stop_all(self) -> None:
        self._ended = True
        for key in list(self._tasks):
            self.stop(key)

    async def _closing_on_fault(self, work: Coroutine[Any, Any, object]) -> None:
        """A client that is closed resumes. One that is left on a dead subscription would wait for ever."""
        try:
            await work
        except Exception:
            logger.exception("A socket failed")
            await self.end(Close.FAULT)
