"""Durable memory: the facts, and the notes above them."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from adeproj.commands import progress
from adeproj.core.db.steps import batches, step
from adeproj.core.errors import Conflict, EditConflict, NotFound
from adeproj.core.masking.patterns import mask
from adeproj.core.text import one_line, shorten
from cto import seats
from cto.memory.facts.change import FACTS_AT_ONCE, Change, LongChange, active_facts, changing, checked, checked_notes
from cto.memory.facts.document import MemoryDocument
from cto.memory.facts.merge import merge_text, rewordings, without
from cto.models import Fact, Revision, Seat

REMOVALS_AS_ONE_EDIT = 3
"""They share their queries, so that many take about as long as adding one fact."""
Step = Callable[[Change], object]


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
    _check_nothing_forgotten_since(seat, revision)
    for change in later.filter(kind=Revision.Kind.TEXT).order_by("-id"):
        if change.fact_id is None:
            notes = change.before
        else:
            facts[change.fact_id] = change.before
    if revision == seat.memory_revision:
        return MemoryDocument(notes, list(facts.values()))
    in_order = Fact.objects.filter(seat=seat).values_list("id", flat=True)
    return MemoryDocument(notes, [facts[key] for key in in_order if facts.get(key)])


def save_fact(project_id: UUID, text: str, source: seats.Source, *, replaces: str = "") -> tuple[Fact, bool]:
    """The fact, and whether it is new. `replaces` is the wording of a fact that it corrects."""
    with changing(project_id, source) as change:
        known = active_facts(change.seat).filter(text=checked(text)).exists()
        if replaces.strip():
            return change.correct(_worded(change.seat, replaces), text), not known
        return change.add(text), not known


def correct_fact(fact: Fact, text: str, source: seats.Source, *, base_text: str | None = None) -> Fact:
    with changing(fact.seat_id, source) as change:
        current = fact_in(fact.seat_id, fact.pk)
        if current.text != checked(text):
            check_unchanged(current, base_text)
        return change.correct(current, text)


def pin_fact(fact: Fact, source: seats.Source, *, pinned: bool, base_text: str | None = None) -> None:
    with changing(fact.seat_id, source) as change:
        current = fact_in(fact.seat_id, fact.pk)
        check_unchanged(current, base_text)
        if base_text is not None and pinned and current.archived_because not in ("", Fact.OVERFLOW):
            raise Conflict("This fact has been archived meanwhile. Restore it first.")
        change.pin(current, pinned=pinned)


def check_unchanged(fact: Fact, base_text: str | None) -> None:
    """Refuse a change by someone who last saw the fact in other words."""
    if base_text is not None and fact.text != one_line(base_text):
        who = fact.author_name or "Someone"
        raise EditConflict(f"{who} has changed this fact meanwhile. It now reads: “{fact.text}”")


@transaction.atomic
def archive_as_seen(project_id: UUID, base_texts: dict[int, str], source: seats.Source) -> int | None:
    """Archive facts, unless one has been reworded since it read as given."""
    for fact in standing_facts(seats.lock_seat(project_id)).filter(pk__in=base_texts):
        check_unchanged(fact, base_texts[fact.pk])
    return archive_facts(project_id, list(base_texts), source)


def archive_facts(project_id: UUID, fact_ids: list[int], source: seats.Source) -> int | None:
    """Return the revision, if anything changed."""

    def archive(keys: list[int], change: Change) -> None:
        change.remove(list(standing_facts(change.seat).filter(pk__in=keys)), Fact.REMOVED)

    whole = LongChange(project_id, source)
    whole.run([partial(archive, keys) for keys in batches(fact_ids, rows=FACTS_AT_ONCE)])
    return whole.first


def restore_facts(project_id: UUID, fact_ids: list[int], source: seats.Source) -> int | None:
    """Return the revision, if anything changed."""
    archived = Fact.objects.filter(seat=project_id).exclude(archived_because="")
    wanted = dict(archived.filter(pk__in=fact_ids).values_list("pk", "text"))
    texts = Counter([*wanted.values(), *document_of(seats.seat_of(project_id)).facts])
    if twice := [text for text in wanted.values() if texts[text] > 1]:
        raise Conflict(f"Memory already holds {shorten(twice[0], 60)!r}.")

    def restore(keys: list[int], change: Change) -> None:
        for fact in archived.filter(pk__in=keys):
            change.restore(fact)

    whole = LongChange(project_id, source)
    whole.run([partial(restore, keys) for keys in batches(wanted, rows=FACTS_AT_ONCE)])
    return whole.first


def update_memory(project_id: UUID, text: str, base_revision: int | None, source: seats.Source) -> None:
    """Save the editor. With the revision that it was loaded at, what others changed meanwhile is kept."""
    edited = MemoryDocument.parse(mask(text))
    saved = progress.saved()
    with step():
        seat = seats.lock_seat(project_id)
        revision = saved.get("base", seat.memory_revision if base_revision is None else base_revision)
        base = document_at(seat, revision)
    whole = LongChange(project_id, source, saved.get("revision"))

    def with_progress(done: int, make: Step, change: Change) -> None:
        _check_nothing_forgotten_since(change.seat, revision)
        make(change)
        progress.save(base=revision, done=done, revision=whole.first or (change.number if change.made else None))

    steps = [partial(with_progress, *each) for each in enumerate(_steps_of_edit(seat, base, edited), 1)]
    whole.run(steps[saved.get("done", 0) :])


def _check_nothing_forgotten_since(seat: Seat, revision: int) -> None:
    if Revision.objects.filter(seat=seat, number__gt=revision, kind=Revision.Kind.FORGET).exists():
        raise Conflict("This copy is from before something was forgotten, and could bring it back. Load it again.")


def apply_edit(project_id: UUID, base: MemoryDocument, edited: MemoryDocument, source: seats.Source) -> None:
    LongChange(project_id, source).run(_steps_of_edit(seats.seat_of(project_id), base, edited))


def _steps_of_edit(seat: Seat, base: MemoryDocument, edited: MemoryDocument) -> list[Step]:
    """Check the whole edit, and divide it. A fact that another has reworded meanwhile is kept beside the new line."""
    removed = without(base.facts, edited.facts)
    added = without(edited.facts, base.facts)
    for text in added:
        checked(text)
    checked_notes(edited.notes)
    checked_notes(merge_text(base.notes, seat.notes, edited.notes))
    reworded = dict(rewordings(base.facts, edited.facts))
    edits: list[Step] = [
        *(partial(_reword, before, after) for before, after in reworded.items()),
        *(partial(_remove, texts) for texts in batches(without(removed, [*reworded]), rows=REMOVALS_AS_ONE_EDIT)),
        *(partial(_add, text) for text in without(added, [*reworded.values()])),
        lambda change: change.set_notes(merge_text(base.notes, change.seat.notes, edited.notes)),
    ]
    return [partial(_make_all, batch) for batch in batches(edits, rows=FACTS_AT_ONCE)]


def _make_all(edits: list[Step], change: Change) -> None:
    for make in edits:
        make(change)


def _reword(before: str, after: str, change: Change) -> None:
    active = {fact.text: fact for fact in active_facts(change.seat).filter(text__in=(before, after))}
    if before in active and after not in active:
        change.reword(active[before], after)
    else:
        _remove([before], change)
        change.add(after)


def _remove(texts: list[str], change: Change) -> None:
    change.remove(list(active_facts(change.seat).filter(text__in=texts)), Fact.REMOVED)


def _add(text: str, change: Change) -> None:
    change.add(text)


def _worded(seat: Seat, wording: str) -> Fact:
    """A model quotes loosely, so a part of one fact is enough."""
    wanted = one_line(mask(wording)).removeprefix("- ").rstrip(".…").casefold()
    holding = [fact for fact in standing_facts(seat) if wanted and wanted in fact.text.casefold()]
    found = [fact for fact in holding if fact.text.rstrip(".").casefold() == wanted][-1:] or holding
    if len(found) != 1:
        raise NotFound(f"Nothing was saved: `replaces` must quote one fact, and {len(found)} have those words.")
    return found[0]
