"""A chat's phase, and what quiets or wakes it."""

import json
from datetime import UTC, datetime, timedelta

from tests.support.model_server import Reply
from tests.support.waiting import until


def lifecycle(chat, *fields):
    now = chat.call("chat.getLifecycle")
    return tuple(now[field] for field in ("phase", *fields))


def test_the_phase_follows_the_last_turn(chat, model):
    assert lifecycle(chat) == ("ready",)
    turn, _ = chat.begin(model)
    chat.call("chat.settle")
    assert lifecycle(chat) == ("running",)
    chat.call("chat.unsettle")
    chat.call("chat.interrupt")
    chat.ending(turn)
    assert lifecycle(chat) == ("stopped",)
    model.on("Fail", Reply(error=(400, {"error": {"message": "No."}})))
    chat.say("Fail", expect="failed")
    assert lifecycle(chat) == ("failed",)


def test_a_message_unsettles_a_chat_and_an_override_outranks_both(chat):
    chat.call("chat.settle", {"outcome": "Shipped"})
    assert lifecycle(chat, "settleSource", "outcome") == ("settled", "user", "Shipped")
    for override, phase in (("active", "ready"), ("clear", "settled")):
        assert chat.call("chat.setSettleOverride", {"override": override})["phase"] == phase
    chat.say("One more thing")
    assert lifecycle(chat, "outcome") == ("ready", None)
    assert chat.call("chat.setSettleOverride", {"override": "settled"})["phase"] == "settled"


def test_a_snooze_ends_with_its_reason(chat, model):
    def woken_by(event, **snooze):
        assert chat.call("chat.snooze", snooze or {"durationMinutes": 60})["snoozedUntil"]
        event()
        return until(lambda: lifecycle(chat, "wokeReason")[1], "it wakes")

    model.on("Fail", Reply(error=(400, {"error": {"message": "No."}})))
    assert woken_by(lambda: chat.call("chat.wake")) == "manual"
    assert woken_by(lambda: chat.say("Hello")) == "turn_complete"
    assert woken_by(lambda: chat.say("Fail", expect="failed")) == "error"
    assert woken_by(lambda: chat.call("chat.requestAttention", {"note": "Look"})) == "needs_you"
    assert woken_by(lambda: None, untilIso=(datetime.now(UTC) + timedelta(seconds=2)).isoformat()) == "timer"
    assert "within the next 30 days" in chat.refusal("chat.snooze", {"untilIso": "2001-01-01T00:00:00Z"})


def test_the_command_line_raises_a_hand_and_settles(embedded, model):
    cto = embedded.new_project().open()
    chat = cto.new_chat(title="Bells\x1b[2J")

    def ade(*args):
        return embedded.cli(*args, "--project", str(cto.root))

    assert "phase: needs_you" in ade("chat", "ask", "Which bell?", "--chat", chat.session_id[:8])
    assert cto.call("cto.getAttention")["awaitingInput"]
    assert ade("chat", "list").split() == [chat.session_id[:8], "needs_you", "Bells", "[2J"]
    assert "outcome: Brass" in ade("chat", "settle", chat.session_id, "--outcome", "Brass")
    assert "snoozedUntil" in ade("chat", "snooze", chat.session_id, "--minutes", "5")
    assert "wokeReason: manual" in ade("chat", "wake", chat.session_id)
    assert "phase: ready" in ade("chat", "override", chat.session_id, "active")
    assert json.loads(ade("actions", "run", "cto.getAttention"))["status"] == "idle"
    ade("chat", "ask", "The build is red.")
    assert cto.call("cto.getAttention")["awaitingInput"]
    cto.say("I am here.")
    assert not cto.call("cto.getAttention")["awaitingInput"]
