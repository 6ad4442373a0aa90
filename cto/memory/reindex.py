"""Building a project's index from the database."""

from collections.abc import Iterator
from uuid import UUID

from adeproj.chat import searchable
from adeproj.core.steps import read_in_parts
from adeproj.search import index, rebuilding
from adeproj.search.index import Document
from cto import seats
from cto.memory import indexing
from cto.memory.change import active_facts
from cto.memory.thread_state import ThreadState
from cto.models import ArchivedLine, ImportedMessage, JournalEntry


def ensure_index(project_id: UUID) -> None:
    """For a new project, and after an upgrade that changed the index's format."""
    if not index.is_current(indexing.scope_of(project_id)):
        reindex(project_id, if_stale=True)


def reindex(project_id: UUID, *, if_stale: bool = False) -> int:
    """Build the index anew, and return how many passages it has. Searches and writes go on meanwhile."""
    scope = indexing.scope_of(project_id)
    return rebuilding.rebuild(scope, _parts(project_id), if_stale=if_stale, lock=lambda: seats.lock_seat(project_id))


def _parts(project_id: UUID) -> Iterator[list[Document]]:
    seat = seats.seat_of(project_id)
    for rows in (
        ImportedMessage.objects.filter(seat=seat, dropped=False),
        ArchivedLine.objects.filter(seat=seat).select_related("author", "fact"),
        JournalEntry.objects.filter(seat=seat).select_related("author"),
        active_facts(seat).select_related("author"),
    ):
        for part in read_in_parts(rows, lambda row: len(indexing.document_of(seat, row).text)):
            yield [indexing.document_of(seat, row) for row in part]
    seat = seats.seat_of(project_id)
    state = ThreadState.parse(seat.thread_state).searched_lines()
    yield [
        *indexing.lines_as(indexing.NOTE, seat.notes.splitlines(), seat.memory_updated_at),
        *indexing.lines_as(indexing.THREAD_STATE, state, seat.thread_state_updated_at),
    ]
    if thread := seats.thread_of(seat.pk):
        yield from searchable.parts_of(thread)
