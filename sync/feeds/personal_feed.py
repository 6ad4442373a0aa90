"""That the list of a user's personal chats has changed, and how many cards wait in them."""

import asyncio
from collections.abc import Coroutine
from typing import Any, NoReturn

from django.db.models import Count, Max

from adeproj.chat.inputs.requests import pending_for
from adeproj.chat.models import Session
from adeproj.chat.transcript import topics
from adeproj.core.background.broadcast import listen
from adeproj.core.background.loop import in_db, repeat
from sync.feeds.hub import Feed, Hub
from sync.protocol.frames import Outgoing, Send
from sync.protocol.from_server import PersonalAttention, PersonalChatsChanged

PROBE_SECONDS = 5


class PersonalFeed(Feed):
    def __init__(self, user_id: int) -> None:
        super().__init__()
        self.changes = 0
        self.waiting: int | None = None
        self._user_id = user_id
        self._stamp: object = None
        self._hinted, self._probe_due = False, asyncio.Event()

    def duties(self) -> list[Coroutine[Any, Any, object]]:
        return [
            listen(topics.of_user(self._user_id), self._on_hint),
            repeat(self._probe, PROBE_SECONDS, self._probe_due),
        ]

    def _on_hint(self, _: object) -> None:
        self._hinted = True
        self._probe_due.set()

    async def _probe(self) -> None:
        hinted, self._hinted = self._hinted, False
        stamp, self.waiting = await in_db(self._read)
        self.changes += hinted or self._stamp not in (None, stamp)
        self._stamp = stamp
        self.notify()

    def _read(self) -> tuple[object, int]:
        chats = Session.objects.filter(owner=self._user_id, deleted_at=None)
        return chats.aggregate(Count("pk"), Max("last_activity_at")), pending_for(self._user_id).count()


hub = Hub(PersonalFeed)


async def follow_personal_chats(user_id: int, send: Send) -> NoReturn:
    with hub.watch(user_id) as feed:
        waiting, changes = None, feed.changes
        while True:
            changed = feed.changed
            if feed.changes != changes:
                changes = feed.changes
                await send(Outgoing(PersonalChatsChanged()))
            if feed.waiting is not None and feed.waiting != waiting:
                waiting = feed.waiting
                await send(Outgoing(PersonalAttention(count=waiting)))
            await changed.wait()
