"""The thread state, and the session log that records each flush of it."""

from collections.abc import Iterator
from dataclasses import astuple
from functools import partial

from adeproj.core.db.steps import step
from adeproj.core.wire import Args, Json
from adeproj.search.index import Document
from adeproj.search.text.erasing import Eraser
from cto import seats
from cto.memory.compaction import flush, session_log
from cto.memory.compaction.thread_state import ThreadState, render_thread_state, save_thread_state
from cto.memory.decisions.lines import overruled_by
from cto.memory.forgetting.copies import OF_SEAT, Copy
from cto.memory.forgetting.target import Forgetting, Target
from cto.memory.search import indexing
from cto.memory.sources.base import Kind, MemorySource, Sourced, find_lines
from cto.memory.transfer.records import SessionRecord, TextRecord
from cto.models import Seat, SessionLogEntry


class ThreadStateSource(MemorySource):
    kinds = (Kind(name=indexing.THREAD_STATE, called="the thread state", weight=0.7, is_recalled=False),)
    order = 20
    has_own_preview = True

    def documents(self, seat: Seat) -> Iterator[list[Document]]:
        seat = seats.seat_of(seat.pk)  # the sources before it may have taken long
        lines = ThreadState.parse(seat.thread_state).searched_lines()
        yield indexing.lines_as(indexing.THREAD_STATE, lines, seat.thread_state_updated_at)

    def trace(self, seat: Seat, found: list[Sourced]) -> None:
        find_lines(render_thread_state(seat), seats.THREAD_STATE_FILE, found)
        for each in found:
            each.superseded_by = overruled_by(seat, each.passage.text) or None

    def erase(self, job: Forgetting) -> None:
        quotes = tuple(flush.quoted_in_log(turn) for turn in job.target.turns)

        def rewrite(entry: Json) -> Json:
            text = entry["summary"]
            unquoted = entry | {"summary": text.partition(" Latest: ")[0] if text.endswith(quotes) else text}
            return session_log.scrubbed_entry(unquoted, job.quoted)

        session_log.rewrite_entries(job.seat, rewrite, f"{job.user} had something forgotten")
        with step():
            erase_thread_state(seats.lock_seat(job.seat.pk), job.target)

    def erase_in_copy(self, copy: Copy, job: Forgetting) -> None:
        copy.rewrite(Seat, "project", ("thread_state", "summarized_through"), partial(_without_summary, job.quoted))
        log = list(copy.rows(SessionLogEntry, OF_SEAT, ["entry"]))
        scrub = partial(session_log.scrubbed_entry, words=job.quoted)
        for row, entry in zip(log, session_log.chained_again([row["entry"] for row in log], scrub), strict=True):
            copy.update(SessionLogEntry, row["rowid"], {"entry": entry})

    def export(self, seat: Seat) -> Iterator[Args]:
        yield TextRecord(type="threadState", text=seat.thread_state)
        yield from (SessionRecord(entry=entry) for entry in session_log.all_entries(seat))


def erase_thread_state(seat: Seat, target: Target) -> None:
    """No search can tell what the model's summary makes of a message, so it is written anew."""
    state = ThreadState(
        *(
            [line for line in lines if not target.takes_from_thread_state(line)]
            for lines in astuple(ThreadState.parse(seat.thread_state))
        )
    )
    if target.turns:
        state.summary = [] if seat.summarized_through else state.summary  # or it came from elsewhere
        seat.summarized_through = 0
        seat.save(update_fields=("summarized_through",))
    if seat.thread_state:
        save_thread_state(seat, state.render(), "something was forgotten")


def _without_summary(quoted: Eraser, seat: Json) -> Json:
    notes, decisions, exchanges, _ = quoted.scrubbed(list(astuple(ThreadState.parse(seat["thread_state"]))))
    return {"thread_state": ThreadState(notes, decisions, exchanges).render(), "summarized_through": 0}
