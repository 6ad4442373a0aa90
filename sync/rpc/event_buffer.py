"""The recent events of all of a user's personal chats, under one cursor. They are read from the database."""

import asyncio
import json
import uuid
from collections import deque
from itertools import islice
from typing import Literal
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.utils import timezone

from adeproj.chat.models import Session, Turn
from adeproj.chat.transcript import pager, topics
from adeproj.core.background.broadcast import listen
from adeproj.core.background.loop import in_db, repeat
from adeproj.core.wire import Json, iso
from sync.feeds.hub import Feed

MOST_EVENTS, MOST_BYTES = 10_000, 16 * 1024 * 1024
POLL_SECONDS = 1
Category = Literal["runtime", "pty"]


class EventBuffer(Feed):
    """It holds what happened since it was opened."""

    def __init__(self, user_id: int) -> None:
        super().__init__()
        self.epoch, self.newest = str(uuid.uuid4()), 0
        self._user_id, self._bytes = user_id, 0
        self._events: deque[tuple[Json, int]] = deque()
        self._heads: dict[UUID, int] = {}
        self._listeners: dict[UUID, asyncio.Task[object]] = {}
        self._behind = asyncio.Event()
        self._opening = asyncio.create_task(self._open())

    async def opened(self) -> None:
        await asyncio.shield(self._opening)

    def read(self, cursor: int, limit: int, category: Category | None) -> tuple[list[Json], Json]:
        """The events after a cursor, and where that leaves the reader."""
        oldest = self.newest - len(self._events) + 1
        gap = not oldest - 1 <= cursor <= self.newest
        cursor, found = oldest - 1 if gap else cursor, list[Json]()
        for event, _ in islice(self._events, cursor - oldest + 1, None):
            if len(found) == limit:
                break
            cursor = event["id"]
            if event["category"] and category in (None, event["category"]):
                found.append(event)
        position = {"nextCursor": cursor, "hasMore": cursor < self.newest, "eventEpoch": self.epoch, "gap": gap}
        return found, position | {"oldestCursor": oldest if self._events else None}

    async def _open(self) -> None:
        self._heads = {key: head for key, head, _ in await in_db(self._chats)}
        duties = (
            listen(topics.of_user(self._user_id), self._on_hint),
            listen(topics.of_terminals(self._user_id), self._on_terminal),
            repeat(self._catch_up, POLL_SECONDS, self._behind),
        )
        self._duties = [asyncio.create_task(duty) for duty in duties]

    def _on_hint(self, message: Json) -> None:
        self._behind.set()

    def _on_terminal(self, message: Json) -> None:
        self._heads.setdefault(UUID(message["event"]["sessionId"]), 0)  # so that its chat's deletion is noticed
        self._add("pty", message["event"])

    def _chats(self) -> list[tuple[UUID, int, bool]]:
        busy = Exists(Turn.objects.filter(session=OuterRef("pk"), status__in=Turn.OPEN))
        chats = Session.objects.filter(owner=self._user_id, deleted_at=None).annotate(busy=busy)
        return list(chats.values_list("pk", "last_sequence", "busy"))

    async def _catch_up(self) -> None:
        known, chats = set(self._heads), await in_db(self._chats)
        self._listen_to({key for key, _, busy in chats if busy})
        for key, head, _ in chats:
            while self._heads.get(key, 0) < head and (
                page := await in_db(pager.page_after, key, self._heads.get(key, 0))
            ):
                self._heads[key] = page[-1].sequence
                for envelope in page:
                    self._add("runtime", envelope.dump())
        for key in known - {key for key, _, _ in chats}:
            self._blank(key)

    def _listen_to(self, busy: set[UUID]) -> None:
        for key in self._listeners.keys() - busy:
            self._listeners.pop(key).cancel()
        for key in busy - self._listeners.keys():
            self._listeners[key] = asyncio.create_task(listen(topics.of_session(key), self._on_hint))

    def _blank(self, deleted: UUID) -> None:
        """Its events keep their places, so that no cursor moves."""
        del self._heads[deleted]
        for event, _ in self._events:
            if event["payload"]["sessionId"] == str(deleted):
                event["category"], event["payload"] = None, {"sessionId": None}

    def _add(self, category: Category, payload: Json) -> None:
        self.newest += 1
        event = {"id": self.newest, "timestamp": iso(timezone.now()), "category": category, "payload": payload}
        self._events.append((event, size := len(json.dumps(payload))))
        self._bytes += size
        while len(self._events) > MOST_EVENTS or self._bytes > MOST_BYTES:
            self._bytes -= self._events.popleft()[1]
        self.notify()


_buffers: dict[int, EventBuffer] = {}


async def buffer_of(user_id: int) -> EventBuffer:
    """It outlives the connection that opened it, for clients that poll."""
    buffer = _buffers[user_id] = _buffers.get(user_id) or EventBuffer(user_id)
    try:
        await buffer.opened()
    except Exception:
        _buffers.pop(user_id, None)
        raise
    return buffer
