"""That the list of a user's personal chats has changed."""

from collections.abc import Coroutine
from typing import Any, NoReturn

from django.db.models import Count, Max

from adeproj.chat import topics
from adeproj.chat.models import Session
from adeproj.core.broadcast import listen
from adeproj.core.loop import in_db, repeat
from sync.frames import Outgoing, Send
from sync.from_server import PersonalChatsChanged
from sync.hub import Feed, Hub

PROBE_SECONDS = 5


class PersonalFeed(Feed):
    def __init__(self, user_id: int) -> None:
        super().__init__()
        self._user_id = user_id
        self._stamp: object = None

    def duties(self) -> list[Coroutine[Any, Any, object]]:
        return [listen(topics.of_user(self._user_id), lambda _: self.notify()), repeat(self._probe, PROBE_SECONDS)]

    async def _probe(self) -> None:
        chats = Session.objects.filter(owner=self._user_id, deleted_at=None)
        stamp = await in_db(lambda: chats.aggregate(Count("pk"), Max("last_activity_at")))
        if self._stamp not in (None, stamp):
            self.notify()
        self._stamp = stamp


hub = Hub(PersonalFeed)


async def follow_personal_chats(user_id: int, send: Send) -> NoReturn:
    with hub.watch(user_id) as feed:
        changed = feed.changed
        while True:
            await changed.wait()
            changed = feed.changed
            await send(Outgoing(PersonalChatsChanged()))
