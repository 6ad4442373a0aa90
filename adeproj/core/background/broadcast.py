"""Hints between processes. Any of them may be lost, so every listener also polls the database."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from channels.layers import get_channel_layer
from django.db import transaction

from adeproj.core.background import loop
from adeproj.core.wire import Json

logger = logging.getLogger(__name__)

RECONNECT_SECONDS = 1


def announce(topic: str, message: Json | None = None) -> None:
    """Publish once the current transaction commits."""
    announce_all([(topic, message or {})])


def announce_all(hints: Sequence[tuple[str, Json]]) -> None:
    async def publish() -> None:
        await asyncio.gather(*(hint(*each) for each in hints))

    transaction.on_commit(lambda: loop.submit(publish()))


async def listen(topic: str, handle: Callable[[Json], object], ready: asyncio.Event | None = None) -> NoReturn:
    layer: Any = get_channel_layer()
    while True:
        try:
            channel = await layer.new_channel()
            await layer.group_add(topic, channel)
            if ready:
                ready.set()
            try:
                while True:
                    handle(await layer.receive(channel))
            finally:
                with suppress(Exception):
                    await layer.group_discard(topic, channel)
        except Exception as error:
            logger.warning("Lost the subscription to %s (%s)", topic, type(error).__name__)
            await asyncio.sleep(RECONNECT_SECONDS)


async def hint(topic: str, message: Json) -> bool:
    """Publish at once. Tells whether the broker took it."""
    layer: Any = get_channel_layer()
    try:
        await layer.group_send(topic, message)
    except Exception as error:
        logger.warning("Could not publish to %s (%s)", topic, type(error).__name__)
        return False
    return True
