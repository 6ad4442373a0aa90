"""All of a project's memory as records, to move it or to keep it. The history of changes stays behind."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from itertools import groupby
from typing import Annotated, Literal

from django.db.models import QuerySet
from pydantic import AfterValidator, Field

from adeproj.chat import searchable
from adeproj.chat.models import Session
from adeproj.core.masking import mask
from adeproj.core.text import one_line
from adeproj.core.wire import Args, Json
from cto import seats
from cto.memory import archive, indexing, journal, outdated, session_log
from cto.memory.change import active_facts, checked
from cto.memory.imports import Import, Message, Moment, exported_id
from cto.memory.merge import without
from cto.memory.thread_state import ThreadState, save_thread_state
from cto.models import ArchivedLine, Fact, ImportedMessage, JournalEntry, Revision, Seat

Line = Annotated[str, Field(max_length=200_000), AfterValidator(lambda text: one_line(mask(text)))]


class Header(Args):
    type: Literal["adeproj-memory"] = "adeproj-memory"
    version: Literal[1] = 1


class FactRecord(Args):
    type: Literal["fact"] = "fact"
    text: str
    pinned: bool = False
    author: str = Field("", max_length=150)
    at: Moment


class TextRecord(Args):
    type: Literal["notes", "threadState"]
    text: Annotated[str, Field(max_length=200_000), AfterValidator(mask)]


class JournalRecord(Args):
    type: Literal["journal"] = "journal"
    day: date
    text: Line


class ArchiveRecord(Args):
    type: Literal["archive"] = "archive"
    text: Line
    reason: str = Field(max_length=64, pattern=r"^[^\n<>]*$")
    at: Moment


class SessionRecord(Args):
    type: Literal["session"] = "session"
    entry: Annotated[Json, AfterValidator(session_log.checked_entry)]


Record = Annotated[
    Header | FactRecord | TextRecord | JournalRecord | ArchiveRecord | SessionRecord, Field(discriminator="type")
]


def export(seat: Seat) -> Iterator[Args]:
    """The thread's messages go as history, with their credentials masked."""
    yield Header()
    yield from (TextRecord(type="notes", text=seat.notes), TextRecord(type="threadState", text=seat.thread_state))
    for fact in active_facts(seat).select_related("author"):
        yield FactRecord(text=fact.text, pinned=fact.pinned, author=fact.author_name, at=fact.created_at)
    for line in ArchivedLine.objects.filter(seat=seat).select_related("fact").iterator():
        retracted = line.reason == Fact.OVERFLOW and not indexing.still_holds(line)
        yield ArchiveRecord(text=line.text, reason=Fact.REMOVED if retracted else line.reason, at=line.created_at)
    for entry in JournalEntry.objects.filter(seat=seat).order_by("day", "id").iterator():
        yield JournalRecord(day=entry.day, text=entry.line)
    yield from (SessionRecord(entry=entry) for entry in session_log.all_entries(seat))
    yield from _imported_messages(seat)
    if thread := seats.thread_of(seat.pk):
        yield from _own_messages(seat, thread)


def _imported_messages(seat: Seat) -> Iterator[Message]:
    now = outdated.of_imported(seat)
    for row in ImportedMessage.objects.filter(seat=seat, dropped=False).iterator():
        message = Message(id=row.source_id, conversation=row.conversation, author=row.author, at=row.at, text=row.text)
        yield _superseded(message, now[row.source_id]) if row.source_id in now else message


def _own_messages(seat: Seat, thread: Session) -> Iterator[Message]:
    now = outdated.of_turns(set(Revision.objects.filter(seat=seat, turn__isnull=False).values_list("turn", flat=True)))
    conversation = f"{seat.project.name} CTO"
    for said in searchable.documents_in(thread):
        key, author = exported_id(said.kind, said.key), said.author or seat.identity["name"]
        message = Message(id=key, conversation=conversation, author=author, at=said.at, text=mask(said.text))
        turn_id = searchable.turn_id_in(said.key)
        yield _superseded(message, now[turn_id]) if turn_id in now else message


