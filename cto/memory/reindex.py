"""Building a project's index from the database."""

from collections.abc import Iterator
from uuid import UUID

from django.db import transaction

from adeproj.chat import searchable
from adeproj.search import index
from adeproj.search.index import Document
from cto import seats
from cto.memory import indexing
from cto.memory.change import active_facts
from cto.memory.thread_state import ThreadState
from cto.models import ArchivedLine, ImportedMessage, JournalEntry, Seat


def ensure_index(project_id: UUID) -> None:
    """For a new project, and after an upgrade that changed the index's format."""
    if not index.is_current(indexing.scope_of(project_id)):
        with transaction.atomic():
            seats.lock_seat(project_id)
            if not index.is_current(indexing.scope_of(project_id)):  # another process may have been first
                reindex(project_id)


@transaction.atomic
def reindex(project_id: UUID) -> int:
    """How many passages the index has."""
    return index.rebuild(indexing.scope_of(project_id), _documents(seats.lock_seat(project_id)))


def _documents(seat: Seat) -> Iterator[Document]:
    for rows in (
        ImportedMessage.objects.filter(seat=seat, dropped=False),
        ArchivedLine.objects.filter(seat=seat).select_related("author", "fact"),
        JournalEntry.objects.filter(seat=seat).select_related("author"),
        active_facts(seat).select_related("author"),
    ):
        yield from (indexing.document_of(seat, row) for row in rows.iterator())
    yield from indexing.lines_as(indexing.NOTE, seat.notes.splitlines(), seat.memory_updated_at)
    state = ThreadState.parse(seat.thread_state).searched_lines()
    yield from indexing.lines_as(indexing.THREAD_STATE, state, seat.thread_state_updated_at)
    if thread := seats.thread_of(seat.pk):
        yield from searchable.documents_in(thread)
