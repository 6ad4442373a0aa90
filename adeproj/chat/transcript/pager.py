"""Bounded reads of a transcript."""

from collections.abc import Iterator
from uuid import UUID

from adeproj.chat.models import Event
from adeproj.chat.transcript.eventlog import envelope
from adeproj.chat.transcript.events import Envelope
from adeproj.core.text import size

PAGE_EVENTS, PAGE_BYTES = 1000, 256 * 1024
VIEW_EVENTS, VIEW_BYTES = 60_000, 32 * 1024 * 1024
_CHUNK = 250


def page_before(
    session_id: UUID, before: int, *, max_events: int = PAGE_EVENTS, max_bytes: int = PAGE_BYTES
) -> list[Envelope]:
    """The newest events below a sequence, oldest first."""
    return _within(_walk(session_id, before, backwards=True), max_events, max_bytes)[::-1]


def page_after(session_id: UUID, after: int, *, max_bytes: int = PAGE_BYTES) -> list[Envelope]:
    return _within(_walk(session_id, after, backwards=False), PAGE_EVENTS, max_bytes)


def _walk(session_id: UUID, cursor: int, *, backwards: bool) -> Iterator[Event]:
    events = Event.objects.filter(session_id=session_id).order_by("-sequence" if backwards else "sequence")
    while True:
        rest = events.filter(sequence__lt=cursor) if backwards else events.filter(sequence__gt=cursor)
        rows = list(rest[:_CHUNK])
        yield from rows
        if len(rows) < _CHUNK:
            return
        cursor = rows[-1].sequence


def _within(rows: Iterator[Event], max_events: int, max_bytes: int) -> list[Envelope]:
    """The first event is taken whatever its size, so that paging always moves on."""
    page: list[Envelope] = []
    for row in rows:
        item = envelope(row)
        max_bytes -= size(item.model_dump_json())
        if page and max_bytes < 0:
            break
        page.append(item)
        if len(page) == max_events:
            break
    return page
