"""A terminal's screen for the sockets of this process. What a broadcast missed is read from the terminal's row."""

import asyncio
from collections.abc import Collection, Coroutine
from typing import Any
from uuid import UUID

from adeproj.chat.models import Terminal
from adeproj.chat.terminals.screen import View
from adeproj.chat.terminals.services import is_running
from adeproj.chat.transcript import topics
from adeproj.core.background.broadcast import listen
from adeproj.core.background.loop import in_db
from adeproj.core.wire import Json
from sync.feeds.hub import Feed, Hub
from sync.feeds.poll import Poll
from sync.protocol.frames import Outgoing, Send
from sync.protocol.from_server import TerminalScreen

CHECK_SECONDS = 0.5
MOST_EARLY = 100


class TerminalFeed(Feed):
    def __init__(self, terminal_id: UUID) -> None:
        super().__init__()
        self.terminal_id, self.view = terminal_id, View()
        self.running = True
        self.exit_code: int | None = None
        self._early: dict[int, Json] = {}
        """Updates that are ahead of the view, by version."""
        self._behind = asyncio.Event()

    def duties(self) -> list[Coroutine[Any, Any, object]]:
        return [
            listen(topics.of_terminal(self.terminal_id), self._on_broadcast),
            *poll.duties(self.terminal_id, self._knows, self._behind, self._catch_up),
        ]

    def _knows(self, row: Terminal | None) -> bool:
        return _ending_of(row) == (self.running, self.exit_code) and (row is None or row.version <= self.view.version)

    def _on_broadcast(self, message: Json) -> None:
        if "update" not in message:
            self._behind.set()
            return
        self._early[message["version"]] = message["update"]
        self._move_on()

    async def _catch_up(self) -> None:
        row, view = await in_db(_stored, self.terminal_id, self.view.version)
        ending = _ending_of(row)
        if view or ending != (self.running, self.exit_code):
            self.running, self.exit_code = ending
            self.view = view if view and view.version > self.view.version else self.view
            self._move_on()

    def _move_on(self) -> None:
        while update := self._early.get(self.view.version + 1):
            self.view.take(update)
        self._early = {
            version: self._early[version]
            for version in sorted(self._early)[-MOST_EARLY:]
            if version > self.view.version
        }
        self.notify()


def _stored(terminal_id: UUID, known: int) -> tuple[Terminal | None, View | None]:
    rows = Terminal.objects.filter(pk=terminal_id)
    newer = rows.filter(version__gt=known).values_list("version", "screen", "scrollback")
    return rows.defer("screen", "scrollback").first(), next((View(*each) for each in newer), None)


def _ending_of(row: Terminal | None) -> tuple[bool, int | None]:
    return (is_running(row), row.exit_code) if row else (False, None)


def _read_rows(terminal_ids: Collection[UUID]) -> dict[UUID, Terminal]:
    return Terminal.objects.only("version", "exit_code", "alive_until").in_bulk(terminal_ids)


poll = Poll(_read_rows, CHECK_SECONDS)
hub = Hub(TerminalFeed)


async def follow_terminal(terminal_id: UUID, request_id: str | None, send: Send) -> None:
    """A slow socket skips screens, and misses no line of the scrollback."""
    with hub.watch(terminal_id) as feed:
        sent, scrolled = (0, True), 0
        while sent[1]:
            changed, view = feed.changed, feed.view
            if (view.version, feed.running) != sent:
                payload = TerminalScreen(
                    pty_id=terminal_id,
                    screen=view.screen,
                    scrolled_off=view.scrolled_off_since(scrolled),
                    running=feed.running,
                    exit_code=feed.exit_code,
                )
                sent, scrolled = (view.version, feed.running), view.scrolled
                await send(Outgoing(payload, request_id))
            else:
                await changed.wait()
