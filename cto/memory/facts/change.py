"""One revision of memory. Every change is recorded and indexed, and what is removed is archived."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from adeproj.core.db.steps import step
from adeproj.core.errors import Conflict, InvalidArgument
from adeproj.core.masking.patterns import mask
from adeproj.core.text import last_lines, one_line, shorten, size
from adeproj.search import index
from cto import seats
from cto.memory.archive import archive_lines, archive_wordings
from cto.memory.decisions import marks
from cto.memory.facts.merge import without
from cto.memory.search import indexing
from cto.models import ArchivedLine, Fact, Revision, Seat

LONGEST_FACT = 2000
FACTS_AT_ONCE, FEW_STEPS = 20, 2
LARGEST_MEMORY, LARGEST_PINNED = 64 * 1024, 4 * 1024


def active_facts(seat: Seat) -> QuerySet[Fact]:
    return Fact.objects.filter(seat=seat, archived_because="")


def checked(text: str) -> str:
    text = one_line(mask(text))
    if not text:
        raise InvalidArgument("The fact is empty.")
    if len(text) > LONGEST_FACT:
        raise InvalidArgument(
            f"The fact {shorten(text, 40)!r} has {len(text)} characters. Split it: the limit is {LONGEST_FACT}."
        )
    return text


def checked_notes(notes: str) -> str:
    notes = mask(notes)
    if size(notes) > LARGEST_MEMORY:
        raise InvalidArgument(f"The text outside `## Facts` is larger than {LARGEST_MEMORY // 1024} KiB.")
    return notes


def check_pinned(texts: list[str]) -> None:
    if sum(map(size, texts)) > LARGEST_PINNED:
        raise Conflict(f"Pinned facts may take {LARGEST_PINNED // 1024} KiB in all. Unpin another first.")


class Change:
    """It is made under the seat's lock."""

    def __init__(self, seat: Seat, source: seats.Source, undoes: int | None, part_of: int | None) -> None:
        self.seat, self.source, self.number, self.made = seat, source, seat.memory_revision + 1, False
        self.touched: set[int] = set()
        self.revisions: list[Revision] = []
        self.part_of = part_of
        self._undoes = undoes

    def add(self, text: str) -> Fact:
        text = checked(text)
        fact = active_facts(self.seat).filter(text=text).first()
        if fact is None:
            fact = Fact.objects.create(seat=self.seat, text=text, saved_in=self.number, **self.source.fields())
            self.record(fact, "", text)
        elif fact != active_facts(self.seat).last():  # said again, it overrules whatever was saved in between
            self._update(fact, saved_in=self.number)
            self.record(fact, text, text)
        return fact

    def reword(self, fact: Fact, text: str) -> None:
        """It keeps its place."""
        text = checked(text)
        self._check_absent(text, but=fact)
        if text != fact.text:
            self.record(fact, fact.text, text)
            archive_wordings(self.seat, [(fact.text, fact)], Fact.CORRECTED, self.source)
            self._update(fact, text=text, created_at=timezone.now(), credited_to="", **self.source.fields())

    def correct(self, old: Fact, text: str) -> Fact:
        """The correction is the newest fact, and keeps the pin. Memory may hold it already."""
        if old.archived_because not in ("", Fact.OVERFLOW):
            raise Conflict("This fact is archived. Restore it first, or save a new one.")
        if twin := active_facts(self.seat).filter(text=checked(text)).exclude(pk=old.pk).first():
            self.record(None, old.text, twin.text, Revision.Kind.REPLACED)
            self.remove([old], Fact.CORRECTED, in_favour_of=twin)
            self.pin(twin, pinned=old.pinned or twin.pinned)
            return self.add(text)
        if old.archived_because:
            self.restore(old)
        self.reword(old, text)
        self._update(old, saved_in=self.number if self.made else old.saved_in)
        return old

    def remove(self, facts: list[Fact], reason: str, *, in_favour_of: Fact | None = None) -> None:
        rows = [self._revision(fact, "" if fact.archived_because else fact.text, "") for fact in facts]
        Revision.objects.bulk_create(rows)
        Fact.objects.filter(pk__in=[fact.pk for fact in facts]).update(archived_because=reason)
        for fact in facts:
            fact.archived_because = reason
        archive_wordings(self.seat, [(fact.text, in_favour_of or fact) for fact in facts], reason, self.source)

    def restore(self, fact: Fact, *, in_place: bool = False) -> None:
        self._check_absent(fact.text, but=fact)
        self.record(fact, "", fact.text)
        self._update(fact, archived_because="", saved_in=fact.saved_in if in_place else self.number)

    def pin(self, fact: Fact, *, pinned: bool) -> None:
        if pinned and fact.archived_because:
            self.restore(fact)
        if pinned != fact.pinned:
            others = active_facts(self.seat).filter(pinned=True).values_list("text", flat=True)
            check_pinned([*others, fact.text] if pinned else [])
            self.record(fact, fact.text, fact.text, Revision.Kind.PIN if pinned else Revision.Kind.UNPIN)
            self._update(fact, pinned=pinned)

    def set_notes(self, notes: str) -> None:
        notes = checked_notes(notes)
        if notes != self.seat.notes:
            self.record(None, self.seat.notes, notes)
            removed = without(self.seat.notes.splitlines(), notes.splitlines())
            archive_lines(self.seat, removed, Fact.REMOVED, self.source)
            self.seat.notes = notes
            indexing.put_notes(self.seat)

    def record(self, fact: Fact | None, before: str, after: str, kind: Revision.Kind = Revision.Kind.TEXT) -> None:
        self._revision(fact, before, after, kind).save()

    def _revision(self, fact: Fact | None, before: str, after: str, kind: str = Revision.Kind.TEXT) -> Revision:
        self.made = True
        self.touched |= {fact.pk} if fact else set()
        what = {"fact": fact, "kind": kind, "before": before, "after": after, "undoes": self._undoes}
        row = Revision(seat=self.seat, number=self.number, part_of=self.part_of, **what, **self.source.fields())
        self.revisions.append(row)
        return row

    def _update(self, fact: Fact, **values: Any) -> None:
        for name, value in values.items():
            setattr(fact, name, value)
        fact.save(update_fields=values)

    def _check_absent(self, text: str, *, but: Fact) -> None:
        if active_facts(self.seat).filter(text=text).exclude(pk=but.pk).exists():
            raise Conflict(f"Memory already holds {shorten(text, 60)!r}.")


