"""Finding the lines of memory that hold every word of a query."""

from collections.abc import Iterator
from datetime import date
from itertools import islice

from adeproj.core.text import shorten
from adeproj.core.wire import Wire
from cto import seats
from cto.memory import journal
from cto.memory.archive import render_archive
from cto.memory.document import without_bullet
from cto.memory.facts import document_of
from cto.memory.thread_state import render_thread_state
from cto.models import JournalEntry, Seat

SNIPPET_CHARACTERS = 240


class Row(Wire):
    file: str
    date: date | None
    line: int
    snippet: str
    text: str
    source_id: str | None = None
    """Set for imported history."""


class Found(Wire):
    query: str
    rows: list[Row]
    """From the facts, the thread state, the journal and then the archive, and newest first within each."""
    more: bool
    """The limit left some out."""


def search_memory(seat: Seat, query: str, limit: int) -> Found:
    words = query.casefold().split()
    rows = (
        Row(file=file, date=day, line=number, snippet=shorten(line, SNIPPET_CHARACTERS), text=without_bullet(line))
        for file, day, text in _documents(seat)
        for number, line in reversed(list(enumerate(text.splitlines(), 1)))
        if words and not line.startswith(("# CTO ", "<!--")) and all(word in line.casefold() for word in words)
    )
    return Found(query=query, rows=list(islice(rows, limit)), more=next(rows, None) is not None)


def _documents(seat: Seat) -> Iterator[tuple[str, date | None, str]]:
    yield seats.MEMORY_FILE, None, document_of(seat).render()
    yield seats.THREAD_STATE_FILE, None, render_thread_state(seat)
    for day in JournalEntry.objects.filter(seat=seat).order_by("-day").values_list("day", flat=True).distinct():
        yield "daily", day, journal.render_day(seat, day)
    yield seats.ARCHIVE_FILE, None, render_archive(seat)
