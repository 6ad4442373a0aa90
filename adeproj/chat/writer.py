"""Streaming events into the database: deltas are coalesced, and all of a process's turns share each commit."""

import asyncio
from dataclasses import dataclass, field

from django.db import transaction

from adeproj.chat import eventlog, leases, steering, tools
from adeproj.chat.events import ChatEvent
from adeproj.chat.models import Session, Turn
from adeproj.chat.usage import caps, ledger
from adeproj.core.loop import in_db
from adeproj.providers.events import Reasoning, SteerRead, Text, ToolResult, Usage

COALESCE_SECONDS = 0.025
LONGEST_STORED_RESULT = 32_000

Entry = ChatEvent | Usage | SteerRead


@dataclass(eq=False)
class Stream:
    """One turn's way into the writer."""

    writer: "EventWriter"
    lease: leases.Lease
    pending: list[Entry] = field(default_factory=list)
    failure: Exception | None = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)

    def __post_init__(self) -> None:
        self.settled.set()

    def put(self, event: Entry) -> None:
        self._raise_failure()
        last = self.pending[-1] if self.pending else None
        if isinstance(event, Text | Reasoning) and isinstance(last, Text | Reasoning) and last.item_id == event.item_id:
            last.text += event.text
        else:
            self.pending.append(event)
        self.settled.clear()
        self.writer.schedule(self)

    async def flush(self) -> None:
        """Wait until all that was put is committed."""
        await self.settled.wait()
        self._raise_failure()

    def _raise_failure(self) -> None:
        if self.failure:  # going on would leave a hole in the transcript
            raise self.failure


class EventWriter:
    def __init__(self) -> None:
        self._waiting: set[Stream] = set()
        self._task: asyncio.Task[None] | None = None

    def schedule(self, stream: Stream) -> None:
        self._waiting.add(stream)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._write_while_busy())

    async def _write_while_busy(self) -> None:
        """An idle writer commits at once, so that the first delta does not wait."""
        while self._waiting:
            # In one order everywhere, so that two commits can't deadlock on the sessions' locks.
            streams = sorted(self._waiting, key=lambda stream: stream.lease.turn.session_id)
            work = [(stream.lease, stream.pending) for stream in streams]
            self._waiting.clear()
            for stream in streams:
                stream.pending = []
            try:
                failures = await in_db(_commit, work)
            except Exception as error:
                failures = [error] * len(streams)
            for stream, failure in zip(streams, failures, strict=True):
                if failure:
                    stream.failure, stream.pending = failure, []
                if not stream.pending:
                    stream.settled.set()
            await asyncio.sleep(COALESCE_SECONDS)


@transaction.atomic
def _commit(work: list[tuple[leases.Lease, list[Entry]]]) -> list[Exception | None]:
    failures: list[Exception | None] = []
    for lease, entries in work:
        try:
            with leases.holding(lease) as session:
                _store(session, lease.turn, entries)
            failures.append(None)
        except Exception as error:  # one turn's trouble must not cost the others their events
            failures.append(error)
    return failures


def _store(session: Session, turn: Turn, entries: list[Entry]) -> None:
    events: list[ChatEvent] = []
    for entry in entries:
        if isinstance(entry, Usage):
            ledger.record(session, turn, session.bound_selection, entry)
            events += caps.new_warnings(session.project_id, turn.author_id)
        elif isinstance(entry, SteerRead):
            eventlog.append(session, turn, events)
            events = []
            steering.mark_read(session, turn, entry.steer_id)
        else:
            if isinstance(entry, ToolResult):
                entry.result = tools.stash_if_long(turn, entry.result, LONGEST_STORED_RESULT)
            events.append(entry)
    eventlog.append(session, turn, events)
