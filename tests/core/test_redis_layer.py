import asyncio

import pytest
import redis

from adeproj.overrides.redis_layer import BatchingChannelLayer
from tests.support.product import free_port
from tests.support.services import redis_server


def test_a_burst_arrives_in_order_after_few_round_trips():
    async def burst(url):
        layer, watcher = BatchingChannelLayer(hosts=[url]), redis.Redis.from_url(url)
        await layer.group_add("chat", channel := await layer.new_channel())
        reads = watcher.info()["total_reads_processed"]
        await asyncio.gather(*(layer.group_send("chat", {"number": number}) for number in range(200)))
        assert watcher.info()["total_reads_processed"] - reads < 50
        assert [(await layer.receive(channel))["number"] for _ in range(200)] == [*range(200)]

    with redis_server() as url:
        asyncio.run(asyncio.wait_for(burst(url), 30))


def test_each_sender_learns_that_redis_is_away_and_the_next_batch_is_sent():
    async def outage(port):
        layer = BatchingChannelLayer(hosts=[f"redis://127.0.0.1:{port}"])
        for sending in [asyncio.create_task(layer.group_send("chat", {})) for _ in range(2)]:
            with pytest.raises(redis.ConnectionError):
                await sending
        with redis_server(port):
            await layer.group_add("chat", channel := await layer.new_channel())
            await layer.group_send("chat", {"back": True})
            assert await layer.receive(channel) == {"back": True}

    asyncio.run(asyncio.wait_for(outage(free_port()), 60))
