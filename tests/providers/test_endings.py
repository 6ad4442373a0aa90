"""An answer is whole, or the user is told. This holds on every runtime and wire format, on the real programs."""

import time

import pytest

from tests.support.dialects import shell
from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE
from tests.support.waiting import until

RUNTIMES = {
    "chat-completions": ALPHA,
    "messages": CLAUDE | {"provider": "api"},
    "responses": CODEX | {"provider": "api"},
    "claude": CLAUDE,
    "codex": CODEX,
    "opencode": OPENCODE,
}
HALF = "Yes, drop the table, but only after"
WHOLE = "Back it up first."


def only(*names):
    return pytest.mark.parametrize("shared_chat", names, indirect=True)


def fault(status, message="A passing fault.", kind="api_error", **fields):
    return Reply(error=(status, {"type": "error", "error": {"type": kind, "message": message}}), **fields)


@pytest.fixture(scope="module", params=RUNTIMES)
def shared_chat(embedded, request):
    return embedded.new_project().new_chat(RUNTIMES[request.param], permissionMode="full-auto")


@pytest.fixture
def chat(shared_chat, model):
    yield shared_chat
    shared_chat.call("chat.interrupt")
    shared_chat.call("chat.compact")
    shared_chat.settle()


def notices(chat, turn):
    return [notice["noticeKind"] for notice in chat.events("system_notice", turn)]


def error_of(chat, text):
    (error,) = chat.events("error", chat.say(text, expect="failed"))
    return error


@pytest.mark.parametrize("how", ["closed", "reset", "error frame"])
def test_an_answer_that_breaks_off_starts_over_in_plain_sight(chat, model, how):
    model.on("May I", Reply(HALF, fault=how), Reply(WHOLE), Reply(WHOLE))
    turn = chat.say("May I drop it?")
    assert notices(chat, turn) == ["retry"]
    assert chat.answer(turn) == WHOLE
    chat.say("And then?")
    history = model.turns("And then?")[0].conversation
    assert (HALF in history, WHOLE in history) == (False, True)


@pytest.mark.parametrize("how", ["unanswered", "empty"])
def test_a_connection_that_drops_before_the_first_word_is_retried(chat, model, how):
    model.on("Hello", Reply(fault=how))
    assert chat.answer(chat.say("Hello?")) == "Understood."


def test_half_a_call_never_runs(chat, model):
    model.on("Mark it", Reply(calls=[shell("touch half-of-a-long-name.txt")], fault="closed"))
    turn = chat.say("Mark it.")
    assert chat.answer(turn) == "Understood."
    assert not list(chat.root.glob("half*"))


def test_a_servers_fault_is_retried(chat, model):
    model.on("Is it up", fault(500), fault(504, retry_after=0))
    assert chat.answer(chat.say("Is it up?")) == "Understood."


@only("chat-completions", "messages", "responses")
@pytest.mark.parametrize("status", [408, 500, 502, 503, 504, 520, 529])
def test_each_passing_status_is_retried_when_the_vendor_says(chat, model, status):
    model.on("Is it up", fault(status, retry_after=0))
    (notice,) = chat.events("system_notice", chat.say("Is it up?"))
    assert notice["message"].endswith("Retry 1 of 5 follows in 0 s.")


@only("chat-completions", "messages", "responses")
@pytest.mark.parametrize("status", [400, 404, 501])
def test_a_lasting_fault_is_not_retried(chat, model, status):
    model.on("Is it up", fault(status, "Not in this life."))
    assert "Not in this life." in error_of(chat, "Is it up?")["message"]


def test_an_answer_at_its_length_limit_is_shown_as_cut_off(chat, model):
    model.on("Go on at length", *[Reply(HALF, finish="length")] * 9)  # Claude Code asks for the rest a few times
    assert error_of(chat, "Go on at length.")["errorInfo"] == "answer_cut_off"


@only("chat-completions", "messages", "responses")
def test_a_call_at_the_length_limit_does_not_run(chat, model):
    model.on("Mark it", Reply(calls=[shell("touch marked.txt")], finish="length"))
    assert not chat.events("tool_call", chat.say("Mark it.", expect="failed"))


@only("chat-completions")
def test_an_empty_answer_is_a_failure(chat, model):
    model.on("Well", Reply(""))
    assert error_of(chat, "Well?")["message"] == "local/alpha gave an empty answer."


def test_a_refused_turn_stays_out_of_later_requests(chat, model):
    chat.say("A harmless start.")
    model.on("forbidden topic", Reply(HALF, finish="refusal"))
    turn = chat.say("A forbidden topic.", expect="failed")
    assert chat.events("error", turn)[0]["errorInfo"] == "answer_refused"
    assert "can't be carried on" in chat.refusal("chat.recoverTurn", {"turnId": turn, "action": "retry_same_runtime"})
    chat.say("Something else.")
    sent = model.turns("Something else.")[0].text
    assert ("A harmless start." in sent, "forbidden topic" in sent, HALF in sent) == (True, False, False)


