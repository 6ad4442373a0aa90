"""The deterministic flush, which runs before any context is dropped and calls no model."""

import uuid
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.chat.models import Session, Turn
from adeproj.chat.turns.history import past_turns
from adeproj.core.masking.patterns import mask
from adeproj.core.text import last_lines, shorten
from adeproj.core.wire import iso
from cto import seats
from cto.memory.archive import archive_lines
from cto.memory.compaction import session_log, summary
from cto.memory.compaction.decisions import stated_in
from cto.memory.compaction.thread_state import ThreadState, save_thread_state
from cto.memory.decisions.lines import Line
from cto.memory.facts.document import without_bullet
from cto.memory.journal import intent_of, outcome_of
from cto.models import ArchivedLine, Seat

DECISIONS_SIZE, EXCHANGES_SIZE = 2500, 3000
UNDER_WAY = "(under way)"


@transaction.atomic
def flush(project_id: UUID, session: Session, reason: str, *, routine: bool = False) -> None:
    """A routine flush drops no context, so it neither ends a session in the log nor pays for a summary."""
    seat = seats.lock_seat(project_id)
    ended = list(past_turns(session, since=seat.flushed_through + 1).prefetch_related("steered_by__author"))
    running = list(session.turns.filter(kind=Turn.Kind.MESSAGE, status=Turn.Status.RUNNING))

    state = ThreadState.parse(seat.thread_state)
    decided = [Line(text, turn.created_at, turn.pk) for turn in ended + running for text in decisions_in(seat, turn)]
    exchanged = [Line(exchange_of(seat, turn), turn.created_at, turn.pk) for turn in ended + running]
    stated = [line.text for line in decided]
    decisions = list(dict.fromkeys([line for line in state.decisions if line not in stated] + stated))
    state.decisions = last_lines(decisions, DECISIONS_SIZE)
    dropped = decisions[: len(decisions) - len(state.decisions)]
    archive_lines(seat, map(without_bullet, dropped), ArchivedLine.OLD_DECISION, seats.BY_SERVER)
    settled = [line for line in state.exchanges if not line.endswith(UNDER_WAY)]
    state.exchanges = last_lines(settled + [line.text for line in exchanged], EXCHANGES_SIZE)
    save_thread_state(seat, state.render(), reason, decided + exchanged)

    if ended:
        seat.flushed_through = ended[-1].position
        seat.save(update_fields=("flushed_through",))
    if not routine:
        _log(seat, session, ended, reason)
        summary.request_summary(project_id)


def lines_from(seat: Seat, turn: Turn) -> list[str]:
    """What a flush writes about a turn in the thread state."""
    return [*decisions_in(seat, turn), exchange_of(seat, turn)]


def decisions_in(seat: Seat, turn: Turn) -> list[str]:
    return [line for said in turn.with_steers() for line in _decisions(seat, said)]


def quoted_in_log(turn: Turn) -> str:
    return f" Latest: {shorten(mask(turn.text), 160)}"


def _decisions(seat: Seat, turn: Turn) -> list[str]:
    label = f"- {seat.project.local(turn.created_at):%Y-%m-%d} {turn.author_name}: "
    return [] if turn.origin else stated_in(mask(turn.text), label, DECISIONS_SIZE // 2)


def exchange_of(seat: Seat, turn: Turn) -> str:
    outcome = UNDER_WAY if turn.status == Turn.Status.RUNNING else shorten(outcome_of(turn), 300)
    moment = seat.project.local(turn.created_at)
    return f"- {moment:%Y-%m-%d %H:%M} {turn.author_name}: {shorten(intent_of(turn), 300)} → {outcome}"


def _log(seat: Seat, session: Session, turns: list[Turn], reason: str) -> None:
    now = iso(timezone.now())
    count = f"{len(turns)} turn{'' if len(turns) == 1 else 's'}"
    latest = quoted_in_log(turns[-1]) if turns else ""
    entry = {
        "id": str(uuid.uuid4()),
        "sessionId": str(session.id),
        "summary": f"{count}, ended by {reason}.{latest}",
        "startedAt": iso(turns[0].created_at) if turns else now,
        "endedAt": now,
        "provider": session.bound_selection.provider,
        "modelId": session.bound_selection.model,
        "capabilityMode": "full_tooling",
        "createdAt": now,
    }
    session_log.append_entry(seat, entry)
