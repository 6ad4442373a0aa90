"""A web process subscribes once per session, project, user or terminal, and feeds all of its sockets from that."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar


class Feed:
    """State that its duties keep current, and that any number of sockets watch, each at its own pace."""

    def __init__(self) -> None:
        self.changed = asyncio.Event()
        """Take it before reading the state, and wait on it afterwards."""

    def duties(self) -> list[Coroutine[Any, Any, object]]:
        raise NotImplementedError

    def notify(self) -> None:
        changed, self.changed = self.changed, asyncio.Event()
        changed.set()


K = TypeVar("K")
F = TypeVar("F", bound=Feed)


class Hub(Generic[K, F]):
    """Runs a feed for as long as anyone watches it."""

    def __init__(self, open_feed: Callable[[K], F]) -> None:
        self._open_feed = open_feed
        self._feeds: dict[K, tuple[F, list[asyncio.Task[object]]]] = {}
        self._watchers: dict[K, int] = {}

    @contextmanager
    def watch(self, key: K) -> Iterator[F]:
        if key not in self._feeds:
            feed = self._open_feed(key)
            self._feeds[key] = (feed, [asyncio.create_task(duty) for duty in feed.duties()])
        self._watchers[key] = self._watchers.get(key, 0) + 1
        try:
            yield self._feeds[key][0]
        finally:
            self._watchers[key] -= 1
            if not self._watchers[key]:
                del self._watchers[key]
                for task in self._feeds.pop(key)[1]:
                    task.cancel()
