"""The repository's commit messages, docs and decision records."""

import re
from collections import defaultdict
from collections.abc import Iterator

from adeproj.core.db.steps import batches, step
from adeproj.core.text import shorten
from adeproj.core.wire import Args
from adeproj.search.index import Document
from cto import seats
from cto.memory.forgetting.copies import OF_SEAT, Copy
from cto.memory.forgetting.target import Forgetting
from cto.memory.repository.documents import wording_of
from cto.memory.search import indexing
from cto.memory.sources.base import Kind, MemorySource, Sourced
from cto.models import RepositoryReading, RepositoryText, Seat

COLUMNS = ("text", "author", "path")
SHORT_HASH = 10
LONGEST_OUTCOME = 400
_OUTCOME = re.compile(r" > Decision(?: outcome)?: (.*)", re.IGNORECASE | re.DOTALL)


class Repository(MemorySource):
    kinds = (
        Kind(name=indexing.COMMIT, called="a commit message", weight=0.8),
        Kind(name=indexing.DOCUMENT, called="a document in the repository", weight=0.8),
    )

    def documents(self, seat: Seat) -> Iterator[list[Document]]:
        return indexing.documents_of(seat, RepositoryText.objects.filter(seat=seat))

    def trace(self, seat: Seat, found: list[Sourced]) -> None:
        rows = RepositoryText.objects.filter(seat=seat, key__in=[each.passage.key for each in found]).order_by()
        files = {key: (path, digest) for key, path, digest in rows.values_list("key", "path", "file_digest")}
        outcomes = _outcomes(seat, {digest for _, digest in files.values() if digest})
        for each in found:
            path, digest = files.get(each.passage.key, ("", ""))
            each.file = "repository"
            each.title = path or each.passage.key[:SHORT_HASH]
            # A record's context argues for what was rejected too, so its best passage comes with the outcome.
            if (outcome := outcomes.pop(digest, "")) and not _OUTCOME.search(each.passage.text):
                each.outcome = shorten(outcome, LONGEST_OUTCOME)

    def erase(self, job: Forgetting) -> None:
        """Blot the words out, and note each text that had them, since the repository still does."""
        said, rows = job.target.said, RepositoryText.objects.filter(seat=job.seat)
        holding = [key for key, *words in rows.values_list("pk", *COLUMNS).iterator() if said.finds(words)]
        for keys in batches(holding, rows=50):
            with step():
                seats.lock_seat(job.seat.pk)
                batch = list(rows.filter(pk__in=keys))
                reading = RepositoryReading.objects.get_or_create(seat=job.seat)[0]
                reading.forgotten = sorted({*reading.forgotten, *map(wording_of, batch)})
                reading.save(update_fields=("forgotten",))
                for row in batch:
                    row.text, author, row.path = said.scrubbed([row.text, row.author, row.path])
                    row.author = author[:200]
                    row.save(update_fields=COLUMNS)
                indexing.put(job.seat, batch)

    def erase_in_copy(self, copy: Copy, job: Forgetting) -> None:
        copy.scrub(RepositoryText, OF_SEAT, COLUMNS, job.target.said)

    def export(self, seat: Seat) -> Iterator[Args]:
        """Yield nothing, since a project reads these from its own repository."""
        return iter(())


def _outcomes(seat: Seat, file_digests: set[str]) -> dict[str, str]:
    """Return what stands under the heading "Decision" in each of these documents that has one."""
    rows = RepositoryText.objects.filter(seat=seat, file_digest__in=file_digests, text__icontains=" > Decision")
    outcomes: dict[str, str] = defaultdict(str)
    for digest, text in rows.values_list("file_digest", "text"):
        if outcome := _OUTCOME.search(text):
            outcomes[digest] += f" {outcome[1]}"
    return outcomes
