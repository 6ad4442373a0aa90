"""Building a project's index from the database."""

from collections.abc import Iterator
from uuid import UUID

from adeproj.search import rebuilding
from adeproj.search.index import Document
from cto import seats
from cto.memory import sources
from cto.memory.search import indexing


def ensure_index(project_id: UUID) -> None:
    """For a new project, and after an upgrade that changed the index's format."""
    rebuilding.ensure(indexing.scope_of(project_id))


def build_if_stale(project_id: str) -> None:
    reindex(UUID(project_id), if_stale=True)


def reindex(project_id: UUID, *, if_stale: bool = False) -> int:
    """Build the index anew, and return how many passages it has. Searches and writes go on meanwhile."""
    scope = indexing.scope_of(project_id)
    return rebuilding.rebuild(scope, _parts(project_id), if_stale=if_stale, lock=lambda: seats.lock_seat(project_id))


def _parts(project_id: UUID) -> Iterator[list[Document]]:
    seat = seats.seat_of(project_id)
    for source in sources.all_sources():
        yield from source.documents(seat)
