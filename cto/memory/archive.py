import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby

from django.db.models import F
from django.utils import timezone

from adeproj.core.db.steps import read_in_parts, step
from adeproj.core.masking.patterns import mask
from adeproj.core.text import one_line
from adeproj.core.wire import iso
from cto import seats
from cto.memory.facts.document import without_bullet
from cto.memory.search import indexing
from cto.models import ArchivedLine, Fact, Seat

_HEADING = re.compile(r"\s*<!--\s*(.{0,64}?)\s*(\S*)\s*-->\s*")


def archive_lines(seat: Seat, lines: Iterable[str], reason: str, source: seats.Source) -> None:
    archive_wordings(seat, [(line, None) for line in lines if line.strip()], reason, source)


def archive_wordings(seat: Seat, wordings: list[tuple[str, Fact | None]], reason: str, source: seats.Source) -> None:
    """Each with the fact that it stood for. The caller holds the seat's lock."""
    fields = source.fields() | {"reason": reason, "created_at": timezone.now(), "imported_in": source.imported_in}
    rows = [ArchivedLine(seat=seat, text=mask(text), fact=fact, **fields) for text, fact in wordings]
    _append(seat, rows)


def archive_dated(seat: Seat, lines: Iterable[tuple[str, str, datetime | None]], source: seats.Source) -> None:
    """Archive lines from elsewhere, each with its own reason and time. The caller holds the seat's lock."""
    now = timezone.now()
    fields = source.fields() | {"imported_in": source.imported_in}
    rows = [
        ArchivedLine(seat=seat, text=mask(text), reason=reason, created_at=at or now, **fields)
        for text, reason, at in lines
        if text.strip()
    ]
    _append(seat, rows)


def _append(seat: Seat, rows: list[ArchivedLine]) -> None:
    if rows:
        _number(rows, after=ArchivedLine.objects.filter(seat=seat).last())
        indexing.put(seat, ArchivedLine.objects.bulk_create(rows))
        seats.mark_changed(seat, seats.ARCHIVE_FILE)


def close_gaps(seat: Seat) -> None:
    """Number the lines again after some were deleted, in steps."""
    lines = ArchivedLine.objects.filter(seat=seat).only("reason", "created_at", "line_number")
    previous = None
    for part in read_in_parts(lines, lambda row: 0):
        before = [row.line_number for row in part]
        _number(part, after=previous)
        previous = part[-1]
        moved = defaultdict(list)
        for row, number in zip(part, before, strict=True):
            moved[row.line_number - number].append(row.pk)
        if moved.keys() - {0}:
            with step():
                for distance, keys in moved.items():
                    lines.filter(pk__in=keys).update(line_number=F("line_number") + distance)


def render_archive(seat: Seat) -> str:
    rows = ArchivedLine.objects.filter(seat=seat).values_list("reason", "created_at", "text")
    return "\n".join(
        f"<!-- {reason} {iso(moment)} -->\n" + "".join(f"- {text}\n" for _, _, text in batch)
        for (reason, moment), batch in groupby(rows.iterator(), key=lambda row: row[:2])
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
