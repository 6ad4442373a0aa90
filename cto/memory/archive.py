from collections.abc import Iterable
from itertools import groupby

from django.utils import timezone

from adeproj.core.wire import iso
from cto import seats
from cto.models import ArchivedLine, Seat


def archive_lines(seat: Seat, lines: Iterable[str], reason: str, source: seats.Source) -> None:
    now = timezone.now()
    rows = [
        ArchivedLine(seat=seat, text=line, reason=reason, created_at=now, **source.fields()) for line in lines if line
    ]
    if rows:
        ArchivedLine.objects.bulk_create(rows)
        seats.mark_changed(seat, seats.ARCHIVE_FILE)


def render_archive(seat: Seat) -> str:
    rows = ArchivedLine.objects.filter(seat=seat)
    return "\n".join(
        f"<!-- {reason} {iso(moment)} -->\n" + "".join(f"- {row.text}\n" for row in batch)
        for (reason, moment), batch in groupby(rows, key=lambda row: (row.reason, row.created_at))
    )
