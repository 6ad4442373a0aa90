"""Durable memory. Every change leaves a revision, and what is removed is archived."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from adeproj.core.errors import Conflict, InvalidArgument
from adeproj.core.text import last_lines, one_line, shorten, size
from cto import seats
from cto.memory.archive import archive_lines
from cto.memory.document import MemoryDocument
from cto.memory.merge import merge_text, rewordings, without
from cto.models import Fact, Revision, Seat

LONGEST_FACT = 2000
LARGEST_MEMORY = 64 * 1024
OVERFLOW = "overflow"


def active_facts(seat: Seat) -> QuerySet[Fact]:
    return Fact.objects.filter(seat=seat, archived_because="")


def document_of(seat: Seat) -> MemoryDocument:
    return MemoryDocument(seat.notes, list(active_facts(seat).values_list("text", flat=True)))


def document_at(seat: Seat, revision: int) -> MemoryDocument:
    """Memory as it was, by undoing the later revisions."""
    if revision > seat.memory_revision:
        raise Conflict(f"Memory has no revision {revision}. Load it again.")
    notes, facts = seat.notes, dict(active_facts(seat).values_list("id", "text"))
    for change in Revision.objects.filter(seat=seat, number__gt=revision).order_by("-id"):
        if change.fact_id is None:
            notes = change.before
        else:
            facts[change.fact_id] = change.before
    in_order = Fact.objects.filter(seat=seat).values_list("id", flat=True)
    return MemoryDocument(notes, [facts[key] for key in in_order if facts.get(key)])


def save_fact(project_id: UUID, text: str, source: seats.Source) -> tuple[Fact, bool]:
    """The fact, and whether it is new."""
    with _changing(project_id, source) as change:
        known = active_facts(change.seat).filter(text=one_line(text)).exists()
        return change.add(text), not known


def edit_fact(fact: Fact, text: str, source: seats.Source) -> None:
    with _changing(fact.seat_id, source) as change:
        change.edit(Fact.objects.get(pk=fact.pk), text)


def archive_fact(fact: Fact, source: seats.Source) -> None:
    with _changing(fact.seat_id, source) as change:
        change.remove(list(active_facts(change.seat).filter(pk=fact.pk)), "removed")


@transaction.atomic
def update_memory(project_id: UUID, text: str, base_revision: int | None, source: seats.Source) -> None:
    """Save the editor. With the revision that it was loaded at, what others changed meanwhile is kept."""
    seat = seats.lock_seat(project_id)
    base = document_of(seat) if base_revision is None else document_at(seat, base_revision)
    apply_edit(project_id, base, MemoryDocument.parse(text), source)


def apply_edit(project_id: UUID, base: MemoryDocument, edited: MemoryDocument, source: seats.Source) -> None:
    with _changing(project_id, source) as change:
        removed, added = set(base.facts) - set(edited.facts), without(edited.facts, base.facts)
        active = {fact.text: fact for fact in active_facts(change.seat)}
        for before, after in rewordings(base.facts, edited.facts):
            if before in active and after not in active:
                change.edit(active[before], after)
                added.remove(after)
        change.remove([fact for fact in active_facts(change.seat) if fact.text in removed], "removed")
        for text in added:
            change.add(text)
        change.set_notes(merge_text(base.notes, change.seat.notes, edited.notes))


class _Change:
    """One revision of memory, made under the seat's lock."""

    def __init__(self, seat: Seat, source: seats.Source) -> None:
        self.seat, self.source, self.made = seat, source, False

    def add(self, text: str) -> Fact:
        text = _checked(text)
        fact, revision = active_facts(self.seat).filter(text=text).first(), self.seat.memory_revision + 1
        if fact is None:
            fact = Fact.objects.create(seat=self.seat, text=text, saved_in=revision, **self.source.fields())
            self._record(fact, "", text)
        elif fact != active_facts(self.seat).last():  # said again, it overrules whatever was saved in between
            Fact.objects.filter(pk=fact.pk).update(saved_in=revision)
            self._record(fact, text, text)
        return fact

    def edit(self, fact: Fact, text: str) -> None:
        text = _checked(text)
        if fact.archived_because:
            raise Conflict("This fact is archived. Save it as a new one instead.")
        if active_facts(self.seat).filter(text=text).exclude(pk=fact.pk).exists():
            raise Conflict("Memory already holds this fact.")
        if text != fact.text:
            self._record(fact, fact.text, text)
            archive_lines(self.seat, [fact.text], "edited", self.source)
            Fact.objects.filter(pk=fact.pk).update(text=text)

    def remove(self, facts: list[Fact], reason: str) -> None:
        for fact in facts:
            self._record(fact, fact.text, "")
            Fact.objects.filter(pk=fact.pk).update(archived_because=reason)
        archive_lines(self.seat, [fact.text for fact in facts], reason, self.source)

    def set_notes(self, notes: str) -> None:
        if size(notes) > LARGEST_MEMORY:
            raise InvalidArgument(f"The text outside `## Facts` is larger than {LARGEST_MEMORY // 1024} KiB.")
        if notes != self.seat.notes:
            self._record(None, self.seat.notes, notes)
            archive_lines(self.seat, without(self.seat.notes.splitlines(), notes.splitlines()), "removed", self.source)
            self.seat.notes = notes

    def _record(self, fact: Fact | None, before: str, after: str) -> None:
        self.made = True
        number = self.seat.memory_revision + 1
        Revision.objects.create(
            seat=self.seat, number=number, fact=fact, before=before, after=after, **self.source.fields()
        )


@contextmanager
def _changing(project_id: UUID, source: seats.Source) -> Iterator[_Change]:
    with transaction.atomic():
        change = _Change(seat := seats.lock_seat(project_id), source)
        yield change
        if change.made:
            facts = list(active_facts(seat))
            fitting = len(last_lines((f"- {fact.text}" for fact in facts), LARGEST_MEMORY))
            change.remove(facts[: len(facts) - fitting], OVERFLOW)
            seat.memory_revision, seat.memory_updated_at = seat.memory_revision + 1, timezone.now()
            seat.save(update_fields=("notes", "memory_revision", "memory_updated_at"))
            seats.mark_changed(seat, seats.MEMORY_FILE)


def _checked(text: str) -> str:
    text = one_line(text)
    if not text:
        raise InvalidArgument("The fact is empty.")
    if len(text) > LONGEST_FACT:
        raise InvalidArgument(
            f"The fact {shorten(text, 40)!r} has {len(text)} characters. Split it: the limit is {LONGEST_FACT}."
        )
    return text
