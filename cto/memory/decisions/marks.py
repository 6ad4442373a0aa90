"""Working out which lines and notes are overruled. The result is stored beside them, so reading it takes no query.

Whoever calls a function that writes holds the seat's lock.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from adeproj.core.db.steps import batches
from adeproj.core.wire import Json
from adeproj.search.text.terms import fold
from cto import seats
from cto.memory.decisions.lines import Line, key_of, stamp_of
from cto.memory.decisions.overrulings import Overruling, overrulings_of
from cto.models import JournalEntry, NotedDecision, Seat

MOST_NAMED = 3


def refresh(seat: Seat, changed: Collection[str] | None = None, *, new_notes: Collection[int] = ()) -> None:
    """Bring the marks up to date after these wordings were saved, replaced or removed, or after any change.

    Unmarked lines are compared only with the overrulings in which a changed wording has a part.
    """
    overrulings = overrulings_of(seat)
    affected = overrulings
    if changed is not None and seat.overruled_at:
        affected = [each for each in overrulings if any(text in changed for text in (each.old, *each.later))]
    cues = {cue for each in affected for change in each.differences for cue in change.cues}
    _mark_journal(seat, overrulings, cues)
    noted = NotedDecision.objects.filter(seat=seat)
    _mark_notes(seat, overrulings, _candidates(noted, "statement", cues) | set(new_notes))
    known = _with_marks(seat, overrulings)
    if known != seat.thread_state_lines:
        seat.thread_state_lines = known
        seats.mark_changed(seat, seats.THREAD_STATE_FILE)
    if overrulings:
        seat.overruled_at = max(filter(None, (seat.overruled_at, overrulings[-1].at)))
    seat.save(update_fields=("thread_state_lines", "overruled_at"))


def holding_now(line: Line, overrulings: list[Overruling]) -> str:
    """Return what holds now in place of what a line states, or nothing if it stands."""
    wordings = dict.fromkeys(each.now for each in overrulings if each.applies_to(line))
    return " / ".join(list(wordings)[-MOST_NAMED:])


def of_lines(seat: Seat, lines: list[Line]) -> list[str]:
    """Return what holds now in place of each line. Lines from after the last overruling take no query."""
    overrulings = overrulings_of(seat) if any(_may_be_overruled(seat, line) for line in lines) else []
    return [holding_now(line, overrulings) for line in lines]


def of_new_thread_state(seat: Seat, flushed: Iterable[Line]) -> Json:
    """Return `thread_state_lines` for the seat's new thread state. `flushed` has the lines that came from turns."""
    known = dict(seat.thread_state_lines)
    for line in flushed:
        assert line.at
        known[line.key] = {"at": line.at.isoformat(), "turn": str(line.turn_id)}
    lines = list(_thread_state_lines(seat, known))
    new = [line for line in lines if "now" not in known.get(line.key, {})]
    for line, now in zip(new, of_lines(seat, new), strict=True):
        known[line.key] = known.get(line.key, {}) | {"now": now}
    return {line.key: known[line.key] for line in lines}


def marked_lines(seat: Seat) -> list[Line]:
    """Return the lines of the journal and the thread state that have a mark."""
    known = seat.thread_state_lines
    in_journal = _journal_lines(seat, JournalEntry.objects.filter(seat=seat).exclude(overruled_by=""))
    in_state = [line for line in _thread_state_lines(seat, known) if known.get(line.key, {}).get("now")]
    return [*(line for _, line in in_journal), *in_state]


def _may_be_overruled(seat: Seat, line: Line) -> bool:
    return seat.overruled_at is not None and (line.at is None or line.at < seat.overruled_at)


def _thread_state_lines(seat: Seat, known: Json) -> Iterator[Line]:
    for text in seat.thread_state.split("\n"):
        about = known.get(key_of(text), {})
        if "turn" in about:
            yield Line(text, datetime.fromisoformat(about["at"]), UUID(about["turn"]))
        elif text and not text.startswith("#"):
            yield Line(text, stamp_of(seat, text))


def _with_marks(seat: Seat, overrulings: list[Overruling]) -> Json:
    known = seat.thread_state_lines
    return {
        line.key: known.get(line.key, {}) | {"now": holding_now(line, overrulings)}
        for line in _thread_state_lines(seat, known)
    }


def _journal_lines(seat: Seat, entries: QuerySet[JournalEntry]) -> Iterator[tuple[JournalEntry, Line]]:
    for entry in entries.select_related("turn").only("day", "line", "overruled_by", "turn__created_at"):
        at = entry.turn.created_at if entry.turn else stamp_of(seat, entry.line, entry.day)
        yield entry, Line(entry.line, at, entry.turn_id)


def _candidates(rows: QuerySet[JournalEntry] | QuerySet[NotedDecision], column: str, cues: set[str]) -> set[int]:
    """Return the keys of the rows that have a mark or hold a cue. Splitting every line into terms would be slow."""
    keys = set(rows.exclude(overruled_by="").values_list("pk", flat=True))
    for key, text in rows.values_list("pk", column).iterator() if cues else ():
        folded = fold(text)
        if any(cue in folded for cue in cues):
            keys.add(key)
    return keys


def _mark_journal(seat: Seat, overrulings: list[Overruling], cues: set[str]) -> None:
    entries = JournalEntry.objects.filter(seat=seat)
    files = set()
    for keys in batches(_candidates(entries, "line", cues)):
        changes = defaultdict(list)
        for entry, line in _journal_lines(seat, entries.filter(pk__in=keys)):
            if (now := holding_now(line, overrulings)) != entry.overruled_by:
                changes[now].append(entry.pk)
                files.add(seats.daily_file(entry.day))
        for now, changed in changes.items():
            entries.filter(pk__in=changed).update(overruled_by=now)
    if files:
        seats.mark_changed(seat, *files)


def _mark_notes(seat: Seat, overrulings: list[Overruling], candidates: set[int]) -> None:
    notes = NotedDecision.objects.filter(seat=seat)
    by_name = {each.note_id: each.now for each in overrulings if each.note_id}
    for keys in batches(candidates | by_name.keys()):
        for note in notes.filter(pk__in=keys):
            now = by_name.get(note.pk) or holding_now(Line(note.statement, note.said_at, note.turn_id), overrulings)
            if now != note.overruled_by:
                notes.filter(pk=note.pk).update(overruled_by=now)
