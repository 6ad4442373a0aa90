"""Channels' layer in embedded mode. The stock one stalls across threads, drops bursts and expires groups."""

import asyncio
import uuid
from typing import Any

from adeproj.core.wire import Json


class ThreadSafeChannelLayer:
    """Delivers each message on the event loop of its receiver."""

    extensions = ("groups",)

    def __init__(self, **config: Any) -> None:
        self._channels: dict[str, tuple[asyncio.AbstractEventLoop, asyncio.Queue[Json]]] = {}
        self._memberships: dict[str, set[str]] = {}

    async def new_channel(self) -> str:
        name = uuid.uuid4().hex
        self._channels[name] = (asyncio.get_running_loop(), asyncio.Queue())
        return name

    async def send(self, channel: str, message: Json) -> None:
        if receiver := self._channels.get(channel):
            loop, queue = receiver
            loop.call_soon_threadsafe(queue.put_nowait, message)

    async def receive(self, channel: str) -> Json:
        try:
            return await self._channels[channel][1].get()
        except asyncio.CancelledError:
            del self._channels[channel]  # as on Redis, a cancelled receive ends the channel
            raise

    async def group_add(self, group: str, channel: str) -> None:
        self._memberships.setdefault(group, set()).add(channel)

    async def group_discard(self, group: str, channel: str) -> None:
        self._memberships.get(group, set()).discard(channel)

    async def group_send(self, group: str, message: Json) -> None:
        for channel in self._memberships.get(group, set()).copy():
            await self.send(channel, message)