@contextmanager
def changing(
    project_id: UUID, source: seats.Source, *, undoes: int | None = None, part_of: int | None = None
) -> Iterator[Change]:
    with step():
        change = Change(seat := seats.lock_seat(project_id), source, undoes, part_of)
        yield change
        if change.made:
            _archive_overflow(change)
            _index(seat, change.touched)
            _mark_overruled(change)
            seat.memory_revision, seat.memory_updated_at = change.number, timezone.now()
            seat.save(update_fields=("notes", "memory_revision", "memory_updated_at"))
            seats.mark_changed(seat, seats.MEMORY_FILE)


class LongChange:
    """A change that is made in steps, each with its own revision. The history shows and undoes them as one."""

    def __init__(self, project_id: UUID, source: seats.Source, first: int | None = None) -> None:
        self.project_id = project_id
        self.source = source
        self.first = first
        """Its first revision, once it has changed something."""

    @contextmanager
    def step(self, *, undoes: int | None = None) -> Iterator[Change]:
        with changing(self.project_id, self.source, undoes=undoes, part_of=self.first) as change:
            yield change
        if change.made and self.first is None:
            self.first = change.number

    @contextmanager
    def in_bulk(self) -> Iterator[None]:
        """Leave the index's terms and the mirror's files until the last step is made."""
        with seats.mirroring_afterwards(), index.in_bulk(indexing.scope_of(self.project_id)):
            yield

    def run(self, steps: Sequence[Callable[[Change], object]]) -> None:
        with self.in_bulk() if len(steps) > FEW_STEPS else nullcontext():
            for make in steps:
                with self.step() as change:
                    make(change)


def _archive_overflow(change: Change) -> None:
    rows = sorted(active_facts(change.seat).values_list("pinned", "pk", "text"), key=lambda row: row[0])
    fitting = len(last_lines((f"- {text}" for _, _, text in rows), LARGEST_MEMORY))
    if keys := [key for _, key, _ in rows[: len(rows) - fitting]]:
        facts = Fact.objects.in_bulk(keys)
        change.remove([facts[key] for key in keys], Fact.OVERFLOW)


def _mark_overruled(change: Change) -> None:
    rows = change.revisions
    if any(row.kind in (Revision.Kind.FORGET, Revision.Kind.UNIMPORT) for row in rows):
        marks.refresh(change.seat)
        return
    of_facts = [row for row in rows if row.fact_id or row.kind == Revision.Kind.REPLACED]
    has_corrected = any(row.before and row.after and row.before != row.after for row in of_facts)
    if has_corrected or (of_facts and change.seat.overruled_at):
        marks.refresh(change.seat, {text for row in of_facts for text in (row.before, row.after)})


def _index(seat: Seat, fact_ids: set[int]) -> None:
    """Their archived lines too, which hold or don't as their fact does."""
    facts = list(Fact.objects.filter(pk__in=fact_ids).select_related("author"))
    lines = ArchivedLine.objects.filter(fact__in=fact_ids).select_related("author", "fact")
    indexing.remove(seat, [*facts, *lines])
    indexing.put(seat, [*(fact for fact in facts if not fact.archived_because), *lines])
