"""Memory as documents for the project's index. The caller holds the seat's lock."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from django.utils import timezone

from adeproj.chat.turns import searchable
from adeproj.core.db.steps import read_in_parts, step
from adeproj.search import index
from adeproj.search.index import Document
from cto import seats
from cto.memory.facts.document import without_bullet
from cto.models import ArchivedLine, Fact, ImportedMessage, JournalEntry, RepositoryText, Seat

FACT, NOTE, THREAD_STATE, JOURNAL, HISTORY = "fact", "note", "threadState", "journal", "history"
COMMIT, DOCUMENT = "commit", "document"
ARCHIVE, RETRACTED = "archive", "retracted"
"""An archived line that was only short of room still holds. One that was removed or corrected does not."""

Row = Fact | ArchivedLine | JournalEntry | ImportedMessage | RepositoryText
_KINDS: dict[type[Row], tuple[str, ...]] = {
    Fact: (FACT,),
    ArchivedLine: (ARCHIVE, RETRACTED),
    JournalEntry: (JOURNAL,),
    ImportedMessage: (HISTORY,),
    RepositoryText: (COMMIT, DOCUMENT),
}
_RETRACTING = (Fact.REMOVED, Fact.CORRECTED, ArchivedLine.OLD_SUMMARY, "edited", "cleared")


def scope_of(project_id: UUID) -> str:
    return searchable.project_scope(project_id)


def put(seat: Seat, rows: Iterable[Row]) -> None:
    index.put(scope_of(seat.pk), [document_of(seat, row) for row in rows])


def remove(seat: Seat, rows: Sequence[Row]) -> None:
    for model, kinds in _KINDS.items():
        for kind in kinds:
            index.remove(scope_of(seat.pk), kind, [_key_of(row) for row in rows if isinstance(row, model)])


def delete(seat: Seat, rows: QuerySet[Any]) -> None:
    """Delete rows with their documents, in steps that each take the seat's lock."""
    parts = read_in_parts(rows, lambda row: len(row.line if isinstance(row, JournalEntry) else row.text))
    for part in parts:
        with step():
            seats.lock_seat(seat.pk)
            remove(seat, part)
            rows.model.objects.filter(pk__in=[row.pk for row in part]).delete()
            files = {seats.daily_file(row.day) for row in part if isinstance(row, JournalEntry)}
            seats.mark_changed(seat, *files, *([seats.ARCHIVE_FILE] if rows.model is ArchivedLine else []))


def put_notes(seat: Seat) -> None:
    index.put_all(scope_of(seat.pk), NOTE, lines_as(NOTE, seat.notes.splitlines(), timezone.now()))


def put_thread_state(seat: Seat, lines: list[str]) -> None:
    index.put_all(scope_of(seat.pk), THREAD_STATE, lines_as(THREAD_STATE, lines, seat.thread_state_updated_at))


def lines_as(kind: str, lines: list[str], at: datetime | None) -> list[Document]:
    texts = dict.fromkeys(text for line in lines if (text := without_bullet(line).strip()))
    return [
        Document(kind=kind, key=hashlib.sha256(text.encode()).hexdigest()[:32], text=text, at=at or timezone.now())
        for text in texts
    ]


def documents_of(seat: Seat, rows: QuerySet[Any]) -> Iterator[list[Document]]:
    """Yield the rows as documents, a step's worth at a time."""
    for part in read_in_parts(rows, lambda row: len(document_of(seat, row).text)):
        yield [document_of(seat, row) for row in part]


def document_of(seat: Seat, row: Row) -> Document:
    key = _key_of(row)
    if isinstance(row, ImportedMessage):
        conversation = row.conversation and f"imported:{row.conversation}"
        return Document(kind=HISTORY, key=key, text=row.text, at=row.at, author=row.author, conversation=conversation)
    if isinstance(row, RepositoryText):
        kind = DOCUMENT if row.file_digest else COMMIT
        return Document(kind=kind, key=key, text=row.text, at=row.at, author=row.author)
    author = row.author.username if row.author else ""
    if isinstance(row, JournalEntry):
        noon = datetime.combine(row.day, time(12), ZoneInfo(seat.project.time_zone))
        at = row.created_at if seat.project.local(row.created_at).date() == row.day else noon
        return Document(kind=JOURNAL, key=key, text=row.line, at=at, author=author)
    if isinstance(row, Fact):
        return Document(kind=FACT, key=key, text=row.text, at=row.created_at, author=row.author_name)
    kind = ARCHIVE if still_holds(row) else RETRACTED
    return Document(kind=kind, key=key, text=row.text, at=row.created_at, author=author)


def _key_of(row: Row) -> str:
    if isinstance(row, RepositoryText):
        return row.key
    return row.source_id if isinstance(row, ImportedMessage) else str(row.pk)


def still_holds(line: ArchivedLine) -> bool:
    if line.fact:
        return line.fact.archived_because == Fact.OVERFLOW and line.fact.text == line.text
    return not line.reason.startswith(_RETRACTING)
