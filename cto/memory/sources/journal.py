"""The daily journal."""

from collections.abc import Iterator

from adeproj.core.db.steps import batches
from adeproj.core.wire import Args
from adeproj.search.index import Document
from cto.memory import journal
from cto.memory.forgetting import lines as forget_lines
from cto.memory.forgetting.copies import OF_SEAT, Copy
from cto.memory.forgetting.target import Forgetting
from cto.memory.search import indexing
from cto.memory.sources.base import Kind, MemorySource, Sourced
from cto.memory.transfer.records import JournalRecord
from cto.models import JournalEntry, Seat


class Journal(MemorySource):
    kinds = (Kind(name=indexing.JOURNAL, called="the journal", weight=0.5),)  # it only repeats the transcript
    order = 40
    has_own_preview = True

    def documents(self, seat: Seat) -> Iterator[list[Document]]:
        return indexing.documents_of(seat, JournalEntry.objects.filter(seat=seat).select_related("author"))

    def trace(self, seat: Seat, found: list[Sourced]) -> None:
        rows = JournalEntry.objects.in_bulk([each.passage.key for each in found])
        for each in found:
            if row := rows.get(int(each.passage.key)):
                each.file, each.turn_id = "daily", row.turn_id
                each.superseded_by = row.overruled_by or None
                each.line = journal.entries_on(seat, row.day).filter(pk__lte=row.pk).count() + 2

    def erase(self, job: Forgetting) -> None:
        forget_lines.remember_in_steps(job.seat, job.target.journal)
        for batch in batches([row.pk for row in job.target.journal]):
            indexing.delete(job.seat, JournalEntry.objects.filter(pk__in=batch))

    def erase_in_copy(self, copy: Copy, job: Forgetting) -> None:
        copy.delete(JournalEntry, OF_SEAT, ["turn_id"], lambda row: row["turn_id"] in job.in_chats.whole_turns)
        copy.scrub(JournalEntry, OF_SEAT, ["line"], job.quoted)

    def export(self, seat: Seat) -> Iterator[Args]:
        for entry in JournalEntry.objects.filter(seat=seat).order_by("day", "id").iterator():
            yield JournalRecord(day=entry.day, text=entry.line)
