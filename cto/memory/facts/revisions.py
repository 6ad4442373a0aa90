"""The history of memory, and undoing a part of it."""

import re
from collections import Counter
from contextlib import ExitStack
from dataclasses import astuple
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Q

from adeproj.chat.transcript.events import Place
from adeproj.chat.turns import searchable
from adeproj.core.db import locks
from adeproj.core.errors import Conflict, NotFound
from adeproj.core.text import shorten
from adeproj.core.wire import Timestamp, Wire
from cto import seats
from cto.memory.compaction.thread_state import ThreadState, save_thread_state
from cto.memory.decisions import notes
from cto.memory.facts.change import Change, LongChange
from cto.memory.facts.merge import merge_text, without
from cto.memory.transfer import imports
from cto.models import Fact, ImportedMessage, NotedDecision, NotesVersion, Revision, Seat

MOST_EDITS = 50
Action = Literal[
    "added",
    "changed",
    "repeated",
    "removed",
    "replaced",
    "notes",
    "threadState",
    "pin",
    "unpin",
    "import",
    "unimport",
    "forget",
]
_STANDING = ("", Fact.OVERFLOW)
_FINAL = (Revision.Kind.FORGET, Revision.Kind.UNIMPORT)


class Run(Wire):
    change: Literal["same", "removed", "added"]
    text: str


class Edit(Wire):
    action: Action
    fact_id: int | None
    diff: list[Run]


class Passages(Wire):
    added: int
    dropped: int


class Entry(Wire):
    revision: int
    at: Timestamp
    via: str
    author: str | None
    place: Place | None
    edits: list[Edit]
    more_edits: int
    imported_messages: int
    passages: Passages | None
    """Of an imported notes file."""
    undoes: int | None
    undone_by: int | None
    can_undo: bool


class History(Wire):
    entries: list[Entry]
    """Newest first."""
    more: bool


def history(seat: Seat, *, limit: int, before: int | None, fact_id: int | None) -> History:
    everything = Revision.objects.filter(seat=seat)
    which: dict[str, int | None] = {"fact": fact_id} if fact_id else {"part_of": None}
    rows = everything.filter(number__lt=before or seat.memory_revision + 1, **which)
    numbers = list(rows.order_by("-number").values_list("number", flat=True).distinct()[: limit + 1])
    shown = list(rows.filter(number__in=numbers[:limit]).select_related("author").order_by("-number", "id"))
    places = searchable.places_of(row.turn_id for row in shown if row.turn_id)
    undone = dict(everything.filter(undoes__in=numbers).values_list("undoes", "number"))
    imported = ImportedMessage.objects.filter(seat=seat, imported_in__in=numbers).order_by()
    counts = dict(imported.values_list("imported_in").annotate(Count("pk")))
    passages = {
        each.imported_in: Passages(added=counts.pop(each.imported_in, 0) + each.returned, dropped=each.dropped)
        for each in NotesVersion.objects.filter(seat=seat, imported_in__in=numbers).defer("passage_ids")
    }
    sizes = Counter(dict(everything.filter(number__in=numbers).order_by().values_list("number").annotate(Count("pk"))))
    sizes.update(dict(everything.filter(part_of__in=numbers).order_by().values_list("part_of").annotate(Count("pk"))))
    final = set(everything.filter(part_of__in=numbers, kind__in=_FINAL).values_list("part_of", flat=True))
    entries = []
    for number, group in groupby(shown, key=lambda row: row.number):
        first = (edits := list(group))[0]
        entries.append(
            Entry(
                revision=number,
                at=first.created_at,
                via=first.via,
                author=first.author.username if first.author else None,
                place=places.get((searchable.MESSAGE, first.turn_id)) if first.turn_id else None,
                edits=[
                    Edit(action=action_of(row), fact_id=row.fact_id, diff=diff(row.before, row.after))
                    for row in _worth_showing(edits[:MOST_EDITS])
                ],
                more_edits=sizes[number] - len(edits[:MOST_EDITS]),
                imported_messages=counts.get(number, 0),
                passages=passages.get(number),
                undoes=first.undoes,
                undone_by=undone.get(number),
                can_undo=number not in undone and number not in final and _can_undo(edits),
            )
        )
    return History(entries=entries, more=len(numbers) > limit)


def _worth_showing(rows: list[Revision]) -> list[Revision]:
    """A replacement's diff says all that the removal of one fact and the saving of the other would."""
    told = {text for row in rows if row.kind == Revision.Kind.REPLACED for text in (row.before, row.after, "")}
    return [row for row in rows if not (row.kind == Revision.Kind.TEXT and {row.before, row.after} <= told)]


def action_of(row: Revision) -> Action:
    if row.kind != Revision.Kind.TEXT:
        return row.kind  # type: ignore[return-value]
    if row.fact_id is None:
        return "notes"
    if row.before and row.after:
        return "repeated" if row.before == row.after else "changed"
    return "added" if row.after else "removed"


