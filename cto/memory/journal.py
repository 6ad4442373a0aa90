"""The daily journal: one line per turn, written with no model."""

import re
from datetime import date
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from adeproj.chat.models import Turn
from adeproj.chat.turns.history import answer_of
from adeproj.core.db.steps import batches, step
from adeproj.core.masking.patterns import mask
from adeproj.core.text import one_line, shorten
from cto import seats
from cto.memory.archive import archive_lines
from cto.memory.decisions import marks
from cto.memory.decisions.lines import Line, marked, stamp_of
from cto.memory.facts.merge import without
from cto.memory.search import indexing
from cto.models import JournalEntry, Seat

INTENT_CHARACTERS, OUTCOME_CHARACTERS = 160, 200
REMOVALS_AT_ONCE = 20
REMOVED_FROM = re.compile(r"removed from (\d{4}-\d\d-\d\d)")
"""The reason with which a line is archived."""


def today(seat: Seat) -> date:
    return seat.project.local(timezone.now()).date()


def entries_on(seat: Seat, day: date) -> QuerySet[JournalEntry]:
    return JournalEntry.objects.filter(seat=seat, day=day)


def render_day(seat: Seat, day: date) -> str:
    rows = entries_on(seat, day).values_list("line", "overruled_by")
    lines = "".join(f"{marked(line, now)}\n" for line, now in rows)
    return f"# {day.isoformat()}\n\n{lines}"


def intent_of(turn: Turn) -> str:
    """Masked while it is whole, since half a credential would no longer be known for one."""
    return mask(" / ".join(said.text for said in turn.with_steers()))


def outcome_of(turn: Turn) -> str:
    answer = answer_of(turn)
    said = next((message.text for message in reversed(answer) if message.text.strip()), "")
    tools = ", ".join(dict.fromkeys(use.tool for message in answer for use in message.tool_uses))
    outcome = mask(said) or (f"used {tools}" if tools else "no answer")
    return outcome if turn.status == Turn.Status.COMPLETED else f"({turn.status}) {outcome}"


@transaction.atomic
def record_turn(project_id: UUID, turn: Turn) -> None:
    seat = seats.lock_seat(project_id)
    moment = seat.project.local(turn.ended_at or timezone.now())
    intent, outcome = shorten(intent_of(turn), INTENT_CHARACTERS), shorten(outcome_of(turn), OUTCOME_CHARACTERS)
    line = f"{moment:%H:%M} — {intent} → {outcome}"
    add_lines(seat, moment.date(), [line], seats.Source(JournalEntry.Via.SERVER, turn.author, turn))


def apply_edit(project_id: UUID, day: date, base: list[str], edited: list[str], source: seats.Source) -> None:
    """Take an edit in, in steps. Made again after it was cut off, it does only what is left."""
    edited = list(filter(None, map(one_line, edited)))
    stored = list(entries_on(seats.seat_of(project_id), day).values_list("line", flat=True))
    removed = without(without(base, edited), without(base, stored))
    added = without(without(edited, base), without(stored, base))
    for lines in batches(removed, len, REMOVALS_AT_ONCE):
        with step():
            _remove_lines(seats.lock_seat(project_id), day, lines, source)
    for lines in batches(added, len):
        with step():
            add_lines(seats.lock_seat(project_id), day, lines, source)


def _remove_lines(seat: Seat, day: date, lines: list[str], source: seats.Source) -> None:
    for line in lines:
        if entry := entries_on(seat, day).filter(line=line).last():
            indexing.remove(seat, [entry])
            entry.delete()
            archive_lines(seat, [line], f"removed from {day.isoformat()}", source)
    seats.mark_changed(seat, seats.daily_file(day))


def add_lines(seat: Seat, day: date, lines: list[str], source: seats.Source) -> None:
    """The caller holds the seat's lock."""
    add_dated(seat, [(day, line) for line in lines], source)


def add_dated(seat: Seat, lines: list[tuple[date, str]], source: seats.Source) -> None:
    fields = source.fields() | {"imported_in": source.imported_in}
    rows = [JournalEntry(seat=seat, day=day, line=mask(line), **fields) for day, line in lines]
    turn = source.turn
    said = [Line(row.line, turn.created_at if turn else stamp_of(seat, row.line, row.day), row.turn_id) for row in rows]
    for row, now in zip(rows, marks.of_lines(seat, said), strict=True):
        row.overruled_by = now
    indexing.put(seat, JournalEntry.objects.bulk_create(rows))
    seats.mark_changed(seat, *{seats.daily_file(day) for day, _ in lines})
