"""All of a project's memory as records, to move it or to keep it. The history of changes stays behind."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

from django.db.models import QuerySet

from adeproj.core.db.steps import batches
from adeproj.core.text import one_line
from adeproj.core.wire import Args, Json
from cto.memory import archive, journal, sources
from cto.memory.compaction import session_log
from cto.memory.compaction.thread_state import ThreadState, save_thread_state
from cto.memory.decisions import transfer as decisions
from cto.memory.facts.change import FACTS_AT_ONCE, Change, active_facts, check_pinned, checked, checked_notes
from cto.memory.facts.merge import without
from cto.memory.forgetting.phrases import ForgottenWords
from cto.memory.transfer.imports import Import
from cto.memory.transfer.records import (
    ArchiveRecord,
    CorrectionRecord,
    DecisionRecord,
    FactRecord,
    Header,
    JournalRecord,
    Record,
    SessionRecord,
    TextRecord,
)
from cto.models import ArchivedLine, Fact, JournalEntry, Revision, Seat

LINES_AT_ONCE = 100
LineRecord = TypeVar("LineRecord", ArchiveRecord, JournalRecord)


def export(seat: Seat) -> Iterator[Args]:
    """Yield the records of each source of memory."""
    yield Header()
    naming_facts = []  # these come last, since a large import is sent in parts
    for source in sources.all_sources():
        for record in source.export(seat):
            if isinstance(record, CorrectionRecord | DecisionRecord):
                naming_facts.append(record)
            else:
                yield record
    yield from naming_facts


def take_in(batch: Import, records: list[Record]) -> None:
    """Check all the records, and then add the new ones in steps."""
    records = list(_without_forgotten(records, ForgottenWords(batch.seat)))
    texts = {each.type: each.text for each in records if isinstance(each, TextRecord)}
    facts = [each for each in records if isinstance(each, FactRecord)]
    archived = [each for each in records if isinstance(each, ArchiveRecord)]
    entries = [each.entry for each in records if isinstance(each, SessionRecord)]
    corrections = [each for each in records if isinstance(each, CorrectionRecord)]
    noted = [each for each in records if isinstance(each, DecisionRecord)]
    checked_notes(_notes_with(batch.seat, texts.get("notes", "")))
    known = _known_facts(batch.seat)
    _check_facts(batch.seat, [each for each in facts if checked(each.text) not in known])
    journal_lines = [each for each in records if isinstance(each, JournalRecord)]
    new_archived = _in_batches(archived, _new_archived(batch, archived))
    new_journal_lines = _in_batches(journal_lines, _new_journal_lines(batch, journal_lines))
    batch.run(
        [
            partial(_add_texts, batch, texts),
            *(partial(_add_archived, batch, each) for each in new_archived),
            *(partial(_add_facts, batch, known, each) for each in batches(facts, rows=FACTS_AT_ONCE)),
            *(partial(_add_journal_lines, batch, each) for each in new_journal_lines),
            *(partial(_add_sessions, each) for each in batches(entries, lambda entry: len(str(entry)))),
            *(partial(decisions.add_corrections, batch, each) for each in batches(corrections, rows=LINES_AT_ONCE)),
            *(partial(decisions.add_notes, batch, each) for each in batches(noted, rows=LINES_AT_ONCE)),
        ]
    )


def _without_forgotten(records: list[Record], words: ForgottenWords) -> Iterator[Record]:
    """Treat an older export as forgetting treats memory: a line that holds the words goes, and a text loses them."""
    for record in records:
        match record:
            case TextRecord():
                yield record.model_copy(update={"text": words.scrubbed(record.text)})
            case SessionRecord():
                yield record.model_copy(update={"entry": session_log.scrubbed_entry(record.entry, words)})
            case _ if words.finds([getattr(record, name, "") for name in ("text", "statement", "topic", "quote")]):
                continue
            case FactRecord() | DecisionRecord():
                yield record.model_copy(update={"author": words.scrubbed(record.author)[:150]})
            case _:
                yield record


def _in_batches(lines: list[LineRecord], new: list[LineRecord]) -> Iterator[list[LineRecord]]:
    """Yield the new lines of each batch. The batches depend on the input alone, so a repeat has the same steps."""
    wanted = set(map(id, new))
    for batch in batches(lines, lambda line: len(line.text), LINES_AT_ONCE):
        yield [line for line in batch if id(line) in wanted]


def _known_facts(seat: Seat) -> set[str]:
    """One that was here and has been corrected or removed does not come back, unless its adding was undone."""
    return {*_changes_kept(seat).values_list("after", flat=True), *active_facts(seat).values_list("text", flat=True)}


def _check_facts(seat: Seat, new: list[FactRecord]) -> None:
    pinned = {checked(each.text) for each in new if each.pinned}
    check_pinned([*pinned, *active_facts(seat).filter(pinned=True).values_list("text", flat=True)] if pinned else [])


def _add_facts(batch: Import, known: set[str], records: list[FactRecord], change: Change) -> int:
    added = 0
    for record in records:
        if (text := checked(record.text)) not in known:
            known.add(text)
            batch.source(change)
            fact = change.add(text)
            Fact.objects.filter(pk=fact.pk).update(created_at=record.at, credited_to=record.author)
            change.pin(fact, pinned=record.pinned)
            added += 1
    return added


def _changes_kept(seat: Seat) -> QuerySet[Revision]:
    history = Revision.objects.filter(seat=seat)
    undone = history.filter(undoes__isnull=False).values("undoes")
    return history.filter(kind=Revision.Kind.TEXT).exclude(number__in=undone)


def _add_texts(batch: Import, texts: Mapping[Any, str], change: Change) -> int:
    notes = _notes_with(change.seat, texts.get("notes", ""))
    has_new_notes = notes != change.seat.notes
    if has_new_notes:
        batch.source(change)
        change.set_notes(notes)
    return has_new_notes + _add_thread_state(batch, texts.get("threadState", ""), change)


def _notes_with(seat: Seat, text: str) -> str:
    """Return the project's notes, with those lines of the text that they never had."""
    earlier = _changes_kept(seat).filter(fact=None).values_list("after", flat=True) if text else []
    known = {line for version in (seat.notes, *earlier) for line in version.splitlines() if line}
    new = [line for line in text.splitlines() if line not in known]
    return "\n".join([seat.notes, *new]).strip() if any(new) else seat.notes