def undo(project_id: UUID, number: int, source: seats.Source) -> int:
    """Take a change back, and return the revision that does so. A later change to the same fact must be undone first.

    One that was made in steps is undone in steps, the last first. So an undo that was cut off can be asked for again.
    """
    everything = Revision.objects.filter(seat=project_id)
    if (named := everything.filter(number=number).first()) is None:
        raise NotFound(f"Memory has no revision {number}.")
    first = named.part_of or number
    is_long = everything.filter(Q(part_of=first) | Q(number=first, kind=Revision.Kind.IMPORT)).exists()
    whole = LongChange(project_id, source)
    with ExitStack() as held:
        if is_long:
            held.enter_context(locks.exclusive(seats.long_change_lock(project_id)))
            held.enter_context(whole.in_bulk())
        else:
            held.enter_context(transaction.atomic())
            seats.lock_seat(project_id)
        if everything.filter(undoes=first).exists():
            raise Conflict("This change has been undone already.")
        undone = everything.filter(undoes__isnull=False).values("undoes")
        left = everything.filter(Q(number=first) | Q(part_of=first)).exclude(number__in=undone)
        rows = list(left.select_related("fact").order_by("-id"))
        if _can_undo(rows):
            if is_long:
                _check_facts_unchanged(rows)
            _reverse_all(whole, rows)
    if whole.first is None:
        raise Conflict("There is nothing of this change to undo.")
    return whole.first


def _reverse_all(whole: LongChange, rows: list[Revision]) -> None:
    for row in rows:
        if row.kind == Revision.Kind.IMPORT:
            notes.delete(whole.project_id, NotedDecision.objects.filter(seat=row.seat_id, imported_in=row.number))
            imports.withdraw(seats.seat_of(whole.project_id), row.number)
    for number, part in groupby(rows, key=lambda row: row.number):
        with whole.step(undoes=number) as change:
            for row in part:
                _reverse(change, row)


def _check_facts_unchanged(rows: list[Revision]) -> None:
    """Refuse before the first step whatever a later step would refuse."""
    latest = {row.fact_id: row for row in reversed(rows) if row.kind == Revision.Kind.TEXT}
    for row in latest.values():
        action = action_of(row)
        if row.fact and (action == "changed" or (action == "added" and row.fact.archived_because in _STANDING)):
            _unchanged_since(row, row.fact)


def _can_undo(rows: list[Revision]) -> bool:
    return not any(row.kind in _FINAL for row in rows) and any(action_of(row) != "repeated" for row in rows)


def _reverse(change: Change, row: Revision) -> None:
    fact = Fact.objects.filter(pk=row.fact_id or 0).first()
    match action_of(row), fact:
        case "import", _:
            change.record(None, row.after, "", Revision.Kind.UNIMPORT)
        case "notes", _:
            change.set_notes(merge_text(row.after, change.seat.notes, row.before))
        case "threadState", _:
            imported, now = ThreadState.parse(row.after), ThreadState.parse(change.seat.thread_state)
            left = ThreadState(*map(without, astuple(now), astuple(imported)))
            save_thread_state(change.seat, left.render(), "an import was undone")
        case "pin" | "unpin", Fact():
            change.pin(fact, pinned=row.kind == Revision.Kind.UNPIN)
        case "removed", Fact() if fact.archived_because:
            change.restore(fact, in_place=fact.archived_because != Fact.OVERFLOW or bool(row.before))
        case "added", Fact() if fact.archived_because in ("", Fact.OVERFLOW):
            change.remove([_unchanged_since(row, fact)], Fact.REMOVED)
        case "changed", Fact():
            change.reword(_unchanged_since(row, fact), row.before)
            earlier = fact.revisions.filter(kind=Revision.Kind.TEXT, after=row.before, undoes=None, pk__lt=row.pk)
            if origin := earlier.exclude(before=row.before).values("via", "author", "turn", "created_at").last():
                Fact.objects.filter(pk=fact.pk).update(**origin)


def _unchanged_since(row: Revision, fact: Fact) -> Fact:
    if fact.text != row.after or fact.archived_because not in ("", Fact.OVERFLOW):
        raise Conflict(f"{shorten(row.after, 60)!r} has been changed since. Undo that change first.")
    return fact


MOST_WORDS = 600


def diff(before: str, after: str) -> list[Run]:
    """By words, or by lines for a long text, where words would take too long."""
    old, new = (re.findall(r"\s+|\w+|.", text) for text in (before, after))
    if len(old) + len(new) > MOST_WORDS * 4:
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    runs = []
    for kind, start, end, new_start, new_end in SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes():
        runs.append(Run(change="same" if kind == "equal" else "removed", text="".join(old[start:end])))
        runs.append(Run(change="added", text="" if kind == "equal" else "".join(new[new_start:new_end])))
    return [run for run in runs if run.text]
