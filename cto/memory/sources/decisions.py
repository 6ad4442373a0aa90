"""The decisions that a model noted in what people said, and the marks on lines that were overruled."""

from collections.abc import Iterator

from adeproj.chat.models import Turn
from adeproj.core.db.steps import batches, read_in_parts, step
from adeproj.core.wire import Args, Json
from adeproj.search.index import Document
from cto import seats
from cto.memory.decisions import marks, notes, transfer
from cto.memory.forgetting.copies import OF_CHAT, OF_SEAT, Copy
from cto.memory.forgetting.target import Forgetting, notes_holding
from cto.memory.sources.base import Kind, MemorySource, Sourced
from cto.models import ArchivedLine, JournalEntry, NotedDecision, Seat


class Decisions(MemorySource):
    kinds = (Kind(name=notes.KIND, called="a decision that a model noted from a person's message", weight=1.2),)
    order = 45  # after the lines that it may mark, and before the messages that it came from

    def documents(self, seat: Seat) -> Iterator[list[Document]]:
        standing = NotedDecision.objects.filter(seat=seat, dismissed=False)
        for part in read_in_parts(standing, lambda note: len(note.statement) + len(note.quote)):
            yield [notes.document_of(note) for note in part]

    def trace(self, seat: Seat, found: list[Sourced]) -> None:
        rows = NotedDecision.objects.in_bulk([each.passage.key for each in found])
        for each in found:
            each.file = "decisions"
            if note := rows.get(int(each.passage.key)):
                each.turn_id = note.turn_id
                each.superseded_by = note.overruled_by or None

    def erase(self, job: Forgetting) -> None:
        with step():  # an answer that is being stored is waited for, and none is stored from here on
            seats.lock_seat(job.seat.pk)
        target = job.target
        for batch in batches(notes_holding(job.seat, target.said, target.sources, target.facts)):
            notes.delete(job.seat.pk, NotedDecision.objects.filter(pk__in=[note.pk for note in batch]))
        _drop_keys_of_erased_lines(job.seat)

    def erase_in_copy(self, copy: Copy, job: Forgetting) -> None:
        """A mark may quote a note that goes, in any words. So the copy loses all its marks."""
        words = job.target.said
        said_in = {row["id"] for row in copy.rows(Turn, OF_CHAT, ("id", "text")) if words.finds(row["text"])}
        said_in.update(job.in_chats.whole_turns)
        statements = {note.statement for note in job.target.decisions}
        gone = set()

        def is_gone(row: Json) -> bool:
            if row["turn_id"] in said_in or row["statement"] in statements or words.finds(row):
                gone.add(row["rowid"])
            return row["rowid"] in gone

        copy.delete(NotedDecision, OF_SEAT, ("turn_id", *NotedDecision.PROSE), is_gone)
        copy.rewrite(NotedDecision, OF_SEAT, ("replaces_id", "overruled_by"), lambda row: _unlinked(row, gone))
        copy.rewrite(JournalEntry, OF_SEAT, ["overruled_by"], lambda row: {"overruled_by": ""})
        copy.rewrite(ArchivedLine, OF_SEAT, ["stated_in"], lambda row: {"stated_in": []})
        copy.rewrite(Seat, "project", ["thread_state_lines"], lambda row: {"thread_state_lines": {}})

    def export(self, seat: Seat) -> Iterator[Args]:
        yield from transfer.export_corrections(seat)
        yield from transfer.export_notes(seat)


def _unlinked(row: Json, gone: set[int]) -> Json:
    return {"overruled_by": "", "replaces_id": None if row["replaces_id"] in gone else row["replaces_id"]}


def _drop_keys_of_erased_lines(seat: Seat) -> None:
    """Keep only the keys of lines that are still there, since a hash would let forgotten words be guessed."""
    with step():
        locked = seats.lock_seat(seat.pk)
        left = {line.key for line in marks.marked_lines(locked)}
        for row in ArchivedLine.objects.filter(seat=seat).exclude(stated_in=[]):
            row.stated_in = [key for key in row.stated_in if key in left]
            row.save(update_fields=("stated_in",))
