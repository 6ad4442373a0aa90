"""Streaming events into the database: deltas are coalesced, and all of a process's turns share each commit."""

import asyncio
import time
from contextvars import Context
from dataclasses import dataclass, field
from functools import partial

from django.db import transaction

from adeproj.chat import tools
from adeproj.chat.models import Session, Turn
from adeproj.chat.transcript import eventlog
from adeproj.chat.transcript.events import ChatEvent
from adeproj.chat.turns import leases, steering
from adeproj.chat.usage import caps, ledger
from adeproj.core.background.beat import beat
from adeproj.core.background.loop import in_db_at_once
from adeproj.providers.events import Reasoning, SteerRead, Text, ToolResult, Usage

_NEEDED = ("lease_token", "lease_expires_at", "last_sequence", "project", "bound_model")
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
    _resting_until: float = 0.0

    def __post_init__(self) -> None:
        self.settled.set()

    def put(self, event: Entry) -> None:
        """A delta waits only if its stream still rests. So what a runtime has gathered is not held again."""
        self._raise_failure()
        self.settled.clear()
        if not isinstance(event, Text | Reasoning):
            self.pending.append(event)
            self.writer.schedule(self)
            return
        last = self.pending[-1] if self.pending else None
        if isinstance(last, Text | Reasoning) and last.item_id == event.item_id:
            last.text += event.text
        else:
            self.pending.append(event)
        if last is None:  # or it goes with those that are pending
            self.writer.schedule(self, self._resting_until - time.monotonic())
        beat.count(self)
        self._resting_until = beat.end_of_rest()

    async def flush(self) -> None:
        """Wait until all that was put is committed."""
        if self.pending:
            self.writer.schedule(self)
        await self.settled.wait()
        self._raise_failure()

    def _raise_failure(self) -> None:
        if self.failure:  # going on would leave a hole in the transcript
            raise self.failure


class EventWriter:
    def __init__(self) -> None:
        self._waiting: set[Stream] = set()
        self._task: asyncio.Task[None] | None = None

    def schedule(self, stream: Stream, delay: float = 0) -> None:
        if delay > 0:
            asyncio.get_running_loop().call_later(delay, self.schedule, stream)
            return
        self._waiting.add(stream)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._write_while_busy(), context=Context())  # it is no one turn's

    async def _write_while_busy(self) -> None:
        """What comes during one commit shares the next."""
        while streams := [stream for stream in self._waiting if stream.pending]:
            work = [(stream.lease, stream.pending) for stream in streams]
            self._waiting.clear()
            for stream in streams:
                stream.pending = []
            try:
                failures = await in_db_at_once(leases.patiently, partial(_commit, work))
            except Exception as error:
                failures = [error] * len(streams)
            for stream, failure in zip(streams, failures, strict=True):
                if failure:
                    stream.failure, stream.pending = failure, []
                if not stream.pending:
                    stream.settled.set()
        self._waiting.clear()


@transaction.atomic
def _commit(work: list[tuple[leases.Lease, list[Entry]]]) -> list[Exception | None]:
    """Nearly all of it is deltas, which take three statements however many turns there are."""
    # In one order everywhere, so that two commits can't deadlock on the sessions' locks.
    rows = Session.objects.select_for_update(no_key=True).filter(pk__in=[lease.turn.session_id for lease, _ in work])
    sessions = {each.pk: each for each in rows.only(*_NEEDED).order_by("pk")}
    failures: list[Exception | None] = []
    plain: list[tuple[Session, Turn, list[ChatEvent]]] = []
    for lease, entries in work:
        session = sessions.get(lease.turn.session_id)
        deltas: list[ChatEvent] = [entry for entry in entries if isinstance(entry, Text | Reasoning)]
        if session is None or not leases.is_held(session, lease):
            failures.append(leases.LeaseLost())
        elif len(deltas) == len(entries):
            plain.append((session, lease.turn, deltas))
            failures.append(None)
        else:
            failures.append(_failure_of_storing(session, lease.turn, entries))
    eventlog.append_to_many(plain)
    return failures


def _failure_of_storing(session: Session, turn: Turn, entries: list[Entry]) -> Exception | None:
    try:
        with transaction.atomic():
            _store(session, turn, entries)
    except Exception as error:  # one turn's trouble must not cost the others their events
        return error
    return None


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
