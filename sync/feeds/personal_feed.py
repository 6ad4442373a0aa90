"""That the list of a user's personal chats has changed, and how many cards wait in them."""

import asyncio
from collections import Counter
from collections.abc import Collection, Coroutine
from typing import Any, NoReturn

from django.db.models import Count, Max

from adeproj.chat.inputs.requests import pending_among
from adeproj.chat.models import Session
from adeproj.chat.transcript import topics
from adeproj.core.background.broadcast import listen
from adeproj.core.background.loop import in_db
from sync.feeds.hub import Feed, Hub
from sync.feeds.poll import Poll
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
            *poll.duties(self._user_id, self._knows, self._probe_due, self._probe),
        ]

    def _knows(self, found: tuple[object, int] | None) -> bool:
        return found == (self._stamp, self.waiting)

    def _on_hint(self, _: object) -> None:
        self._hinted = True
        self._probe_due.set()

    async def _probe(self) -> None:
        hinted, self._hinted = self._hinted, False
        stamp, self.waiting = (await in_db(_read, [self._user_id]))[self._user_id]
        self.changes += hinted or self._stamp not in (None, stamp)
        self._stamp = stamp
        self.notify()


def _read(user_ids: Collection[int]) -> dict[int, tuple[object, int]]:
    """Return for each user something that changes with their list, and how many cards wait."""
    chats = Session.objects.filter(owner__in=user_ids)
    rows = chats.filter(deleted_at=None).values_list("owner").annotate(Count("pk"), Max("last_activity_at"))
    stamps = {owner: stamp for owner, *stamp in rows}
    waiting = Counter(pending_among(chats).values_list("turn__session__owner", flat=True))
    return {key: (stamps.get(key, []), waiting[key]) for key in user_ids}


poll = Poll(_read, PROBE_SECONDS)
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