def _superseded(message: Message, wording: str | None) -> Message:
    return message.model_copy(update={"superseded_by": wording, "withdrawn": wording is None})


def take_in(batch: Import, records: list[Record]) -> int:
    """How many were new."""
    texts = {each.type: each.text for each in records if isinstance(each, TextRecord)}
    return (
        _add_notes(batch, texts.get("notes", ""))
        + _add_thread_state(batch, texts.get("threadState", ""))
        + _add_archive(batch, [each for each in records if isinstance(each, ArchiveRecord)])
        + _add_facts(batch, [each for each in records if isinstance(each, FactRecord)])
        + _add_journal(batch, [each for each in records if isinstance(each, JournalRecord)])
        + session_log.append_unknown(
            batch.change.seat, [each.entry for each in records if isinstance(each, SessionRecord)]
        )
    )


def _add_facts(batch: Import, records: list[FactRecord]) -> int:
    """One that was here and has been corrected or removed does not come back, unless its adding was undone."""
    change, added = batch.change, 0
    kept = _changes_kept(batch)
    known = {*kept.values_list("after", flat=True), *active_facts(change.seat).values_list("text", flat=True)}
    for record in records:
        if checked(record.text) not in known:
            batch.source()
            fact = change.add(record.text)
            Fact.objects.filter(pk=fact.pk).update(created_at=record.at, credited_to=record.author)
            change.pin(fact, pinned=record.pinned)
            added += 1
    return added


def _changes_kept(batch: Import) -> QuerySet[Revision]:
    history = Revision.objects.filter(seat=batch.change.seat)
    undone = history.filter(undoes__isnull=False).values("undoes")
    return history.filter(kind=Revision.Kind.TEXT).exclude(number__in=undone)


def _add_notes(batch: Import, text: str) -> bool:
    notes = batch.change.seat.notes
    earlier = _changes_kept(batch).filter(fact=None).values_list("after", flat=True)
    known = {line for version in (notes, *earlier) for line in version.splitlines() if line}
    new = [line for line in text.splitlines() if line not in known]
    if any(new):
        batch.source()
        batch.change.set_notes("\n".join([notes, *new]).strip())
    return any(new)


def _add_thread_state(batch: Import, text: str) -> bool:
    """A thread that has its own keeps it, and the other's lines are archived."""
    seat, state = batch.change.seat, ThreadState.parse(text)
    if seat.thread_state:
        lines = without(state.searched_lines(), ThreadState.parse(seat.thread_state).searched_lines())
        moment = seat.thread_state_updated_at
        records = [
            ArchiveRecord(text=line.removeprefix("- "), reason=ArchivedLine.OLD_DECISION, at=moment) for line in lines
        ]
        return bool(_add_archive(batch, records))
    if state.render():
        batch.source()
        batch.change.record(None, "", state.render(), Revision.Kind.THREAD_STATE)
        save_thread_state(seat, state.render(), "imported")
    return bool(state.render())


def _add_archive(batch: Import, records: list[ArchiveRecord]) -> int:
    seat, new = batch.change.seat, []
    known = Counter(map(one_line, batch.from_before(ArchivedLine).values_list("text", flat=True)) if records else ())
    for record in records:
        known[record.text] -= 1
        new += [record] if known[record.text] < 0 else []
    for (reason, at), group in groupby(new, key=lambda record: (record.reason, record.at)):
        archive.archive_lines(seat, [record.text for record in group], reason, batch.source(), at=at)
    return len(new)


def _add_journal(batch: Import, records: list[JournalRecord]) -> int:
    added = 0
    for day, group in groupby(records, key=lambda record: record.day):
        known = batch.from_before(JournalEntry).filter(day=day).values_list("line", flat=True)
        if new := without([record.text for record in group], [*map(one_line, known)]):
            journal.add_lines(batch.change.seat, day, new, batch.source())
            added += len(new)
    return added
