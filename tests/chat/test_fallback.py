import pytest

from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE
from tests.support.waiting import until

BETA = {"provider": "api", "model": "local/beta"}
DOWN = Reply(error=(503, {"error": {"message": "Down."}}), retry_after=0)
QUOTA = (429, {"error": {"code": "insufficient_quota", "message": "Nothing is left."}})


@pytest.fixture
def chat(chat):
    chat.call("models.setFallback", BETA)
    return chat


def notices(chat, turn):
    return [notice["noticeKind"] for notice in chat.events("system_notice", turn)]


def asked(model, cue):
    return [request.body["model"] for request in model.turns(cue)]


def test_a_turn_goes_on_there_and_the_thread_stays_until_the_reset(cto, model):
    cto.call("models.setFallback", BETA)
    model.on("Save it", Reply(calls=[("saveMemory", {"fact": "Bells are free"})]), Reply(error=QUOTA), Reply("Saved."))
    turn = cto.say("Save it.")
    assert (cto.answer(turn), notices(cto, turn)) == ("Saved.", ["model_fallback"])
    assert asked(model, "Save it") == ["alpha", "alpha", "beta"]
    assert "saveMemory" in model.turns("Save it")[-1].conversation
    assert [status["model"] for status in cto.events("status", turn)] == ["local/alpha", "local/beta"]

    later = cto.say("Still there?")
    assert (asked(model, "Still there"), notices(cto, later)) == (["beta"], [])
    assert cto.events("status", later)[0]["model"] == "local/beta"
    assert cto.call("cto.getState")["identity"]["modelPreferences"]["model"] == "local/alpha"
    assert {row["model"] for row in cto.call("usage.report")["byDay"]} == {"local/alpha", "local/beta"}


def test_the_chat_returns_when_the_limit_resets(chat, model):
    model.on("First", Reply(error=QUOTA, retry_after=1))
    chat.say("First.")
    turn = until(lambda: notices(chat, turn := chat.say("Again.")) and turn, "the chat returns")
    assert chat.events("system_notice", turn)[0]["message"] == "Back on local/alpha."
    assert asked(model, "Again")[-1] == "alpha"


def test_a_model_that_is_down_gets_two_retries_first(chat, model):
    model.on("Hello", *[DOWN] * 3)
    assert notices(chat, chat.say("Hello.")) == ["retry", "retry", "model_fallback"]


def test_claude_code_does_not_retry_for_minutes_first(chat, model):
    claude = chat.new_chat(CLAUDE)
    model.on("Hello", *[Reply(error=(529, {"type": "error", "error": {"type": "overloaded_error"}}))] * 3)
    assert notices(claude, claude.say("Hello."))[-1] == "model_fallback"
    assert asked(model, "Hello") == [*["claude-sonnet-5-5"] * 3, "beta"]


def test_a_smaller_fallback_is_given_what_fits(chat, model):
    chat.call("models.setFallback", {"provider": "api", "model": "local/tiny"})
    chat.say("word " * 10_000)
    model.on("Sum up", Reply(error=QUOTA))
    assert chat.events("context_compact", chat.say("Sum up."))
    assert asked(model, "Sum up") == ["alpha", "tiny"]


def test_if_the_fallback_fails_too_the_next_turn_tries_the_chats_own(chat, model):
    model.on("Hello", *[Reply(error=QUOTA)] * 2)
    chat.say("Hello.", expect="failed")
    chat.say("Now?")
    assert asked(model, "Now?") == ["alpha"]


@pytest.mark.parametrize("error", [(400, {"error": {"message": "No."}}), (401, {"error": {"message": "No."}})])
def test_a_fault_of_the_request_or_the_key_does_not_fall_back(chat, model, error):
    model.on("Hello", Reply(error=error))
    chat.say("Hello.", expect="failed")
    assert asked(model, "Hello") == ["alpha"]


def test_a_fallback_that_could_not_keep_the_chats_rules_does_not_take_over(chat, model):
    chat.call("models.setFallback", {"provider": "pi", "model": "default"})
    model.on("Hello", Reply(error=QUOTA))
    (error,) = chat.events("error", chat.say("Hello.", expect="failed"))
    assert error["errorInfo"] == "quota_exhausted"
    assert "can't take over: Pi never asks" in error["message"]


@pytest.mark.parametrize(
    ("command", "args", "then"),
    [("chat.updateSession", {"model": "local/tiny"}, "tiny"), ("models.setFallback", {}, "alpha")],
)
def test_a_new_choice_ends_the_fallback(chat, model, command, args, then):
    model.on("Hello", Reply(error=QUOTA))
    chat.say("Hello.")
    chat.call(command, args)
    chat.say("Now?")
    assert asked(model, "Now?") == [then]


def test_it_is_checked_and_read_back(chat):
    assert "needs both" in chat.refusal("models.setFallback", {"model": "local/alpha"})
    assert "can't run" in chat.refusal("models.setFallback", ALPHA | {"provider": "claude"})
    assert chat.call("models.getFallback")["fallback"]["model"] == "local/beta"
    assert chat.call("models.setFallback") == {"fallback": None}


def test_a_fallback_that_was_removed_during_the_turn_gets_nothing(chat, model):
    hold = model.hold()
    model.on("Hello", Reply("Looking.", calls=[("read", {"path": "README.md"})], hold=hold), Reply(error=QUOTA))
    turn = chat.send("Hello.")
    until(lambda: model.turns("Hello"), "the model is asked")
    chat.call("models.setFallback", {})
    hold.set()
    assert (chat.ending(turn), asked(model, "Hello")) == ("failed", ["alpha", "alpha"])
