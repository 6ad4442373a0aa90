"""What people can do to a running turn and to the messages behind it."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from adeproj.chat.running import lifecycle
from adeproj.chat.turns import queue, recovery, steering
from adeproj.chat.usage import caps
from adeproj.core.errors import Conflict
from tests.support.model_server import Reply
from tests.support.waiting import until


def test_a_queued_message_is_edited_or_cancelled_before_it_runs(chat, model):
    _, hold = chat.begin(model)
    edited, cancelled = chat.send("Paint it red."), chat.send("Sell it.")
    teammate = chat.add_user("teammate", "member")
    assert "Only its author" in chat.refusal("chat.editSteer", {"steerId": edited, "text": "Mine."}, token=teammate)
    assert "empty" in chat.refusal("chat.editSteer", {"steerId": edited, "text": " "})
    chat.call("chat.editSteer", {"steerId": edited, "text": "Paint it blue."})
    chat.call("chat.cancelSteer", {"steerId": cancelled})
    hold.set()
    assert (chat.ending(edited), chat.ending(cancelled)) == ("completed", "interrupted")
    assert [len(model.turns(cue)) for cue in ("it blue", "it red", "Sell it")] == [1, 0, 0]
    assert "it is completed" in chat.refusal("chat.cancelSteer", {"steerId": edited})


def test_a_dispatched_message_overtakes_the_queue(cto, model):
    turn, hold = cto.begin(model)
    later, urgent = cto.send("Later."), cto.send("Urgent.")
    cto.call("chat.dispatchSteer", {"steerId": urgent})
    until(lambda: cto.is_handed_over(urgent), "the runtime has it")
    assert "it is handed" in cto.refusal("chat.cancelDispatchedSteer", {"steerId": urgent})
    hold.set()
    assert cto.ending(later) == "completed"
    assert [cto.states(urgent)[index] for index in (0, 1, -1)] == ["queued", "dispatched", "inline"]
    assert cto.events("user_message", turn)[-1]["text"] == "Urgent."
    assert "Later." not in model.turns("Urgent.")[0].conversation


def test_a_steer_with_no_turn_running_is_a_plain_message(chat, model):
    steer = chat.call("chat.steer", {"text": "Anyone there?"})["turnId"]
    assert (chat.ending(steer), chat.answer(steer)) == ("completed", "Understood.")


@pytest.mark.parametrize(
    ("action", "ending", "requests"), [("run_next", "completed", 1), ("dismiss", "interrupted", 0)]
)
def test_a_steer_that_was_never_read_waits_for_a_person(chat, model, action, ending, requests):
    turn, _ = chat.begin(model)
    steer = chat.call("chat.steer", {"text": "Use tabs."})["steerId"]
    until(lambda: chat.is_handed_over(steer), "the runtime has it")
    chat.call("chat.interrupt", {"mode": "stop_only"})
    assert (chat.ending(turn), chat.states(steer)[-1]) == ("interrupted", "unprocessed")
    chat.call("chat.resolveUnprocessedMessage", {"steerId": steer, "action": action})
    assert (chat.ending(steer), len(model.turns("Use tabs."))) == (ending, requests)


def test_a_steer_that_a_completed_turn_did_not_read_runs_next(thread, owner):
    queue.send_message(thread.id, owner, "First.")
    lease = lifecycle.claim(thread.id)
    queue.send_message(thread.id, owner, "Later.")
    steer = steering.steer(thread.id, owner, "Urgent.")
    assert steer.steers == lease.turn
    lifecycle.finish(lease, lifecycle.Outcome(status="completed"))
    assert lifecycle.claim(thread.id).turn == steer


def test_clearing_the_queue_cancels_held_messages_too(project, thread, owner):
    caps.set_cap(project, None, "day", usd=None, tokens=0)
    held = queue.send_message(thread.id, owner, "Held.")
    assert lifecycle.claim(thread.id) is None
    assert recovery.interrupt(thread.id, clear_queue=False) == (False, [])
    assert recovery.interrupt(thread.id, clear_queue=True) == (True, [held])
    assert thread.turns.get(pk=held.pk).status == "cancelled"


def test_a_cleared_queue_is_restored_once_and_in_order(chat, model):
    chat.begin(model)
    cancelled = [chat.send("First."), chat.send("Second.")]
    stop = chat.call("chat.interruptWithQueueMode", {"mode": "stop_and_clear"})
    assert stop["cancelledCount"] == 2
    restored = chat.call("chat.restoreCancelledQueue", {"recoveryId": stop["recoveryId"]})["messages"]
    assert chat.ending(restored[1]["turnId"]) == "completed"
    assert [event["replaces"] for event in chat.events("user_message") if event["replaces"]] == cancelled
    assert model.turns("Second.")[0].conversation.count("First.") == 1
    assert "restored once" in chat.refusal("chat.restoreCancelledQueue", {"recoveryId": stop["recoveryId"]})


def test_a_queue_cannot_be_restored_after_its_window(thread, owner):
    queue.send_message(thread.id, owner, "Never mind.")
    _, (cancelled,) = recovery.interrupt(thread.id, clear_queue=True)
    with time_machine.travel(timezone.now() + timedelta(seconds=9)), pytest.raises(Conflict):
        recovery.restore(thread.id, cancelled.recovery_id)


@pytest.mark.parametrize("action", ["retry_same_runtime", "restart_resume"])
def test_a_silent_turn_is_carried_on_without_repeating_its_calls(embedded, model, action):
    chat = embedded.new_project().new_chat(permissionMode="full-auto")
    model.on("Count up", Reply(calls=[("bash", {"command": "echo ran >> runs"})]), Reply("Then", hold=model.hold()))
    turn = chat.send("Count up.")
    until(lambda: chat.answer(turn), "it falls silent")
    queued = chat.send("Queued.")
    again = chat.call("chat.recoverTurn", {"turnId": turn, "action": action})["turnId"]
    assert [chat.ending(each) for each in (turn, again, queued)] == ["interrupted", "completed", "completed"]
    request = model.turns("was cut off")[0]
    assert "echo ran" in request.conversation
    assert "Queued." not in request.conversation
    assert (chat.root / "runs").read_text() == "ran\n"
    assert "moved on" in chat.refusal("chat.recoverTurn", {"turnId": turn, "action": action})


def test_a_nudge_reaches_the_running_turn(chat, model):
    turn, hold = chat.begin(model)
    chat.call("chat.recoverTurn", {"turnId": turn, "action": "wait"})
    chat.call("chat.recoverTurn", {"turnId": turn, "action": "nudge"})
    hold.set()
    assert chat.ending(turn) == "completed"
    until(lambda: model.turns(recovery.NUDGE), "the model is nudged")


BUSY = (429, {"error": {"message": "Rate limit reached."}})


def test_retries_end_at_their_bound(chat, model):
    model.on("Hello", *[Reply(error=BUSY, retry_after=0)] * 9)
    turn = chat.say("Hello.", expect="failed")
    assert (len(chat.events("system_notice", turn)), len(model.turns("Hello"))) == (5, 6)
    assert "Try again later" in chat.events("error", turn)[0]["message"]


def test_the_bound_starts_over_after_progress(chat, model):
    look, busy = Reply(calls=[("read", {"path": "README.md"})]), Reply(error=BUSY, retry_after=0)
    model.on("Hello", *[busy] * 5, look, *[busy] * 5)
    assert len(chat.events("system_notice", chat.say("Hello."))) == 10


def test_a_long_wait_is_not_sat_out(chat, model):
    model.on("Hello", Reply(error=BUSY, retry_after=1800))
    assert "Try again in 30 minutes" in chat.events("error", chat.say("Hello.", expect="failed"))[0]["message"]


def test_a_wait_can_be_stopped(chat, model):
    model.on("Hello", Reply(error=BUSY, retry_after=100))
    turn = chat.send("Hello.")
    assert until(lambda: chat.events("system_notice", turn), "the wait shows")[0]["retryAt"]
    chat.call("chat.interrupt")
    assert chat.ending(turn) == "interrupted"
