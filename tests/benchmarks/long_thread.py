"""Writes a long past into a thread, as turns would have left it. Run with the server's environment."""

import sys
from datetime import timedelta

import django

django.setup()

from django.db import transaction  # noqa: E402
from django.utils import timezone  # noqa: E402

from adeproj.accounts.users import ensure_first_admin  # noqa: E402
from adeproj.chat.models import Event, Spend, Turn  # noqa: E402
from adeproj.chat.transcript import eventlog, events  # noqa: E402
from adeproj.chat.turns import queue  # noqa: E402
from adeproj.providers.events import Text, Usage, new_item_id  # noqa: E402
from adeproj.providers.transcript import AssistantMessage  # noqa: E402
from cto import seats  # noqa: E402
from cto.memory.search.reindex import reindex  # noqa: E402
from cto.models import JournalEntry, Seat  # noqa: E402
from tests.benchmarks.search import sentence  # noqa: E402

TURNS_A_DAY, TURNS_IN_SIGHT = 100, 200
MODEL = {"provider": "api", "model": "local/alpha"}


def events_of(turn):
    yield queue.message_event(turn)
    yield events.Status(turn_status="started", **MODEL)
    yield Text(item_id=new_item_id(), text=turn.answer[0]["text"])
    yield events.Status(turn_status="completed", **MODEL)
    yield events.Done(status="completed")


@transaction.atomic
def fill(session_id, count):
    thread, owner, now = eventlog.lock_session(session_id), ensure_first_admin(), timezone.now()
    turns = [
        Turn(
            session=thread,
            position=thread.last_position + 1 + number,
            kind=Turn.Kind.MESSAGE,
            status=Turn.Status.COMPLETED,
            author=owner,
            text=sentence(5, 25),
            answer=[AssistantMessage(text=sentence(10, 60)).dump()],
            created_at=(at := now - timedelta(days=(count - number) / TURNS_A_DAY)),
            ended_at=at,
        )
        for number in range(count)
    ]
    Turn.objects.bulk_create(turns, 500)
    shown = [(turn, event) for turn in turns for event in events_of(turn)]
    rows = (
        Event(
            session=thread,
            sequence=number,
            turn=turn,
            type=event.type,
            item_id=getattr(event, "item_id", ""),
            body=event.dump(),
        )
        for number, (turn, event) in enumerate(shown, thread.last_sequence + 1)
    )
    Event.objects.bulk_create(rows, 500)
    whose = {"project": thread.project, "user": owner, "session": thread}
    used = Usage(input_tokens=9000, output_tokens=50).counts
    Spend.objects.bulk_create(
        (Spend(turn=turn, created_at=turn.created_at, **whose, **used, **MODEL) for turn in turns), 500
    )
    seat = seats.seat_of(thread.project_id)
    lines = (
        JournalEntry(seat=seat, day=turn.created_at.date(), line=turn.text[:160], via="server", author=owner, turn=turn)
        for turn in turns
    )
    JournalEntry.objects.bulk_create(lines, 500)
    thread.last_position, thread.last_sequence = turns[-1].position, thread.last_sequence + len(shown)
    thread.context_from = max(thread.last_position - TURNS_IN_SIGHT + 1, 0)
    thread.save()
    Seat.objects.filter(pk=seat.pk).update(flushed_through=thread.context_from, summarized_through=thread.context_from)
    reindex(seat.pk)
    seats.mark_changed(seat, *{seats.daily_file(turn.created_at.date()) for turn in turns})


if __name__ == "__main__":
    fill(sys.argv[1], int(sys.argv[2]) // 2)
