import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby

from django.utils import timezone

from adeproj.core.masking import mask
from adeproj.core.text import one_line
from adeproj.core.wire import iso
from cto import seats
from cto.memory import indexing
from cto.memory.document import without_bullet
from cto.models import ArchivedLine, Fact, Seat

_HEADING = re.compile(r"\s*<!--\s*(.{0,64}?)\s*(\S*)\s*-->\s*")


def archive_lines(
    seat: Seat, lines: Iterable[str], reason: str, source: seats.Source, *, at: datetime | None = None
) -> None:
    archive_wordings(seat, [(line, None) for line in lines if line.strip()], reason, source, at=at)


def archive_wordings(
    seat: Seat,
    wordings: list[tuple[str, Fact | None]],
    reason: str,
    source: seats.Source,
    *,
    at: datetime | None = None,
) -> None:
    """Each with the fact that it stood for. The caller holds the seat's lock."""
    fields = source.fields() | {"reason": reason, "created_at": at or timezone.now(), "imported_in": source.imported_in}
    rows = [ArchivedLine(seat=seat, text=mask(text), fact=fact, **fields) for text, fact in wordings]
    if rows:
        _number(rows, after=ArchivedLine.objects.filter(seat=seat).last())
        indexing.put(seat, ArchivedLine.objects.bulk_create(rows))
        seats.mark_changed(seat, seats.ARCHIVE_FILE)


def close_gaps(seat: Seat) -> None:
    """After lines were deleted."""
    rows = list(ArchivedLine.objects.filter(seat=seat).only("reason", "created_at"))
    _number(rows, after=None)
    ArchivedLine.objects.bulk_update(rows, ("line_number",), batch_size=500)
    seats.mark_changed(seat, seats.ARCHIVE_FILE)


def render_archive(seat: Seat) -> str:
    return "\n".join(
        f"<!-- {reason} {iso(moment)} -->\n" + "".join(f"- {row.text}\n" for row in batch)
        for (reason, moment), batch in groupby(ArchivedLine.objects.filter(seat=seat), key=_batch_of)
    )


def parse_archive(text: str) -> Iterator[tuple[str, str, datetime | None]]:
    """Each line, with the reason and the time of its batch."""
    reason, moment = "", None
    for line in text.split("\n"):
        if heading := _HEADING.fullmatch(line):
            reason, moment = heading[1], None
            with suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(heading[2]).astimezone(UTC)
        elif not line.startswith("# ") and (entry := one_line(without_bullet(line))):
            yield entry, reason, moment


def _batch_of(row: ArchivedLine) -> tuple[str, datetime]:
    return row.reason, row.created_at


def _number(rows: list[ArchivedLine], *, after: ArchivedLine | None) -> None:
    """A batch begins with a blank line and a heading."""
    for row in rows:
        row.line_number = after.line_number + (1 if _batch_of(after) == _batch_of(row) else 3) if after else 2
        after = row
