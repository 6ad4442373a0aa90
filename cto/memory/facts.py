"""Durable memory: the facts, and the notes above them."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from adeproj.core.errors import Conflict, NotFound
from adeproj.core.masking import mask
from adeproj.core.text import one_line
from cto import seats
from cto.memory.change import active_facts, changing, checked
from cto.memory.document import MemoryDocument
from cto.memory.merge import merge_text, rewordings, without
from cto.models import Fact, Revision, Seat


def standing_facts(seat: Seat) -> QuerySet[Fact]:
    """Those that still hold, even if memory has no room for them."""
    return Fact.objects.filter(seat=seat, archived_because__in=("", Fact.OVERFLOW))


def fact_in(project_id: UUID, fact_id: int) -> Fact:
    if fact := Fact.objects.filter(seat=project_id, pk=fact_id).first():
        return fact
    raise NotFound("This project has no such fact.")


def document_of(seat: Seat) -> MemoryDocument:
    return MemoryDocument(seat.notes, list(active_facts(seat).values_list("text", flat=True)))


def document_at(seat: Seat, revision: int) -> MemoryDocument:
    """Memory as it was, by undoing the later revisions."""
    if revision > seat.memory_revision:
        raise Conflict(f"Memory has no revision {revision}. Load it again.")
    notes, facts = seat.notes, dict(active_facts(seat).values_list("id", "text"))
    later = Revision.objects.filter(seat=seat, number__gt=revision)
    if later.filter(kind=Revision.Kind.FORGET).exists():
        raise Conflict("This copy is from before something was forgotten, and could bring it back. Load it again.")
    for change in later.filter(kind=Revision.Kind.TEXT).order_by("-id"):
        if change.fact_id is None:
            notes = change.before
        else:
            facts[change.fact_id] = change.before
    in_order = Fact.objects.filter(seat=seat).values_list("id", flat=True)
    return MemoryDocument(notes, [facts[key] for key in in_order if facts.get(key)])


def save_fact(project_id: UUID, text: str, source: seats.Source, *, replaces: str = "") -> tuple[Fact, bool]:
    """The fact, and whether it is new. `replaces` is the wording of a fact that it corrects."""
    with changing(project_id, source) as change:
        known = active_facts(change.seat).filter(text=checked(text)).exists()
        if replaces.strip():
            return change.correct(_worded(change.seat, replaces), text), not known
        return change.add(text), not known


def correct_fact(fact: Fact, text: str, source: seats.Source) -> Fact:
    with changing(fact.seat_id, source) as change:
        return change.correct(fact_in(fact.seat_id, fact.pk), text)


def pin_fact(fact: Fact, source: seats.Source, *, pinned: bool) -> None:
    with changing(fact.seat_id, source) as change:
        change.pin(fact_in(fact.seat_id, fact.pk), pinned=pinned)


def archive_facts(project_id: UUID, fact_ids: list[int], source: seats.Source) -> None:
    with changing(project_id, source) as change:
        change.remove(list(standing_facts(change.seat).filter(pk__in=fact_ids)), Fact.REMOVED)


def restore_facts(project_id: UUID, fact_ids: list[int], source: seats.Source) -> None:
    with changing(project_id, source) as change:
        for fact in Fact.objects.filter(seat=change.seat, pk__in=fact_ids).exclude(archived_because=""):
            change.restore(fact)


@transaction.atomic
def update_memory(project_id: UUID, text: str, base_revision: int | None, source: seats.Source) -> None:
    """Save the editor. With the revision that it was loaded at, what others changed meanwhile is kept."""
    seat = seats.lock_seat(project_id)
    base = document_of(seat) if base_revision is None else document_at(seat, base_revision)
    apply_edit(project_id, base, MemoryDocument.parse(mask(text)), source)


def apply_edit(project_id: UUID, base: MemoryDocument, edited: MemoryDocument, source: seats.Source) -> None:
    with changing(project_id, source) as change:
        removed, added = set(base.facts) - set(edited.facts), without(edited.facts, base.facts)
        active = {fact.text: fact for fact in active_facts(change.seat)}
        for before, after in rewordings(base.facts, edited.facts):
            if before in active and after not in active:
                change.reword(active[before], after)
                added.remove(after)
        change.remove([fact for fact in active_facts(change.seat) if fact.text in removed], Fact.REMOVED)
        for text in added:
            change.add(text)
        change.set_notes(merge_text(base.notes, change.seat.notes, edited.notes))


def _worded(seat: Seat, wording: str) -> Fact:
    """A model quotes loosely, so a part of one fact is enough."""
    wanted = one_line(mask(wording)).removeprefix("- ").rstrip(".…").casefold()
    holding = [fact for fact in standing_facts(seat) if wanted and wanted in fact.text.casefold()]
    found = [fact for fact in holding if fact.text.rstrip(".").casefold() == wanted][-1:] or holding
    if len(found) != 1:
        raise NotFound(f"Nothing was saved: `replaces` must quote one fact, and {len(found)} have those words.")
    return found[0]
