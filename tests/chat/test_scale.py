"""What a turn and a page ask of the database does not grow with the history."""

from contextlib import contextmanager
from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from adeproj.chat.context.budget import Budget
from adeproj.chat.running import assembly, lifecycle
from adeproj.chat.running.writer import _commit
from adeproj.chat.transcript import pager
from adeproj.chat.transcript.markdown import render_answers
from adeproj.chat.turns import queue
from adeproj.providers.events import Text
from cto.mirror.sync import fresh_seat
from cto.models import JournalEntry
from tests.benchmarks.long_thread import fill
from tests.delegation.desk import Desk


@contextmanager
def counted():
    """Queries, and hundreds of SQLite's own steps, which show a scan that one query can hide."""
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 100)
    with CaptureQueriesContext(connection) as queries:
        yield queries, steps
    connection.connection.set_progress_handler(None, 0)


@pytest.mark.slow
def test_a_turn_and_opening_the_thread_cost_the_same_in_a_long_history(thread, owner, project):
    def turn():
        queue.send_message(thread.pk, owner, "Which zebra did we choose?")
        lease = lifecycle.claim(thread.pk)
        assembly.prepare(lease, Budget(128_000), with_images=True)
        assert _commit([(lease, [Text(item_id=lease.turn.pk.hex, text="None.")])]) == [None]
        lifecycle.finish(lease, lifecycle.Outcome(status="completed"))

    def page():
        for action in ("cto.getAttention", "work.list", "usage.listCaps", "walls.listRequests"):
            Desk(project, owner).call(action)
        render_answers(thread.pk, pager.page_before(thread.pk, 2**60))

    costs = {turn: [], page: []}
    for turns in (400, 1600):
        JournalEntry.objects.update(day=date(2020, 1, 1))  # today's lines are in the prompt
        fill(thread.pk, turns)
        fresh_seat(project.pk)
        for work, found in costs.items():
            work()
            with counted() as (queries, steps):
                work()
            found.append((len(queries), len(steps)))
    for work, (short, long) in costs.items():
        assert long[0] <= short[0] + 8, work  # recall finds something, or does not
        assert long[1] <= short[1] * 1.15, work


def test_deltas_take_as_many_queries_for_many_turns_as_for_one(project, owner, thread):
    desk, leases = Desk(project, owner), []
    for _ in range(8):
        chat = desk.call("chat.create", provider="api", model="local/alpha")["sessionId"]
        queue.send_message(chat, owner, "Hello.")
        leases.append(lifecycle.claim(chat))
    counts = []
    for some in (leases[:1], leases):
        with counted() as (queries, _):
            assert not any(_commit([(lease, [Text(item_id="a", text="Hi")]) for lease in some]))
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert [
        desk.call("chat.getSummary", sessionId=str(each.turn.session_id))["lastSequence"] for each in leases[:2]
    ] == [4, 3]
