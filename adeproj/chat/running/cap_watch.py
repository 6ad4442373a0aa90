"""Stopping a running turn at a cap, even if none of its calls reaches the judge."""

import asyncio
import logging
from collections.abc import Callable

from adeproj.chat.running.writer import Stream
from adeproj.chat.usage import caps
from adeproj.core.background.loop import in_db
from adeproj.providers.events import RuntimeEvent, Text, ToolCall, ToolResult, Usage

logger = logging.getLogger(__name__)


class CapWatch:
    """A runtime does not announce its next request, so that is told from its events."""

    def __init__(self, stream: Stream, on_reached: Callable[[], None]) -> None:
        self._stream, self._on_reached = stream, on_reached
        self._previous: RuntimeEvent | None = None
        self._requests = 0
        self._open_calls: dict[str, int] = {}
        """With the number of requests that had been paid for when each began."""
        self._checks: set[asyncio.Task[None]] = set()

    async def is_reached(self) -> bool:
        await self._stream.flush()
        turn = self._stream.lease.turn
        return bool(await in_db(caps.reached, turn.session.project_id, turn.author_id))

    def see(self, event: RuntimeEvent) -> None:
        previous, self._previous = self._previous, event
        goes_on = isinstance(previous, Usage)
        if isinstance(event, Usage):
            self._requests += 1
            goes_on = not isinstance(previous, Text)  # a last answer is left to end its turn
        elif isinstance(event, ToolCall):
            self._open_calls[event.item_id] = self._requests
        elif isinstance(event, ToolResult):
            self._open_calls.pop(event.item_id, None)
            goes_on = True
        if goes_on:
            self._checks.add(check := asyncio.create_task(self._check()))
            check.add_done_callback(self._checks.discard)

    async def _check(self) -> None:
        try:
            if await self.is_reached() and not self._awaits_a_call():
                self._on_reached()
        except Exception:
            logger.exception("The caps of turn %s could not be checked", self._stream.lease.turn.id)

    def _awaits_a_call(self) -> bool:
        """A call is refused or left to finish, so that its result is known. An older one runs in the background."""
        return any(self._requests - began <= 1 for began in self._open_calls.values())
