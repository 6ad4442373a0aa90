"""Cost, and the caps on it."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
import time_machine

from adeproj.chat.models import Session
from adeproj.chat.running import lifecycle
from adeproj.chat.turns import holds, queue
from adeproj.chat.usage import caps, ledger, report
from adeproj.providers.catalog.prices import cost_of
from adeproj.providers.claude.meter import Meter
from adeproj.providers.events import Usage
from adeproj.providers.protocol import Selection
from tests.support.model_server import Reply
from tests.support.product import CODEX
from tests.support.waiting import until

SONNET = {"provider": "api", "model": "anthropic/claude-sonnet-4-5"}


def test_prices_count_the_cache_and_unknown_is_never_zero():
    usage = Usage(input_tokens=100_000, cache_read_tokens=50_000, output_tokens=10_000)
    assert cost_of(SONNET["model"], usage) == Decimal("0.15") + Decimal("0.015") + Decimal("0.15")
    assert cost_of("local/claude-sonnet-4-5", usage) is None
    assert cost_of("anthropic/no-such-model", usage) is None
    assert cost_of(SONNET["model"], Usage()) is None


def test_fast_has_its_own_price_or_none():
    reported = {"input_tokens": 100_000, "output_tokens": 10_000, "speed": "fast"}
    usage = Meter("claude-opus-5-5", {}).count_request(reported)
    assert cost_of("anthropic/claude-opus-5-5", usage) == Decimal("0.8") + Decimal("0.4")
    assert cost_of(SONNET["model"], usage) is None


@pytest.mark.parametrize("provider", ["api", "codex"])
def test_a_fast_turn_is_charged_at_the_priority_tier(embedded, model, provider):
    chat = embedded.new_project().new_chat(CODEX | {"provider": provider}, fastMode=True)
    model.on("Hurry", Reply(input_tokens=10_000))
    (done,) = chat.events("done", chat.say("Hurry."))
    assert model.turns("Hurry.")[0].body["service_tier"] == "priority"
    assert done["costUsd"] == pytest.approx((10_000 * 12.5 + 7 * 75) / 1e6)


def test_spending_adds_up_by_turn_chat_user_and_model(product, model):
    chat = product.new_project().new_chat(SONNET)
    model.on("Priced", Reply(input_tokens=10_000))
    assert chat.events("done", chat.say("Priced."))[0]["costUsd"] == pytest.approx(0.030105)
    chat.call("chat.updateSession", {"model": "local/alpha"})
    model.on("Unpriced", Reply(input_tokens=500))
    turn = chat.say("Unpriced.", token=chat.add_user("teammate", "member"))
    assert chat.events("done", turn)[0]["costUsd"] is None

    total = {
        "inputTokens": 10_500,
        "outputTokens": 14,
        "costUsd": pytest.approx(0.030105),
        "unpricedRequests": 1,
        "estimatedRequests": 0,
    }
    shown = chat.call("usage.report")
    assert shown["total"] == chat.call("chat.getSummary")["usage"] == total
    assert [(row["user"], row["inputTokens"]) for row in shown["byUser"]] == [("owner", 10_000), ("teammate", 500)]
    assert [(row["model"], row["costUsd"] is None) for row in shown["byDay"]] == [
        (SONNET["model"], False),
        ("local/alpha", True),
    ]


def test_a_cap_warns_once_then_holds_messages_until_an_owner_raises_it(product, model):
    chat = product.new_project().new_chat(SONNET)
    chat.call("usage.setCap", {"period": "day", "usd": 1})
    model.on("Spend", *(Reply(input_tokens=tokens) for tokens in (150_000, 130_000, 10_000, 60_000)))
    notices = [[each["noticeKind"] for each in chat.events("system_notice", chat.say("Spend."))] for _ in range(4)]
    assert notices == [[], ["cap_warning"], [], []]

    held = [chat.send("Held one."), chat.send("Held two.")]
    until(lambda: chat.states(held[1])[-1] == "held", "both are held")
    assert "an owner raises it" in chat.events("system_notice", held[0])[0]["message"]
    assert chat.call("cto.getAttention")["status"] == "awaiting-input"
    assert not model.turns("Held")
    chat.call("usage.setCap", {"period": "day", "usd": 5})
    assert chat.ending(held[1]) == "completed"
    assert "Held two." not in model.turns("Held one.")[0].conversation
    assert chat.call("cto.getAttention")["status"] == "idle"


def test_a_members_cap_holds_nobody_else(chat, model):
    token = chat.add_user("teammate", "member")
    chat.call("usage.setCap", {"period": "month", "tokens": 10, "user": "teammate"})
    chat.say("Within it.", token=token)
    held = chat.send("Beyond it.", token=token)
    chat.say("The owner goes on.")
    assert chat.states(held)[-1] == "held"
    assert not model.turns("Beyond it.")


def test_a_long_turn_stops_at_the_cap_and_carries_on_when_it_is_lifted(embedded, model):
    chat = embedded.new_project().new_chat(permissionMode="full-auto")
    chat.call("usage.setCap", {"period": "day", "tokens": 1500})
    model.on("Loop", *[Reply(calls=[("bash", {"command": "echo ran >> runs"})], input_tokens=1000)] * 2)
    chat.say("Loop.", expect="interrupted")
    until(lambda: chat.call("usage.listCaps")["heldMessages"], "its continuation is held")
    assert (chat.root / "runs").read_text() == "ran\n"
    chat.call("usage.setCap", {"period": "day"})
    until(lambda: chat.events("done")[-1]["status"] == "completed", "it is carried on")


def test_calls_with_bad_arguments_meet_the_cap_before_the_next_request(chat, model):
    chat.call("usage.setCap", {"period": "day", "tokens": 1500})
    model.on("Loop", *[Reply(calls=[("read", {"file": "README.md"})], input_tokens=1000)] * 5)
    chat.say("Loop.", expect="interrupted")
    assert len(model.turns("Loop.")) == 2


def test_background_work_is_counted_and_capped(embedded, model):
    cto = embedded.new_project().open()
    model.summary.input_tokens = 777
    cto.say("We decided on SQLite.")
    cto.call("chat.compact")
    rows = until(
        lambda: [row for row in cto.call("usage.report")["byUser"] if not row["user"]], "a summary is paid for"
    )
    assert rows[0]["inputTokens"] == 777

    cto.say("We decided on Redis.")
    cto.call("usage.setCap", {"period": "day", "tokens": 1})
    cto.call("chat.compact")
    cto.settle()
    assert "We decided on Redis." in cto.call("cto.getMemory")["threadState"]  # the flush needs no model
    assert len([request for request in model.requests if not request.is_turn]) == 1


def test_days_follow_the_projects_time_zone_and_a_new_one_releases_held_messages(project, thread, owner):
    project.time_zone = "Asia/Tokyo"
    project.save()
    caps.set_cap(project, None, "day", usd=None, tokens=10)
    with time_machine.travel(datetime(2026, 3, 1, 14, 30, tzinfo=UTC)):
        ledger.record(thread, None, Selection(**SONNET), Usage(input_tokens=10))
        queue.send_message(thread.id, owner, "Late at night.")
        holds.release()
        assert lifecycle.claim(thread.id) is None
    with time_machine.travel(datetime(2026, 3, 1, 15, 30, tzinfo=UTC)):
        holds.release()
        assert lifecycle.claim(thread.id).turn.text == "Late at night."
        assert report.report(project, days=1).by_day == []


def test_a_chats_running_total_is_the_sum_of_its_spends(thread: Session) -> None:
    for model, usage in (
        ("local/alpha", Usage(input_tokens=5, output_tokens=1, estimated=True)),
        (SONNET["model"], Usage(input_tokens=1001, output_tokens=7)),
        (SONNET["model"], Usage(input_tokens=13, cache_read_tokens=3)),
    ):
        ledger.record(thread, None, Selection(provider="api", model=model), usage)
        assert ledger.totals_by_chat([thread])[thread.pk] == ledger.totals(thread.spends.all())
