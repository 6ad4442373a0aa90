"""Notes and corrections in an export. They name facts by their wording, so they are imported after those."""

from collections.abc import Iterator

from adeproj.chat.turns import searchable
from cto import seats
from cto.memory.decisions import marks, notes
from cto.memory.decisions.overrulings import overrulings_of
from cto.memory.facts.change import Change
from cto.memory.facts.services import standing_facts
from cto.memory.search.outdated import wording_now
from cto.memory.transfer.imports import Import
from cto.memory.transfer.records import CorrectionRecord, DecisionRecord, EarlierDecision, exported_id
from cto.models import ArchivedLine, Fact, NotedDecision, Seat


def export_corrections(seat: Seat) -> Iterator[CorrectionRecord]:
    """Yield each earlier wording of a fact, with the lines that it marks."""
    lines = marks.marked_lines(seat)
    for each in overrulings_of(seat):
        if each.is_correction:
            keys = sorted({line.key for line in lines if each.applies_to(line)})
            yield CorrectionRecord(text=each.old, superseded_by=each.later[0], stated_in=keys)


def export_notes(seat: Seat) -> Iterator[DecisionRecord]:
    linked = ("replaces", "replaces_fact", "kept_as", "turn__session")
    for note in NotedDecision.objects.filter(seat=seat).select_related(*linked).iterator(50):
        earlier = note.replaces
        yield DecisionRecord(
            statement=note.statement,
            topic=note.topic,
            quote=note.quote,
            author=note.author,
            at=note.said_at,
            source_id=_source_id_of(note),
            dismissed=note.dismissed,
            replaces=EarlierDecision(statement=earlier.statement, at=earlier.said_at) if earlier else None,
            replaces_fact=wording_now(note.replaces_fact) if note.replaces_fact else None,
            kept_as=wording_now(note.kept_as) if note.kept_as else None,
        )


def _source_id_of(note: NotedDecision) -> str:
    if not note.turn:
        return note.source_id
    is_in_thread = note.turn.session.identity_key == seats.IDENTITY_KEY
    return exported_id(searchable.MESSAGE if is_in_thread else searchable.ASIDE.message, str(note.turn_id))


def add_corrections(batch: Import, records: list[CorrectionRecord], change: Change) -> int:
    """Link the wordings that this import archived to the facts that corrected them."""
    unlinked = ArchivedLine.objects.filter(seat=change.seat, reason=Fact.CORRECTED, fact=None)
    added = 0
    for record in records:
        line = unlinked.filter(text=record.text, imported_in=batch.revision or 0).first()
        if line and (fact := _fact_worded(change.seat, record.superseded_by)):
            unlinked.filter(pk=line.pk).update(fact=fact, stated_in=record.stated_in)
            added += 1
    if added:
        marks.refresh(change.seat, {record.text for record in records})
    return added


def add_notes(batch: Import, records: list[DecisionRecord], change: Change) -> int:
    """Add the notes that the project lacks, and return how many those were."""
    seat = change.seat
    added = []
    for record in records:
        if _note_like(seat, record):
            continue
        note = NotedDecision.objects.create(
            seat=seat,
            statement=record.statement,
            topic=record.topic,
            quote=record.quote,
            author=record.author,
            said_at=record.at,
            source_id=record.source_id,
            dismissed=record.dismissed,
            replaces=_note_like(seat, record.replaces) if record.replaces else None,
            replaces_fact=_fact_worded(seat, record.replaces_fact),
            kept_as=_fact_worded(seat, record.kept_as),
            imported_in=batch.source(change).imported_in,
        )
        added.append(note)
    notes.announce(seat, added)
    return len(added)


def _note_like(seat: Seat, record: EarlierDecision) -> NotedDecision | None:
    return NotedDecision.objects.filter(seat=seat, statement=record.statement, said_at=record.at).first()


def _fact_worded(seat: Seat, text: str | None) -> Fact | None:
    return standing_facts(seat).filter(text=text).last() if text else None
