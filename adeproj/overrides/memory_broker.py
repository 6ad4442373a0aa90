"""Celery's broker in embedded mode. Kombu's own polls, which either delays each turn or keeps an idle server busy."""

import threading
from contextlib import suppress
from typing import Any

from kombu import Connection
from kombu.transport import memory

_arrived = threading.Event()


class Channel(memory.Channel):
    def _put(self, queue: str, message: object, **kwargs: Any) -> None:
        super()._put(queue, message, **kwargs)
        _arrived.set()


class Transport(memory.Transport):
    Channel = Channel

    def drain_events(self, connection: Connection, timeout: float | None = None, **options: Any) -> None:
        _arrived.clear()
        with suppress(TimeoutError):
            return super().drain_events(connection, timeout=0)
        _arrived.wait(timeout)
        return super().drain_events(connection, timeout=0)
