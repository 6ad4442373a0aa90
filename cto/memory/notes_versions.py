"""Which passages each imported notes file holds now. Those that it lost are kept out of sight, for an undo."""

import hashlib

from django.db.models import QuerySet

from cto.memory import indexing
from cto.models import ImportedMessage, NotesVersion, Seat

CHUNK = 5000  # SQLite limits a query's parameters


def next_version(seat: Seat, file: str, passage_ids: list[str]) -> NotesVersion | None:
    """Not yet saved. None if the file held just these passages before."""
    key = hashlib.sha256(file.encode()).hexdigest()
    latest = NotesVersion.objects.filter(seat=seat, file_digest=key).last()
    if set(passage_ids) == set(latest.passage_ids if latest else ()):
        return None
    return NotesVersion(seat=seat, file_digest=key, passage_ids=sorted(set(passage_ids)))


def adopt(seat: Seat, version: NotesVersion, revision: int) -> None:
    version.imported_in = revision
    version.save()
    version.returned, version.dropped = _settle(seat)
    version.save(update_fields=("returned", "dropped"))


def withdraw(seat: Seat, revision: int) -> None:
    """Before the import's rows are deleted. A passage that another version holds passes to that one."""
    if NotesVersion.objects.filter(seat=seat, imported_in=revision).delete()[0]:
        for version in NotesVersion.objects.filter(seat=seat):
            for rows in _rows(seat, version.passage_ids):
                rows.filter(imported_in=revision).update(imported_in=version.imported_in)
        _settle(seat)


def _settle(seat: Seat) -> tuple[int, int]:
    """How many passages came back, and how many went. Files may share one, which stays while any of them has it."""
    versions = list(NotesVersion.objects.filter(seat=seat))
    latest = {version.file_digest: version for version in versions}
    lost = {key for version in versions for key in version.passage_ids}
    lost -= {key for version in latest.values() for key in version.passage_ids}
    hidden = set(ImportedMessage.objects.filter(seat=seat, dropped=True).values_list("source_id", flat=True))
    returned, dropped = _mark(seat, hidden - lost, dropped=False), _mark(seat, lost - hidden, dropped=True)
    indexing.put(seat, returned)
    indexing.remove(seat, dropped)
    return len(returned), len(dropped)


def _mark(seat: Seat, ids: set[str], *, dropped: bool) -> list[ImportedMessage]:
    marked: list[ImportedMessage] = []
    for rows in _rows(seat, list(ids)):
        rows.update(dropped=dropped)
        marked += rows
    return sorted(marked, key=lambda row: row.pk)


def _rows(seat: Seat, ids: list[str]) -> list[QuerySet[ImportedMessage]]:
    rows = ImportedMessage.objects.filter(seat=seat)
    return [rows.filter(source_id__in=ids[start : start + CHUNK]) for start in range(0, len(ids), CHUNK)]
