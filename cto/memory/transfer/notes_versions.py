"""Which passages each imported notes file holds now. Those that it lost are kept out of sight, for an undo."""

import hashlib

from django.db.models import QuerySet
from django.db.models.functions import Length

from adeproj.core.db.steps import batches, step
from cto import seats
from cto.memory.search import indexing
from cto.models import ImportedMessage, NotesVersion, Seat


def next_version(seat: Seat, file: str, passage_ids: list[str]) -> NotesVersion | None:
    """Not yet saved. None if the file held just these passages before."""
    key = hashlib.sha256(file.encode()).hexdigest()
    latest = NotesVersion.objects.filter(seat=seat, file_digest=key).last()
    if set(passage_ids) == set(latest.passage_ids if latest else ()):
        return None
    return NotesVersion(seat=seat, file_digest=key, passage_ids=sorted(set(passage_ids)))


def withdraw(seat: Seat, revision: int) -> None:
    """Before the import's rows are deleted. A passage that another version holds passes to that one."""
    versions = NotesVersion.objects.filter(seat=seat)
    if versions.filter(imported_in=revision).exists():
        for version in versions.exclude(imported_in=revision):
            for rows in _rows(seat, version.passage_ids):
                rows.filter(imported_in=revision).update(imported_in=version.imported_in)
        settle(seat, without=revision)
        versions.filter(imported_in=revision).delete()


def settle(seat: Seat, *, without: int = 0) -> tuple[int, int]:
    """Hide the passages that no file has any more, and show the others. Return how many came back, and how many went.

    Files may share a passage, which stays while any of them has it.
    """
    versions = list(NotesVersion.objects.filter(seat=seat).exclude(imported_in=without))
    latest = {version.file_digest: version for version in versions}
    lost = {key for version in versions for key in version.passage_ids}
    lost -= {key for version in latest.values() for key in version.passage_ids}
    hidden = set(ImportedMessage.objects.filter(seat=seat, dropped=True).values_list("source_id", flat=True))
    return _mark(seat, hidden - lost, dropped=False), _mark(seat, lost - hidden, dropped=True)


def _mark(seat: Seat, ids: set[str], *, dropped: bool) -> int:
    sizes = sorted(pair for rows in _rows(seat, list(ids)) for pair in rows.values_list("pk", Length("text")))
    for batch in batches(sizes, lambda pair: pair[1]):
        with step():
            seats.lock_seat(seat.pk)
            rows = ImportedMessage.objects.filter(pk__in=[key for key, _ in batch])
            rows.update(dropped=dropped)
            (indexing.remove if dropped else indexing.put)(seat, list(rows))
    return len(sizes)


def _rows(seat: Seat, ids: list[str]) -> list[QuerySet[ImportedMessage]]:
    return [ImportedMessage.objects.filter(seat=seat, source_id__in=batch) for batch in batches(ids)]
