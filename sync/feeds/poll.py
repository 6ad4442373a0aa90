"""Catching up on lost hints, with one look at the database for all that a process follows."""

import asyncio
import logging
from collections.abc import Callable, Collection, Coroutine, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, TypeVar

from adeproj.core.background.loop import in_db, repeat

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

logger = logging.getLogger(__name__)

RARELY = 3600
"""The seconds between the looks that a watcher takes unasked."""


@dataclass(frozen=True, eq=False)
class _Watcher(Generic[K, V]):
    key: K
    knows: Callable[[V | None], bool]
    due: asyncio.Event


class Poll(Generic[K, V]):
    """Reads how all watched things stand, and wakes the watchers that are behind. Those then look for themselves."""

    def __init__(self, read: Callable[[Collection[K]], Mapping[K, V]], seconds: float) -> None:
        self.seconds = seconds
        self._read = read
        self._watchers: set[_Watcher[K, V]] = set()
        self._task: asyncio.Task[NoReturn] | None = None

    async def watch(self, key: K, knows: Callable[[V | None], bool], due: asyncio.Event) -> None:
        """Until this is cancelled, set `due` whenever `knows` denies what was read for the key, or None if nothing."""
        watcher: _Watcher[K, V] = _Watcher(key, knows, due)
        self._watchers.add(watcher)
        task = self._task = self._task or asyncio.create_task(self._keep_looking())
        try:
            await asyncio.Event().wait()
        finally:
            self._watchers.remove(watcher)
            if not self._watchers:
                task.cancel()
                self._task = None

    def duties(
        self,
        key: K,
        knows: Callable[[V | None], bool],
        due: asyncio.Event,
        step: Callable[[], Coroutine[Any, Any, None]],
    ) -> list[Coroutine[Any, Any, object]]:
        """Return a feed's duties that run `step` now, and again whenever `due` is set, by a hint or by this poll."""
        return [self.watch(key, knows, due), repeat(step, RARELY, due)]

    async def _keep_looking(self) -> NoReturn:
        while True:
            await asyncio.sleep(self.seconds)
            watchers = list(self._watchers)
            try:
                found = await in_db(self._read, {each.key for each in watchers})
                watchers = [each for each in watchers if not each.knows(found.get(each.key))]
            except Exception:  # then nothing is known to be as it was
                logger.exception("A poll failed")
            for watcher in watchers:
                watcher.due.set()
