"""The saved facts, and the notes above them."""

from collections.abc import Iterator

from adeproj.accounts.models import User
from adeproj.commands import progress
from adeproj.core.db.steps import batches, rewrite_in_steps, step
from adeproj.core.wire import Args
from adeproj.search import index
from adeproj.search.index import Document
from cto import seats
from cto.memory.compaction import summary
from cto.memory.facts.change import FACTS_AT_ONCE, active_facts, changing
from cto.memory.facts.services import document_of
from cto.memory.forgetting.copies import OF_SEAT, Copy
from cto.memory.forgetting.target import Forgetting, Target
from cto.memory.search import indexing
from cto.memory.sources.archive import old_summaries
from cto.memory.sources.base import Kind, MemorySource, Sourced, find_lines
from cto.memory.sources.thread_state import erase_thread_state
from cto.memory.transfer.records import FactRecord, TextRecord
from cto.models import ArchivedLine, Fact, MirrorFile, Revision, Seat


class Facts(MemorySource):
    kinds = (
        Kind(name=indexing.FACT, called="a saved fact", weight=1.5),
        Kind(name=indexing.NOTE, called="the notes in memory", weight=1.2),
    )
    order = 100  # last, so that a fact can be named again after a crash
    has_own_preview = True

    def documents(self, seat: Seat) -> Iterator[list[Document]]:
        yield from indexing.documents_of(seat, active_facts(seat).select_related("author"))
        seat = seats.seat_of(seat.pk)  # the sources before it may have taken long
        yield indexing.lines_as(indexing.NOTE, seat.notes.splitlines(), seat.memory_updated_at)

    def trace(self, seat: Seat, found: list[Sourced]) -> None:
        facts = [each for each in found if each.passage.kind == indexing.FACT]
        turns = dict(Fact.objects.filter(pk__in=[each.passage.key for each in facts]).values_list("pk", "turn"))
        for each in facts:
            if (key := int(each.passage.key)) in turns:
                each.fact_id, each.turn_id = key, turns[key]
        find_lines(document_of(seat).render(), seats.MEMORY_FILE, found)

    def erase(self, job: Forgetting) -> None:
        _blot_near_facts(job.seat, job.target)
        job.revision = _erase_facts(job.seat, job.target, job.user)

    def erase_in_copy(self, copy: Copy, job: Forgetting) -> None:
        copy.scrub(Fact, OF_SEAT, ["text"], job.target.said)
        copy.scrub(Revision, OF_SEAT, ["before", "after"], job.target.said)
        copy.scrub(Seat, "project", ["notes"], job.target.said)

    def export(self, seat: Seat) -> Iterator[Args]:
        yield TextRecord(type="notes", text=seat.notes)
        for fact in active_facts(seat).select_related("author"):
            yield FactRecord(text=fact.text, pinned=fact.pinned, author=fact.author_name, at=fact.created_at)


def _blot_near_facts(seat: Seat, target: Target) -> None:
    """Take the words out of the facts that say something else too. No revision is made, since it would keep them."""
    for batch in batches(target.blotted, rows=FACTS_AT_ONCE):
        with step():
            seats.lock_seat(seat.pk)
            rows = [now for row in batch if (now := type(row).objects.filter(pk=row.pk).first())]
            for row in rows:
                row.text = target.said.scrubbed(row.text)
                row.save(update_fields=("text",))
            facts = [row for row in rows if isinstance(row, Fact)]
            # An archived line holds only while it reads as its fact does.
            lines = {*ArchivedLine.objects.filter(fact__in=facts), *(row for row in rows if row not in facts)}
            indexing.remove(seat, [*facts, *lines])
            indexing.put(seat, [*(fact for fact in facts if not fact.archived_because), *lines])
            seats.mark_changed(seat, seats.MEMORY_FILE, seats.ARCHIVE_FILE)


def _erase_facts(seat: Seat, target: Target, user: User) -> int:
    """Delete the facts, and last the one that was named, in the step that records the forgetting."""
    fact_ids = [fact.pk for fact in target.facts]
    history = Revision.objects.filter(seat=seat).exclude(fact__in=fact_ids[-FACTS_AT_ONCE:])
    rewrite_in_steps(history, ("before", "after"), target.said.scrubbed, at_once=20)
    for batch in batches(target.facts[:-FACTS_AT_ONCE], rows=FACTS_AT_ONCE):
        with step():
            _delete_facts(seats.lock_seat(seat.pk), batch)
    with changing(seat.pk, seats.Source.person(user)) as change:
        locked = change.seat
        _delete_facts(locked, target.facts[-FACTS_AT_ONCE:])
        locked.notes = target.said.scrubbed(locked.notes)
        indexing.put_notes(locked)
        erase_thread_state(locked, target)  # a summary may have come in meanwhile
        indexing.delete(locked, old_summaries(locked, target))
        index.drop_unused_authors(indexing.scope_of(seat.pk))
        MirrorFile.objects.filter(seat=locked).update(last_edit="")
        seats.mark_changed(locked, seats.IDENTITY_FILE, seats.ARCHIVE_FILE)
        summary.request_summary(seat.pk)
        change.record(None, "", "", Revision.Kind.FORGET)
        progress.save(revision=change.number)
    return change.number


def _delete_facts(seat: Seat, facts: list[Fact]) -> None:
    indexing.remove(seat, [*facts, *ArchivedLine.objects.filter(fact__in=facts)])
    Fact.objects.filter(pk__in=[fact.pk for fact in facts]).delete()
