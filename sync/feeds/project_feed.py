"""What a project's pages show outside a transcript: attention, and that the CTO's settings or memory changed."""

import asyncio
import time
from collections.abc import Callable, Collection, Coroutine
from typing import Any, NoReturn
from uuid import UUID

from adeproj.core.background.broadcast import listen
from adeproj.core.background.loop import in_db
from adeproj.core.wire import Json
from adeproj.projects import topics
from cto.attention import Attention, attention_in_each, probe_attention
from cto.models import Seat
from cto.seats import changes_of
from sync.feeds.hub import Feed, Hub
from sync.feeds.poll import Poll
from sync.protocol.frames import Outgoing, Send
from sync.protocol.from_server import CtoAttention, CtoChanged

PROBE_SECONDS = 5
REST_SECONDS, REST_PER_SECOND_TAKEN, LONGEST_REST = 0.2, 10, 2
"""Hints come in bursts, and a slow probe means that the server has answers to stream."""


class ProjectFeed(Feed):
    def __init__(self, project_id: UUID) -> None:
        super().__init__()
        self.project_id = project_id
        self.attention: Attention | None = None
        self.changes = 0
        self._probe_due = asyncio.Event()
        self._hinted = False
        self._stored_changes: int | None = None

    def duties(self) -> list[Coroutine[Any, Any, object]]:
        return [
            listen(topics.of_project(self.project_id), self._on_broadcast),
            *poll.duties(self.project_id, self._knows, self._probe_due, self._probe),
        ]

    def _knows(self, found: tuple[Attention, int] | None) -> bool:
        return found == (self.attention, self._stored_changes) and not self._hinted

    def _on_broadcast(self, message: Json) -> None:
        self._hinted = True
        self._probe_due.set()

    async def _probe(self) -> None:
        began = time.monotonic()
        self.attention = await in_db(probe_attention, self.project_id)
        try:
            stored = await in_db(changes_of, self.project_id)
            if self._hinted or self._stored_changes not in (None, stored):
                self.changes += 1
            self._hinted, self._stored_changes = False, stored
        finally:
            self.notify()  # with the database down, the pages still learn that attention is unknown
        await asyncio.sleep(min(REST_SECONDS + REST_PER_SECOND_TAKEN * (time.monotonic() - began), LONGEST_REST))


def _read(project_ids: Collection[UUID]) -> dict[UUID, tuple[Attention, int]]:
    changes = dict(Seat.objects.filter(pk__in=project_ids).values_list("pk", "changes"))
    return {key: (attention, changes.get(key, 0)) for key, attention in attention_in_each(project_ids).items()}


poll = Poll(_read, PROBE_SECONDS)
hub = Hub(ProjectFeed)


async def follow_project(project_id: UUID, may_answer: Callable[[], bool], send: Send) -> NoReturn:
    with hub.watch(project_id) as feed:
        told, changes = None, feed.changes
        while True:
            changed = feed.changed
            if feed.attention and (feed.attention, may_answer()) != told:
                told = attention, may = feed.attention, may_answer()
                await send(Outgoing(CtoAttention(project_id=project_id, may_answer=may, **dict(attention))))
            if feed.changes != changes:
                changes = feed.changes
                await send(Outgoing(CtoChanged(project_id=project_id)))
            await changed.wait()
