"""Where the thread stands. The model's summary has a section of its own, so it can never displace the rest."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.utils import timezone

from adeproj.core.text import clip, size
from adeproj.core.wire import iso
from cto import seats
from cto.memory.compaction.fitting import newest_lines, start_of
from cto.memory.decisions import marks
from cto.memory.decisions.lines import Line, marked_thread_state
from cto.memory.search import indexing
from cto.models import Seat

TITLE = "# CTO Thread State"
DECISIONS, EXCHANGES, SUMMARY = "## Stated goals and decisions", "## Latest exchanges", "## Summary by the model"
NOTES_CUT = "(These notes are cut short here. readMemory has the rest.)"


@dataclass
class ThreadState:
    notes: list[str] = field(default_factory=list)
    """Whatever a person wrote above the sections."""
    decisions: list[str] = field(default_factory=list)
    exchanges: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)

    @classmethod
    def parse(cls, text: str) -> "ThreadState":
        state = cls()
        section = state.notes
        for line in map(str.rstrip, text.splitlines()):
            if line in state._sections() and section is not state.summary:  # the summary is last, whatever it holds
                section = state._sections()[line]
            elif line:
                section.append(line)
        return state

    def render(self) -> str:
        sections = ("\n".join([heading, *lines]) for heading, lines in self._sections().items() if lines)
        return "\n\n".join(filter(None, ("\n".join(self.notes), *sections)))

    def within(self, limit: int) -> "ThreadState":
        """The newest of each deterministic part, and as much summary as then fits."""
        fitted = ThreadState(notes=start_of("\n".join(self.notes), limit // 3, NOTES_CUT).splitlines())
        fitted.decisions = newest_lines(self.decisions, (limit - size(fitted.render())) // 2)
        fitted.exchanges = newest_lines(self.exchanges, limit - size(fitted.render()) - len(EXCHANGES) - 4)
        room = limit - size(fitted.render()) - len(SUMMARY) - 4
        fitted.summary = clip("\n".join(self.summary), room).splitlines() if room > 80 else []
        return fitted

    def section_lines(self) -> list[str]:
        return self.decisions + self.exchanges + self.summary

    def searched_lines(self) -> list[str]:
        """The exchanges are left out, being only the transcript cut short."""
        return self.notes + self.decisions + self.summary

    def _sections(self) -> dict[str, list[str]]:
        return {DECISIONS: self.decisions, EXCHANGES: self.exchanges, SUMMARY: self.summary}


def save_thread_state(seat: Seat, text: str, reason: str, flushed: Iterable[Line] = ()) -> None:
    """Store the thread state, with the turn of each line that was just flushed. The caller holds the seat's lock."""
    seat.thread_state, seat.thread_state_reason, seat.thread_state_updated_at = text, reason, timezone.now()
    seat.thread_state_lines = marks.of_new_thread_state(seat, flushed)
    seat.save(update_fields=("thread_state", "thread_state_lines", "thread_state_reason", "thread_state_updated_at"))
    indexing.put_thread_state(seat, ThreadState.parse(text).searched_lines())
    seats.mark_changed(seat, seats.THREAD_STATE_FILE)


def render_thread_state(seat: Seat) -> str:
    if seat.thread_state_updated_at is None:
        return f"{TITLE}\n"
    stamp = f"_Updated {iso(seat.thread_state_updated_at)} ({seat.thread_state_reason})_"
    return f"{TITLE}\n\n{stamp}\n\n{marked_thread_state(seat)}\n"
