"""Keeping a chat's runtime alive between its turns, so that the next one starts quickly."""

import asyncio
import logging
import time
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from adeproj.providers.protocol import Conversation

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Idle:
    started_with: object
    conversation: Conversation
    since: float


class WarmConversations:
    """The runtimes that a worker keeps open between a session's turns, the longest idle first."""

    def __init__(self) -> None:
        self._idle: dict[UUID, _Idle] = {}

    def __contains__(self, session_id: UUID) -> bool:
        return session_id in self._idle

    async def take(self, session_id: UUID, started_with: object) -> Conversation | None:
        """Return the session's idle runtime, if it was started with what the next turn needs."""
        if session_id in self._idle and self._idle[session_id].started_with == started_with:
            return self._idle.pop(session_id).conversation
        await self.discard(session_id)
        return None

    async def put_back(self, session_id: UUID, started_with: object, conversation: Conversation) -> None:
        await self.discard(session_id)
        self._idle[session_id] = _Idle(started_with, conversation, time.monotonic())
        while len(self._idle) > settings.WARM_RUNTIMES:
            await self.discard(next(iter(self._idle)))

    async def discard(self, session_id: UUID) -> None:
        if idle := self._idle.pop(session_id, None):
            await close(idle.conversation)

    async def close_idle(self, seconds: float) -> None:
        stale = [key for key, idle in self._idle.items() if time.monotonic() - idle.since >= seconds]
        await asyncio.gather(*map(self.discard, stale))


async def close(conversation: Conversation) -> None:
    try:
        await conversation.close()
    except Exception:
        logger.exception("A runtime did not close")