def test_a_refused_turn_does_not_return_through_memory(embedded, model):
    cto = embedded.new_project().open()
    model.on("zebra venom", Reply(HALF, finish="refusal"))
    cto.say("Our goal is to brew zebra venom in the staging cluster.", expect="failed")
    cto.call("chat.compact")
    cto.say("What do we brew in the staging cluster?")
    later = [request for request in model.requests if "What do we brew" in request.text or not request.is_turn]
    assert later
    assert not [request for request in later if "zebra" in request.text]


def test_a_passing_limit_is_not_taken_for_the_usage_limit(chat, model):
    message = "Server is temporarily limiting requests (not your usage limit)"
    model.on("Hello", fault(429, message, "rate_limit_error", retry_after=1))
    assert notices(chat, chat.say("Hello?")) == ["retry"]


@only("claude", "codex")
def test_a_program_retries_by_itself_and_keeps_its_session(chat, model):
    chat.say("Begin.")
    model.on("Hello", fault(429, "Slow down.", "rate_limit_error", retry_after=1))
    (notice,) = chat.events("system_notice", chat.say("Hello?"))
    assert notice["message"].endswith("is rate limited or overloaded. Trying again.")
    first, second = model.turns("Hello?")
    assert first.conversation == second.conversation


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_stopped_answer_has_estimated_tokens(embedded, model, runtime):
    chat = embedded.new_project().new_chat(RUNTIMES[runtime])  # of its own, since a summary is paid for too
    before = chat.call("usage.report")["total"]
    model.on("Tell all", Reply("word " * 400, hold=model.hold()))
    turn = chat.send("Tell all.")
    until(lambda: chat.answer(turn), "the answer begins")
    chat.call("chat.interrupt")
    assert chat.ending(turn) == "interrupted"
    (done,) = chat.events("done", turn)
    assert done["usageEstimated"]
    assert 500 <= done["usage"]["outputTokens"] < 700  # Claude Code's own estimate is the larger
    assert model.turns("Tell all")[0].size / 80 < done["usage"]["inputTokens"] < model.turns("Tell all")[0].size / 2
    after = chat.call("usage.report")["total"]
    assert after["estimatedRequests"] == before["estimatedRequests"] + 1
    assert after["outputTokens"] == before["outputTokens"] + done["usage"]["outputTokens"]


def test_stopped_answers_reach_a_cap(embedded, model):
    chat = embedded.new_project().new_chat()
    chat.call("usage.setCap", {"period": "day", "tokens": 100})
    turn, _ = chat.begin(model)
    chat.call("chat.interrupt")
    chat.ending(turn)
    assert chat.call("usage.listCaps")["caps"][0]["state"] == "reached"


@only("chat-completions")
def test_tokens_are_estimated_for_a_server_that_reports_none(chat, model):
    model.on("Count", Reply("x" * 40, reports_usage=False))
    (done,) = chat.events("done", chat.say("Count."))
    assert (done["usageEstimated"], done["usage"]["outputTokens"]) == (True, 10)


def test_a_subscriptions_limit_is_read_from_claude_codes_fields(new_product, model):
    keys = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy-subscription-token"}
    chat = new_product(**keys).start().new_project().new_chat(CLAUDE)
    chat.call("models.setFallback", ALPHA)
    reset = int(time.time()) + 7200
    limit = {"status": "rejected", "reset": str(reset), "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    model.on("Hello", fault(429, "No words to go by.", "rate_limit_error", headers=headers))
    (notice,) = chat.events("system_notice", chat.say("Hello?"))
    assert notice["message"].startswith("anthropic/claude-sonnet-5-5 is out of quota")
    assert time.strftime("%Y-%m-%d %H:%M", time.gmtime(reset)) in notice["message"]


def test_codex_tells_when_its_limit_resets(embedded, model):
    chat = embedded.new_project().new_chat(CODEX)
    chat.call("models.setFallback", ALPHA)
    reset = int(time.time()) + 7200
    window = {"used-percent": "100", "window-minutes": "300", "reset-at": str(reset)}
    headers = {f"x-codex-primary-{name}": value for name, value in window.items()}
    model.on("Hello", fault(429, "No words to go by.", "usage_limit_reached", headers=headers))
    (notice,) = chat.events("system_notice", chat.say("Hello?"))
    assert time.strftime("%Y-%m-%d %H:%M", time.gmtime(reset)) in notice["message"]


def test_under_a_login_codex_falls_back_from_websockets(new_product, model):
    product = new_product(OPENAI_API_KEY="", ADE_SANDBOX="off")  # whose proxy would turn WebSockets away
    (product.user_home / ".codex").mkdir()
    (product.user_home / ".codex/auth.json").write_text('{"OPENAI_API_KEY": "dummy-login-key"}')
    chat = product.start().new_project().new_chat(CODEX)
    turn = chat.say("Hello?")
    assert (chat.answer(turn), set(notices(chat, turn))) == ("Understood.", {"retry"})
