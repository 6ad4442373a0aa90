"""The session log: one entry per flush, each holding the hash of the one before."""

import hashlib
import json
import uuid
from collections.abc import Callable
from typing import Any

from django.utils import timezone

from adeproj.core.masking import mask
from adeproj.core.wire import Json, iso
from cto import seats
from cto.models import Seat, SessionLogEntry

GENESIS = "genesis"


def entry_hash(entry: Json) -> str:
    canonical = json.dumps(entry, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(canonical.encode()).hexdigest()


def first_break(entries: list[Json]) -> int | None:
    """The index of the first entry that does not follow from the one before."""
    expected = [GENESIS, *map(entry_hash, entries)]
    return next((index for index, entry in enumerate(entries) if entry.get("prevHash") != expected[index]), None)


def all_entries(seat: Seat) -> list[Json]:
    return list(SessionLogEntry.objects.filter(seat=seat).values_list("entry", flat=True))


def recent_entries(seat: Seat, limit: int) -> list[Json]:
    """Newest first."""
    return list(SessionLogEntry.objects.filter(seat=seat).order_by("-id").values_list("entry", flat=True)[:limit])


def append_entry(seat: Seat, entry: Json) -> None:
    """The caller holds the seat's lock."""
    previous = recent_entries(seat, 1)
    SessionLogEntry.objects.create(
        seat=seat,
        entry=entry | {"summary": mask(entry["summary"]), "prevHash": entry_hash(previous[0]) if previous else GENESIS},
    )
    seats.mark_changed(seat, seats.SESSION_LOG_FILE, seats.CURRENT_FILE)


def checked_entry(entry: Any) -> Json:
    match entry:
        case {"sessionId": str(), "createdAt": str(), "summary": str()}:
            return dict(entry)
    raise ValueError("an entry needs a sessionId, a createdAt and a summary")


def append_unknown(seat: Seat, entries: list[Json]) -> int:
    """How many were new."""
    known = {(entry["sessionId"], entry["createdAt"]) for entry in all_entries(seat)} if entries else set()
    new = [entry for entry in entries if (entry["sessionId"], entry["createdAt"]) not in known]
    for entry in new:
        append_entry(seat, entry)
    return len(new)


def rewrite_summaries(seat: Seat, rewrite: Callable[[str], str], why: str) -> None:
    """The chain is made again, and a last entry says so and names the head that it replaced."""
    rows = list(SessionLogEntry.objects.filter(seat=seat))
    if all(rewrite(row.entry["summary"]) == row.entry["summary"] for row in rows):
        return
    old_head, previous = entry_hash(rows[-1].entry), GENESIS
    for row in rows:
        row.entry |= {"summary": rewrite(row.entry["summary"]), "prevHash": previous}
        previous = entry_hash(row.entry)
    SessionLogEntry.objects.bulk_update(rows, ("entry",), batch_size=200)
    times = dict.fromkeys(("startedAt", "endedAt", "createdAt"), iso(timezone.now()))
    note = {"id": str(uuid.uuid4()), "summary": f"The log was chained again, because {why}.", "replacedHead": old_head}
    append_entry(seat, rows[-1].entry | times | note)
