"""Taking in what was said or written elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Annotated, Any
from uuid import UUID

from django.db.models import QuerySet
from pydantic import AfterValidator, Field

from adeproj.accounts.models import User
from adeproj.chat import searchable
from adeproj.core.errors import Conflict
from adeproj.core.masking import mask
from adeproj.core.wire import Args
from adeproj.search.erasing import ERASED
from adeproj.search.models import Passage
from cto import seats
from cto.memory import archive, indexing, notes_versions
from cto.memory.change import LONGEST_FACT, Change, changing
from cto.memory.reindex import ensure_index
from cto.models import ArchivedLine, ImportedMessage, JournalEntry, NotesVersion, Revision, Seat

LONGEST_TEXT = 1_000_000


def _plausible(moment: datetime) -> datetime:
    if not 1900 <= moment.year <= 2200:
        raise ValueError("must be between the years 1900 and 2200")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_plausible)]


class Message(Args):
    id: str = Field(min_length=1, max_length=255, coerce_numbers_to_str=True)
    conversation: str = Field("", max_length=200, coerce_numbers_to_str=True)
    author: str = Field("", max_length=200)
    at: Moment
    """With no offset, it is in UTC."""
    text: str = Field(max_length=LONGEST_TEXT)
    superseded_by: str | None = Field(None, max_length=LONGEST_FACT)
    """The fact that corrects one that was saved from it."""
    withdrawn: bool = False
    """A fact that was saved from it was removed."""


class Import:
    """One batch. All the batches of an import are one revision, and are undone together."""

    def __init__(self, change: Change, label: str, continues: int | None) -> None:
        self.change, self.revision = change, continues
        self._label = label

    def source(self) -> seats.Source:
        """For whatever is about to be added. An import that adds nothing leaves no revision."""
        if self.revision is None:
            self.revision = self.change.number
            self.change.record(None, "", mask(self._label), Revision.Kind.IMPORT)
        return seats.Source(Revision.Via.IMPORT, self.change.source.author, imported_in=self.revision)

    def from_before(self, table: type[ArchivedLine | JournalEntry]) -> QuerySet[Any]:
        return table.objects.filter(seat=self.change.seat).exclude(imported_in=self.revision or 0)

    def count_clashes(self, messages: list[Message]) -> int:
        """Those whose id stands for another text, which was not changed by forgetting."""
        rows = ImportedMessage.objects.filter(seat=self.change.seat, source_id__in=[each.id for each in messages])
        stored = dict(rows.exclude(text__contains=ERASED).values_list("source_id", "text"))
        return sum(
            stored[each.id] != each.text and stored[each.id] != mask(each.text)
            for each in messages
            if each.id in stored
        )

    def add_messages(self, messages: list[Message]) -> int:
        """How many were new."""
        seat, known, rows = self.change.seat, _known_ids(self.change.seat, [each.id for each in messages]), []
        for message in sorted(messages, key=lambda each: each.at):
            if message.id not in known and message.text.strip():
                known.add(message.id)
                words = {name: mask(getattr(message, name)) for name in ("conversation", "author", "text")}
                revision = self.source().imported_in or 0
                row = ImportedMessage(seat=seat, source_id=message.id, at=message.at, imported_in=revision, **words)
                row.outdated = message.withdrawn or bool(message.superseded_by)
                row.correction_id = _fact_once_worded(seat, message.superseded_by) if message.superseded_by else None
                rows.append(row)
        indexing.put(seat, ImportedMessage.objects.bulk_create(rows))
        return len(rows)

    def set_notes_file(self, file: str, passage_ids: list[str]) -> NotesVersion | None:
        """None if nothing about the file has changed."""
        if version := notes_versions.next_version(self.change.seat, file, passage_ids):
            notes_versions.adopt(self.change.seat, version, self.source().imported_in or 0)
            seats.mark_changed(self.change.seat)
        return version


@contextmanager
def importing(project_id: UUID, user: User, label: str, continues: int | None = None) -> Iterator[Import]:
    with changing(project_id, seats.Source(Revision.Via.IMPORT, user)) as change:
        ensure_index(project_id)
        history = Revision.objects.filter(seat=change.seat)
        if continues is not None and (
            not history.filter(number=continues, kind=Revision.Kind.IMPORT).exists()
            or history.filter(undoes=continues).exists()
        ):
            raise Conflict(f"Revision {continues} is not an import that can be continued.")
        yield Import(change, label, continues)


def withdraw(seat: Seat, revision: int) -> None:
    """Delete what an import added, but for its facts, which have their own revisions."""
    notes_versions.withdraw(seat, revision)
    days = set(JournalEntry.objects.filter(seat=seat, imported_in=revision).values_list("day", flat=True))
    for table in (ImportedMessage, ArchivedLine, JournalEntry):
        rows = table.objects.filter(seat=seat, imported_in=revision)
        indexing.remove(seat, list(rows))
        rows.delete()
    archive.close_gaps(seat)
    seats.mark_changed(seat, *map(seats.daily_file, days))


def exported_id(kind: str, key: str) -> str:
    """The id that a message or an answer of the thread has in an export."""
    return f"{kind}:{key}"


def _fact_once_worded(seat: Seat, text: str) -> int | None:
    """The fact and not its words, so that the link follows further corrections, and leaves no copy to forget."""
    saves = Revision.objects.filter(seat=seat, kind=Revision.Kind.TEXT, fact__isnull=False, after=text)
    return saves.values_list("fact", flat=True).last()


def _known_ids(seat: Seat, ids: list[str]) -> set[str]:
    """The project's own export adds nothing either."""
    imported = ImportedMessage.objects.filter(seat=seat, source_id__in=ids).values_list("source_id", flat=True)
    own = Passage.objects.filter(
        index__scope=indexing.scope_of(seat.pk),
        kind__in=(searchable.MESSAGE, searchable.ANSWER),
        key__in=[each.partition(":")[2] for each in ids],
    )
    return {*imported, *(exported_id(*pair) for pair in own.values_list("kind", "key"))}
