"""For team mode. The stock layer waits for Redis after each message, so a busy worker falls ever further behind."""

import asyncio
from typing import Any

from channels_redis.pubsub import RedisPubSubChannelLayer

from adeproj.core.wire import Json


class BatchingChannelLayer(RedisPubSubChannelLayer):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._next_batches: dict[Any, tuple[list[tuple[str, bytes]], asyncio.Task[None]]] = {}

    async def group_send(self, group: str, message: Json) -> None:
        """All that is sent during one round trip shares the next, in its order."""
        layer = self._get_layer()  # one for each event loop
        if layer not in self._next_batches:
            self._next_batches[layer] = [], asyncio.create_task(self._publish(layer))
        batch, publishing = self._next_batches[layer]
        batch.append((layer._get_group_channel_name(group), self.serialize(message)))
        await asyncio.shield(publishing)

    async def _publish(self, layer: Any) -> None:
        (shard,) = layer._shards
        async with shard._lock:
            batch, _ = self._next_batches.pop(layer)
            shard._ensure_redis()
            async with shard._redis.pipeline(transaction=False) as pipeline:
                for channel, message in batch:
                    pipeline.publish(channel, message)
                await pipeline.execute()
