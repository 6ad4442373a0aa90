"""The session log: one entry per flush, each holding the hash of the one before."""

import hashlib
import json
import uuid
from collections.abc import Callable
from typing import Any

from django.utils import timezone

from adeproj.core.db.steps import batches, step
from adeproj.core.masking.patterns import mask
from adeproj.core.wire import Json, iso
from adeproj.search.text.erasing import Eraser
from cto import seats
from cto.models import Seat, SessionLogEntry

GENESIS = "genesis"
_NOT_PROSE = ("id", "sessionId", "startedAt", "endedAt", "createdAt", "prevHash", "replacedHead", "provider", "modelId")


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
    _append(seat, [entry])


def _append(seat: Seat, entries: list[Json]) -> None:
    latest = recent_entries(seat, 1)
    previous = entry_hash(latest[0]) if latest else GENESIS
    rows = []
    for entry in entries:
        rows.append(SessionLogEntry(seat=seat, entry=entry | {"summary": mask(entry["summary"]), "prevHash": previous}))
        previous = entry_hash(rows[-1].entry)
    SessionLogEntry.objects.bulk_create(rows)
    seats.mark_changed(seat, seats.SESSION_LOG_FILE, seats.CURRENT_FILE)


def checked_entry(entry: Any) -> Json:
    match entry:
        case {"sessionId": str(), "createdAt": str(), "summary": str()}:
            return dict(entry)
    raise ValueError("an entry needs a sessionId, a createdAt and a summary")


def append_unknown(seat: Seat, entries: list[Json]) -> int:
    """How many were new."""
    if new := unknown_among(seat, entries):
        _append(seat, new)
    return len(new)


def unknown_among(seat: Seat, entries: list[Json]) -> list[Json]:
    known = {(entry["sessionId"], entry["createdAt"]) for entry in all_entries(seat)} if entries else set()
    return [entry for entry in entries if (entry["sessionId"], entry["createdAt"]) not in known]


def scrubbed_entry(entry: Json, words: Eraser) -> Json:
    """An imported entry may have any fields."""
    scrubbed: Json = words.scrubbed(entry, sparing=_NOT_PROSE)
    return scrubbed


def chained_again(entries: list[Json], rewrite: Callable[[Json], Json]) -> list[Json]:
    """Return the entries rewritten, each with the hash of the one before."""
    chained: list[Json] = []
    for entry in entries:
        chained.append(rewrite(entry) | {"prevHash": entry_hash(chained[-1]) if chained else GENESIS})
    return chained


def rewrite_entries(seat: Seat, rewrite: Callable[[Json], Json], why: str) -> None:
    """Make the chain again, in steps. A last entry says so, and names the head that it replaced."""
    rows = list(SessionLogEntry.objects.filter(seat=seat))
    entries = chained_again([row.entry for row in rows], rewrite)
    changed = [(row.pk, entry) for row, entry in zip(rows, entries, strict=True) if entry != row.entry]
    for batch in batches(changed):
        with step():
            for key, entry in batch:
                SessionLogEntry.objects.filter(pk=key).update(entry=entry)
    if changed:
        times = dict.fromkeys(("startedAt", "endedAt", "createdAt"), iso(timezone.now()))
        summary = f"The log was chained again, because {why}."
        note = {"id": str(uuid.uuid4()), "summary": summary, "replacedHead": entry_hash(rows[-1].entry)}
        with step():
            append_entry(seats.lock_seat(seat.pk), entries[-1] | times | note)
