"""Who has a chat open. Nothing is stored: each web process tells the others of its own sockets."""

import asyncio
import time
import uuid
from collections import Counter
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from adeproj.core.background import loop
from adeproj.core.background.broadcast import hint, listen
from adeproj.core.wire import Json
from sync.feeds.hub import Feed, Hub
from sync.protocol.frames import Outgoing, Send
from sync.protocol.from_server import ChatPresence

REPORT_SECONDS = 10
FORGET_SECONDS = 25


class PresenceFeed(Feed):
    def __init__(self, session_id: uuid.UUID) -> None:
        super().__init__()
        self._topic, self._name = f"presence.{session_id}", uuid.uuid4().hex
        self._here: Counter[str] = Counter()
        self._elsewhere: dict[str, tuple[float, list[str]]] = {}
        self._listening, self._report_due = asyncio.Event(), asyncio.Event()

    @property
    def users(self) -> list[str]:
        return sorted(set(self._here).union(*(users for _, users in self._elsewhere.values())))

    def duties(self) -> list[Coroutine[Any, Any, object]]:
        return [listen(self._topic, self._hear, self._listening), self._keep_reporting()]

    @contextmanager
    def joined_by(self, user: str) -> Iterator[None]:
        self._here[user] += 1
        self._report_due.set()
        self.notify()
        try:
            yield
        finally:
            self._here -= Counter([user])
            self._report_due.set()
            self.notify()
            if not self._here:  # the feed's own duties end with its last socket
                loop.submit(hint(self._topic, {"from": self._name, "users": []}))

    async def _keep_reporting(self) -> NoReturn:
        await self._listening.wait()  # or the others' answers would be missed
        await loop.repeat(self._report, REPORT_SECONDS, self._report_due)

    async def _report(self) -> None:
        oldest = time.monotonic() - FORGET_SECONDS
        self._elsewhere = {name: heard for name, heard in self._elsewhere.items() if heard[0] > oldest}
        self.notify()
        await hint(self._topic, {"from": self._name, "users": list(self._here)})

    def _hear(self, message: Json) -> None:
        if (sender := message["from"]) != self._name:
            if sender not in self._elsewhere:
                self._report_due.set()
            self._elsewhere[sender] = (time.monotonic(), message["users"])
            self.notify()


hub = Hub(PresenceFeed)


async def follow_presence(session_id: uuid.UUID, user: str, send: Send) -> NoReturn:
    with hub.watch(session_id) as feed, feed.joined_by(user):
        sent = None
        while True:
            changed = feed.changed
            if (users := feed.users) != sent:
                sent = users
                await send(Outgoing(ChatPresence(session_id=session_id, users=users)))
            await changed.wait()
