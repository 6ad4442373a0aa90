"""Taking in what was said or written elsewhere."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from adeproj.accounts.models import User
from adeproj.chat.turns import searchable
from adeproj.commands import progress
from adeproj.core.db import locks
from adeproj.core.db.steps import batches
from adeproj.core.errors import Conflict
from adeproj.core.masking.patterns import mask
from adeproj.search.models import Passage
from adeproj.search.text.erasing import ERASED
from cto import seats
from cto.memory import archive
from cto.memory.facts.change import Change, LongChange
from cto.memory.forgetting.phrases import ForgottenWords
from cto.memory.search import indexing
from cto.memory.search.reindex import ensure_index
from cto.memory.transfer import notes_versions
from cto.memory.transfer.records import Message, exported_id
from cto.models import ArchivedLine, ImportedMessage, JournalEntry, NotesVersion, Revision, Seat


class Import:
    """One command's part of an import. All the parts of an import are undone together, by its first revision."""

    def __init__(self, project_id: UUID, user: User, label: str, continues: int | None) -> None:
        saved = progress.saved()
        self.seat = seats.seat_of(project_id)
        self.added: int = saved.get("added", 0)
        self._done: int = saved.get("done", 0)
        self._whole = LongChange(project_id, seats.Source(Revision.Via.IMPORT, user), saved.get("revision", continues))
        self._label = label

    @property
    def revision(self) -> int | None:
        return self._whole.first

    def run(self, steps: Iterable[Callable[[Change], int]]) -> None:
        """Make each step, which tells how much it added. Those that an earlier try of the command made are skipped."""
        with self._whole.in_bulk():
            for done, make in islice(enumerate(steps, 1), self._done, None):
                with self._whole.step() as change:
                    self.added += make(change)
                    progress.save(done=done, added=self.added, revision=self.revision)

    def source(self, change: Change) -> seats.Source:
        """For whatever is about to be added. An import that adds nothing leaves no revision."""
        if self._whole.first is None:
            self._whole.first = change.number
            change.record(None, "", mask(self._label), Revision.Kind.IMPORT)
        return seats.Source(Revision.Via.IMPORT, change.source.author, imported_in=self.revision)

    def from_before(self, table: type[ArchivedLine | JournalEntry]) -> QuerySet[Any]:
        return table.objects.filter(seat=self.seat).exclude(imported_in=self.revision or 0)

    def count_clashes(self, messages: list[Message]) -> int:
        """Those whose id stands for another text, which was not changed by forgetting."""
        rows = ImportedMessage.objects.filter(seat=self.seat, source_id__in=[each.id for each in messages])
        stored = dict(rows.exclude(text__contains=ERASED).values_list("source_id", "text"))
        return sum(
            stored[each.id] != each.text and stored[each.id] != mask(each.text)
            for each in messages
            if each.id in stored
        )

    def add_messages(self, messages: list[Message]) -> None:
        in_order = sorted((each for each in messages if each.text.strip()), key=lambda each: each.at)
        forgotten = ForgottenWords(self.seat)
        masked = (
            [(each, _words_to_store(each, forgotten)) for each in batch]
            for batch in batches(in_order, lambda each: len(each.text))
        )
        self.run(partial(self._store, batch) for batch in masked)

    def _store(self, messages: list[tuple[Message, dict[str, str]]], change: Change) -> int:
        seat = change.seat
        known = _known_ids(seat, [each.id for each, _ in messages])
        rows = []
        for message, words in messages:
            if message.id not in known:
                known.add(message.id)
                revision = self.source(change).imported_in or 0
                row = ImportedMessage(seat=seat, source_id=message.id, at=message.at, imported_in=revision, **words)
                row.outdated = message.withdrawn or bool(message.superseded_by)
                row.correction_id = _fact_once_worded(seat, message.superseded_by) if message.superseded_by else None
                rows.append(row)
        indexing.put(seat, ImportedMessage.objects.bulk_create(rows))
        return len(rows)

    def set_notes_file(self, file: str, passage_ids: list[str]) -> NotesVersion | None:
        """None if nothing about the file has changed."""
        version = notes_versions.next_version(self.seat, file, passage_ids)
        with self._whole.in_bulk():
            if version:
                with self._whole.step() as change:
                    version.imported_in = self.source(change).imported_in or 0
                    version.save()
                    seats.mark_changed(change.seat)
            counts = notes_versions.settle(self.seat)  # also with no new version, since a crash may have cut it short
            if version:
                version.returned, version.dropped = counts
                version.save(update_fields=("returned", "dropped"))
                seats.tell_pages(self.seat)
        return version


@contextmanager
def importing(project_id: UUID, user: User, label: str, continues: int | None = None) -> Iterator[Import]:
    with locks.exclusive(seats.long_change_lock(project_id)):
        ensure_index(project_id)
        batch = Import(project_id, user, label, continues)
        history = Revision.objects.filter(seat=project_id)
        if batch.revision is not None and (
            not history.filter(number=batch.revision, kind=Revision.Kind.IMPORT).exists()
            or history.filter(undoes=batch.revision).exists()
        ):
            raise Conflict(f"Revision {batch.revision} is not an import that can be continued.")
        yield batch


def withdraw(seat: Seat, revision: int) -> None:
    """Delete what an import added, in steps, but for its facts, which have their own revisions."""
    notes_versions.withdraw(seat, revision)
    for table in (ImportedMessage, ArchivedLine, JournalEntry):
        indexing.delete(seat, table.objects.filter(seat=seat, imported_in=revision))
    archive.close_gaps(seat)


def _words_to_store(message: Message, forgotten: ForgottenWords) -> dict[str, str]:
    conversation, author, text = (
        forgotten.scrubbed(mask(words)) for words in (message.conversation, message.author, message.text)
    )
    return {"conversation": conversation[:200], "author": author[:200], "text": text}


def _fact_once_worded(seat: Seat, text: str) -> int | None:
    """The fact and not its words, so that the link follows further corrections, and leaves no copy to forget."""
    saves = Revision.objects.filter(seat=seat, kind=Revision.Kind.TEXT, fact__isnull=False, after=text)
    return saves.values_list("fact", flat=True).last()


def _known_ids(seat: Seat, ids: list[str]) -> set[str]:
    """The project's own export adds nothing either."""
    imported = ImportedMessage.objects.filter(seat=seat, source_id__in=ids).values_list("source_id", flat=True)
    own = Passage.objects.filter(
        index__scope=indexing.scope_of(seat.pk),
        kind__in=(searchable.MESSAGE, searchable.ANSWER, searchable.ASIDE.message),
        key__in=[each.partition(":")[2] for each in ids],
    )
    return {*imported, *(exported_id(*pair) for pair in own.values_list("kind", "key"))}
