"""The repository's commit messages, docs and decision records."""

from collections.abc import Iterator

from adeproj.core.db.steps import batches, step
from adeproj.core.wire import Args
from adeproj.search.index import Document
from cto import seats
from cto.memory.forgetting.copies import OF_SEAT, Copy
from cto.memory.forgetting.target import Forgetting
from cto.memory.search import indexing
from cto.memory.sources.base import Kind, MemorySource, Sourced
from cto.models import RepositoryText, Seat

COLUMNS = ("text", "author", "path")
SHORT_HASH = 10


class Repository(MemorySource):
    kinds = (
        Kind(name=indexing.COMMIT, called="a commit message", weight=0.8),
        Kind(name=indexing.DOCUMENT, called="a document in the repository", weight=0.8),
    )

    def documents(self, seat: Seat) -> Iterator[list[Document]]:
        return indexing.documents_of(seat, RepositoryText.objects.filter(seat=seat))

    def trace(self, seat: Seat, found: list[Sourced]) -> None:
        rows = RepositoryText.objects.filter(seat=seat, key__in=[each.passage.key for each in found]).order_by()
        paths = dict(rows.values_list("key", "path"))
        for each in found:
            each.file = "repository"
            each.title = paths.get(each.passage.key) or each.passage.key[:SHORT_HASH]

    def erase(self, job: Forgetting) -> None:
        """The rows stay, so that reading the repository again does not bring the words back."""
        said, rows = job.target.said, RepositoryText.objects.filter(seat=job.seat)
        holding = [key for key, *words in rows.values_list("pk", *COLUMNS).iterator() if said.finds(words)]
        for keys in batches(holding, rows=50):
            with step():
                seats.lock_seat(job.seat.pk)
                for row in (batch := list(rows.filter(pk__in=keys))):
                    row.text, author, row.path = said.scrubbed([row.text, row.author, row.path])
                    row.author = author[:200]
                    row.save(update_fields=COLUMNS)
                indexing.put(job.seat, batch)

    def erase_in_copy(self, copy: Copy, job: Forgetting) -> None:
        copy.scrub(RepositoryText, OF_SEAT, COLUMNS, job.target.said)

    def export(self, seat: Seat) -> Iterator[Args]:
        """Yield nothing, since a project reads these from its own repository."""
        return iter(())
