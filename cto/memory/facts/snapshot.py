"""Memory as its editor shows it."""

from datetime import date

from adeproj.core.wire import Timestamp, Wire
from cto.memory import journal
from cto.memory.decisions.lines import marked_thread_state
from cto.memory.facts.services import document_of
from cto.models import Seat


class MemorySnapshot(Wire):
    memory: str
    revision: int
    """Pass it back as `baseRevision`."""
    thread_state: str
    daily_log: str
    daily_log_date: date
    updated_at: Timestamp | None


def snapshot(seat: Seat) -> MemorySnapshot:
    today = journal.today(seat)
    return MemorySnapshot(
        # Read after the seat, the facts can be newer than `revision` but never older, so no merge loses one.
        memory=document_of(seat).render(),
        revision=seat.memory_revision,
        thread_state=marked_thread_state(seat),
        daily_log=journal.render_day(seat, today) if journal.entries_on(seat, today).exists() else "",
        daily_log_date=today,
        updated_at=max(filter(None, (seat.memory_updated_at, seat.thread_state_updated_at)), default=None),
    )
