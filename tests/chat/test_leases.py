"""Claims and leases, against the database alone."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from adeproj.chat.models import Turn
from adeproj.chat.running import assembly, lifecycle
from adeproj.chat.turns import history, leases, queue
from cto.thread.surface import CtoSurface


def statuses(thread):
    return list(thread.turns.values_list("status", flat=True))


def test_case_10_a_turn_delivered_to_two_workers_is_claimed_once(thread, owner):
    queue.send_message(thread.id, owner, "one")
    queue.send_message(thread.id, owner, "two")
    lease = lifecycle.claim(thread.id)
    assert lifecycle.claim(thread.id) is None
    lifecycle.finish(lease, lifecycle.Outcome(status="completed"))
    assert lifecycle.claim(thread.id).turn.text == "two"


def test_case_9_a_worker_that_dies_between_claim_and_start_loses_the_session(thread, owner):
    queue.send_message(thread.id, owner, "one")
    dead = lifecycle.claim(thread.id)
    lifecycle.sweep()
    assert statuses(thread) == ["running"]

    with time_machine.travel(timezone.now() + timedelta(seconds=25)):
        lifecycle.sweep()
        leases.renew([dead.token])  # too late
        with pytest.raises(leases.LeaseLost):
            lifecycle.finish(dead, lifecycle.Outcome(status="completed"))
        queue.send_message(thread.id, owner, "two")
        assert lifecycle.claim(thread.id).turn.text == "two"
        with pytest.raises(leases.LeaseLost):
            assembly.compact(dead, "manual")
    assert statuses(thread) == ["interrupted", "running"]


def test_a_worker_that_only_waited_for_the_database_keeps_its_turn(thread, owner, monkeypatch):
    queue.send_message(thread.id, owner, "one")
    lease = lifecycle.claim(thread.id)
    grace = leases.Grace()
    with time_machine.travel(timezone.now() + timedelta(seconds=25)):
        lifecycle.sweep(grace)
        with leases.holding(lease):
            leases.renew([lease.token])
        monkeypatch.setattr(leases, "GRACE_SECONDS", 0)
        lifecycle.sweep(grace)
        assert statuses(thread) == ["running"]
    with time_machine.travel(timezone.now() + timedelta(seconds=50)):
        lifecycle.sweep(grace)
    assert statuses(thread) == ["interrupted"]


def test_a_compaction_whose_worker_died_is_made_again(thread, owner):
    queue.request_compaction(thread.id, owner)
    lifecycle.claim(thread.id)
    leases.expire_all()
    lifecycle.sweep()
    assert lifecycle.claim(thread.id).turn.kind == Turn.Kind.COMPACT


def test_no_context_is_dropped_if_the_flush_fails(thread, owner, converse, monkeypatch):
    converse("Keep this.")
    queue.request_compaction(thread.id, owner)
    monkeypatch.setattr(CtoSurface, "flush", lambda *args: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        assembly.compact(lifecycle.claim(thread.id), "manual")
    thread.refresh_from_db()
    assert [turn.position for turn in history.past_turns(thread, since=thread.context_from)] == [1]