def _add_thread_state(batch: Import, text: str, change: Change) -> bool:
    """A thread that has its own keeps it, and the other's lines are archived."""
    seat, state = change.seat, ThreadState.parse(text)
    if seat.thread_state:
        lines = without(state.searched_lines(), ThreadState.parse(seat.thread_state).searched_lines())
        moment = seat.thread_state_updated_at
        records = [
            ArchiveRecord(text=line.removeprefix("- "), reason=ArchivedLine.OLD_DECISION, at=moment) for line in lines
        ]
        return bool(_add_archived(batch, _new_archived(batch, records), change))
    if state.render():
        batch.source(change)
        change.record(None, "", state.render(), Revision.Kind.THREAD_STATE)
        save_thread_state(seat, state.render(), "imported")
    return bool(state.render())


def _new_archived(batch: Import, records: list[ArchiveRecord]) -> list[ArchiveRecord]:
    known = Counter(map(one_line, batch.from_before(ArchivedLine).values_list("text", flat=True)) if records else ())
    new = []
    for record in records:
        known[record.text] -= 1
        new += [record] if known[record.text] < 0 else []
    return new


def _add_archived(batch: Import, records: list[ArchiveRecord], change: Change) -> int:
    if records:
        lines = [(record.text, record.reason, record.at) for record in records]
        archive.archive_dated(change.seat, lines, batch.source(change))
    return len(records)


def _new_journal_lines(batch: Import, records: list[JournalRecord]) -> list[JournalRecord]:
    new = []
    for day, group in groupby(records, key=lambda record: record.day):
        known = Counter(map(one_line, batch.from_before(JournalEntry).filter(day=day).values_list("line", flat=True)))
        for record in group:
            known[record.text] -= 1
            new += [record] if known[record.text] < 0 else []
    return new


def _add_journal_lines(batch: Import, records: list[JournalRecord], change: Change) -> int:
    if records:
        journal.add_dated(change.seat, [(record.day, record.text) for record in records], batch.source(change))
    return len(records)


def _add_sessions(entries: list[Json], change: Change) -> int:
    return session_log.append_unknown(change.seat, entries)
