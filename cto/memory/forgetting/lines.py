"""Knowing a forgotten line of the journal or the archive again, since an old copy of its file may be saved later."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.utils.crypto import salted_hmac

from adeproj.core.db.steps import batches, step
from adeproj.core.text import one_line
from cto import seats
from cto.memory.facts.document import without_bullet
from cto.memory.journal import REMOVED_FROM
from cto.models import ArchivedLine, JournalEntry, MirrorFile, Seat


def remember(seat: Seat, rows: Iterable[JournalEntry | ArchivedLine]) -> None:
    """Record each row for the files in which it stands or once stood. The caller holds the seat's lock."""
    digests = defaultdict(set)
    for row in rows:
        if isinstance(row, JournalEntry):
            digests[seats.daily_file(row.day)].add(_digest(seat, row.line))
            continue
        digests[seats.ARCHIVE_FILE].add(_digest(seat, row.text))
        if removed := REMOVED_FROM.fullmatch(row.reason):
            digests[f"daily/{removed[1]}.md"].add(_digest(seat, row.text))
    for name, new in digests.items():
        file = MirrorFile.objects.get_or_create(seat=seat, name=name)[0]
        file.forgotten = sorted({*file.forgotten, *new})
        file.save(update_fields=("forgotten",))


def without_forgotten(seat: Seat, name: str, lines: list[str]) -> list[str]:
    files = MirrorFile.objects.filter(seat=seat, name=name)
    digests = set(files.values_list("forgotten", flat=True).first() or ())
    return [line for line in lines if _digest(seat, line) not in digests] if digests else lines


def _digest(seat: Seat, line: str) -> str:
    """Hash a line with the server's key, since a plain hash would let its words be guessed."""
    return salted_hmac(f"line:{seat.pk}", without_bullet(one_line(line)), algorithm="sha256").hexdigest()[:16]


def remember_in_steps(seat: Seat, lines: Sequence[JournalEntry | ArchivedLine]) -> None:
    for batch in batches(lines):
        with step():
            remember(seats.lock_seat(seat.pk), batch)
