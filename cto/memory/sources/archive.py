"""The archive, which has whatever left memory, the thread state or the journal."""

from collections.abc import Iterator

from django.db.models import QuerySet

from adeproj.core.db.steps import batches
from adeproj.core.wire import Args
from adeproj.search.index import Document
from cto import seats
from cto.memory.decisions import marks
from cto.memory.decisions.lines import Line, stamp_of
from cto.memory.forgetting import lines as forget_lines
from cto.memory.forgetting.copies import OF_SEAT, Copy
from cto.memory.forgetting.target import Forgetting, Target
from cto.memory.search import indexing, outdated
from cto.memory.sources.base import Kind, MemorySource, Sourced
from cto.memory.transfer.records import ArchiveRecord
from cto.models import ArchivedLine, Fact, Seat


class Archive(MemorySource):
    kinds = (
        Kind(name=indexing.ARCHIVE, called="the archive"),
        Kind(name=indexing.RETRACTED, called="the archive", weight=0.6, is_recalled=False, shown_as=indexing.ARCHIVE),
    )
    order = 30
    has_own_preview = True

    def documents(self, seat: Seat) -> Iterator[list[Document]]:
        return indexing.documents_of(seat, ArchivedLine.objects.filter(seat=seat).select_related("author", "fact"))

    def trace(self, seat: Seat, found: list[Sourced]) -> None:
        rows = ArchivedLine.objects.select_related("fact").in_bulk([each.passage.key for each in found])
        for each in found:
            if not (row := rows.get(int(each.passage.key))):
                continue
            fact = row.fact
            each.file, each.line, each.fact_id = seats.ARCHIVE_FILE, row.line_number, row.fact_id
            each.turn_id = fact.turn_id if fact and fact.text == row.text else None
            if each.passage.kind == indexing.RETRACTED:
                each.superseded_by = outdated.wording_now(fact) if fact else None
                each.withdrawn = each.superseded_by is None
        flushed = [each for each in found if each.passage.kind == indexing.ARCHIVE and not each.fact_id]
        lines = [Line(each.passage.text, stamp_of(seat, each.passage.text) or each.passage.at) for each in flushed]
        for each, now in zip(flushed, marks.of_lines(seat, lines), strict=True):
            each.superseded_by = now or None

    def erase(self, job: Forgetting) -> None:
        seat, target = job.seat, job.target
        blotted = [row for row in target.blotted if isinstance(row, ArchivedLine)]
        forget_lines.remember_in_steps(seat, [*target.archived, *old_summaries(seat, target), *blotted])
        # Those of a fact name its earlier wordings, so they stay as long as it does.
        fact_ids = {fact.pk for fact in target.facts}
        for batch in batches([row.pk for row in target.archived if row.fact_id not in fact_ids]):
            indexing.delete(seat, ArchivedLine.objects.filter(pk__in=batch))
        indexing.delete(seat, old_summaries(seat, target))

    def erase_in_copy(self, copy: Copy, job: Forgetting) -> None:
        """The model's summaries may hold it in any words, so they go."""
        copy.delete(ArchivedLine, OF_SEAT, ["reason"], lambda row: row["reason"] == ArchivedLine.OLD_SUMMARY)
        copy.scrub(ArchivedLine, OF_SEAT, ["text"], job.quoted)

    def export(self, seat: Seat) -> Iterator[Args]:
        for line in ArchivedLine.objects.filter(seat=seat).select_related("fact").iterator():
            retracted = line.reason == Fact.OVERFLOW and not indexing.still_holds(line)
            yield ArchiveRecord(text=line.text, reason=Fact.REMOVED if retracted else line.reason, at=line.created_at)


def old_summaries(seat: Seat, target: Target) -> QuerySet[ArchivedLine]:
    lines = ArchivedLine.objects.filter(seat=seat, reason=ArchivedLine.OLD_SUMMARY, via=ArchivedLine.Via.SERVER)
    return lines if target.turns else lines.none()
