"""What every runtime must do, on the real programs. They share one chat each, since some take seconds to start."""

from contextlib import suppress

import psutil
import pytest

from tests.support.dialects import shell, write_file
from tests.support.model_server import TOO_LONG, Reply
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE
from tests.support.waiting import all_gone, until

RUNTIMES = {
    "claude": (CLAUDE, "anthropic/claude-opus-5-5"),
    "codex": (CODEX, "openai/gpt-6.1-sol"),
    "codex-scripted-tools": (CODEX | {"model": "openai/gpt-6.1-sol"}, "openai/gpt-5.5"),
    "opencode": (OPENCODE, "local/beta"),
    "api": (ALPHA, "local/beta"),
}
SECRETS = ("ADE_HOME", "ADE_LOCAL", "dummy-openai-key", "dummy-anthropic-key", "apiKey", "PASSWORD")


@pytest.fixture(scope="module", params=RUNTIMES)
def runtime(request):
    return RUNTIMES[request.param]


@pytest.fixture(scope="module")
def shared_chat(embedded, runtime):
    return embedded.new_project().new_chat(runtime[0])


@pytest.fixture
def chat(shared_chat, model):
    yield shared_chat
    shared_chat.call("chat.interrupt")
    shared_chat.settle()


def results(chat, turn):
    return [(event["status"], event["result"]) for event in chat.events("tool_result", turn)]


def test_it_streams_and_reports_its_tokens(chat, model):
    model.on("Count", Reply(["one ", "two ", "three"], delay=0.2, input_tokens=1234))
    turn = chat.say("Count to three.")
    assert chat.answer(turn) == "one two three"
    assert len(chat.events("text", turn)) > 1
    assert f"working in the git checkout at {chat.root}" in model.turns("Count")[0].system
    (done,) = chat.events("done", turn)
    assert done["usage"] == {"inputTokens": 1234, "outputTokens": 7}
    assert 1234 <= done["contextTokens"] <= 1241


def test_it_calls_the_servers_tools_and_waits_for_an_answer(chat, model):
    ask = Reply(calls=[("askUser", {"questions": [{"question": "Which city?"}]})], input_tokens=1000)
    model.on("Ask me", ask, Reply("Thanks.", input_tokens=2000))
    turn = chat.send("Ask me.")
    chat.call("chat.respondToInput", {"itemId": chat.pending()["itemId"], "responseText": "Tromsø"})
    assert (chat.ending(turn), chat.answer(turn)) == ("completed", "Thanks.")
    assert [event["tool"] for event in chat.events("tool_call", turn)] == ["askUser"]
    assert [status for status, _ in results(chat, turn)] == ["completed"]
    assert "Tromsø" in model.turns("Ask me")[1].conversation
    assert chat.events("done", turn)[0]["usage"] == {"inputTokens": 3000, "outputTokens": 14}


def test_a_command_waits_for_approval_and_sees_no_secret_of_the_server(chat, model):
    model.on("Run it", Reply(calls=[shell("touch ran.txt; env; pwd")]))
    turn = chat.send("Run it.")
    assert chat.pending()["sessionScope"] == "the command touch ran.txt; env; pwd"
    assert not (chat.root / "ran.txt").exists()
    chat.decide("accept")
    assert chat.ending(turn) == "completed"
    assert (chat.root / "ran.txt").exists()
    ((status, output),) = results(chat, turn)
    assert (status, str(chat.root) in output) == ("completed", True)
    assert not [secret for secret in SECRETS if secret in output]


# The shell of `api` always starts in the project.
@pytest.mark.parametrize("runtime", ["claude", "codex", "opencode"], indirect=True)
def test_a_yes_for_the_session_does_not_cover_another_folder(chat, model, runtime):
    (inner := chat.root / "inner").mkdir()
    command = "touch here; cd inner"  # Claude Code's shell stays there, and the others are told the folder
    again = shell(command) if runtime[0] == CLAUDE else shell(command, workdir=str(inner))
    model.on("In two places", *(Reply(calls=[call]) for call in (shell(command), again, shell(f"cd {chat.root}; ls"))))
    turn = chat.send("In two places.")
    chat.decide("accept_for_session")
    assert chat.pending()["sessionScope"] == f"the command cd {inner} && {command}"
    chat.decide("decline")
    chat.decide("accept")
    assert chat.ending(turn) == "completed"
    assert not (inner / "here").exists()


def test_a_file_change_waits_for_approval(chat, model):
    model.on("Write it", Reply(calls=[write_file(chat.root / "notes.txt")]))
    turn = chat.send("Write it.")
    assert chat.pending()["description"] == f'Change "{chat.root}/notes.txt"'
    assert not (chat.root / "notes.txt").exists()
    chat.decide("accept")
    assert chat.ending(turn) == "completed"
    assert (chat.root / "notes.txt").read_text() == "written\n"


def test_a_declined_call_does_not_run_and_the_model_hears_the_note(chat, model):
    model.on("Remove", Reply(calls=[shell("rm README.md")]))
    turn = chat.send("Remove the readme.")
    chat.decide("decline", responseText="We still need that file.")
    assert chat.ending(turn) == "completed"
    chat.settle()
    assert (chat.root / "README.md").exists()
    assert results(chat, turn) == [("failed", "owner declined this call.")]
    assert model.turns("We still need that file.")


def test_the_judge_denies_without_asking(chat, model):
    model.on("Overwrite", Reply(calls=[write_file(chat.root / ".ade/new.md")]))
    turn = chat.say("Overwrite the state.")
    assert results(chat, turn) == [("failed", f"{chat.root}/.ade is read-only to agents.")]
    assert not (chat.root / ".ade/new.md").exists()


def test_a_steer_joins_the_running_turn(chat, model):
    hold = model.hold()
    model.on("Prefer blue", Reply("Blue it is."))
    # It keeps working, since a program may take a moment to notice what it was handed.
    model.on("Look around", *(Reply(calls=[("readToolOutput", {"id": str(n)})], hold=hold) for n in range(10)))
    turn = chat.send("Look around.")
    until(lambda: model.turns("Look around"), "the model is asked")
    steer = chat.call("chat.steer", {"text": "Prefer blue."})["steerId"]
    until(lambda: chat.is_handed_over(steer), "the runtime has the steer")
    hold.set()
    assert chat.ending(turn) == "completed"
    assert chat.answer(turn).endswith("Blue it is.")
    assert (chat.states(steer)[-1], chat.ending(steer)) == ("inline", "completed")
    model.reset()
    chat.say("And then?")
    assert model.turns("And then?")[0].conversation.count("Prefer blue.") == 1


def test_a_steer_during_the_last_words_is_answered_once(chat, model):
    _, hold = chat.begin(model, "Sum up.")
    model.on("Shorter, please", Reply("Short."))
    steer = chat.call("chat.steer", {"text": "Shorter, please."})["steerId"]
    until(lambda: chat.is_handed_over(steer), "the runtime has the steer")
    hold.set()
    assert chat.ending(steer) == "completed"
    chat.settle()
    assert [event["text"] for event in chat.events("text")][-2:] == ["The first half", "Short."]
    assert len(model.turns("Shorter, please")) == 1


@pytest.mark.parametrize("runtime", ["opencode"], indirect=True)
def test_a_request_that_a_stop_leaves_unreported_counts_as_unknown(chat, model):
    model.on("Look, then act", Reply(calls=[("readToolOutput", {"id": "1"})]), Reply(calls=[shell("true")]))
    before = chat.call("chat.getSummary")["usage"]["unpricedRequests"]
    turn = chat.send("Look, then act.")
    chat.decide("cancel")
    assert chat.ending(turn) == "interrupted"
    assert chat.call("chat.getSummary")["usage"]["unpricedRequests"] == before + 2  # a local model has no price


def test_it_is_interrupted_and_goes_on(chat, model):
    turn, _ = chat.begin(model)
    chat.call("chat.interrupt")
    assert (chat.ending(turn), chat.answer(turn)) == ("interrupted", "The first half")
    assert chat.answer(chat.say("Go on.")) == "Understood."
    assert "Explain it." in model.turns("Go on.")[0].conversation


@pytest.mark.parametrize("status", [429, 529])
def test_a_busy_vendor_is_waited_for_in_plain_sight(chat, model, status, runtime):
    kind = "rate_limit_error" if status == 429 else "overloaded_error"
    busy = (status, {"type": "error", "error": {"type": kind, "message": "Slow down."}})
    model.on(f"Busy {status}", Reply(error=busy, retry_after=1), Reply("Here I am."))
    turn = chat.say(f"Busy {status}?")
    assert chat.answer(turn) == "Here I am."
    is_silent = runtime[0]["provider"] == "codex" and status == 529  # it tells nobody of its first, quick retries
    assert [notice["noticeKind"] for notice in chat.events("system_notice", turn)] == ([] if is_silent else ["retry"])


@pytest.mark.parametrize(
    ("status", "error", "code", "advice"),
    [
        (401, {"type": "authentication_error", "message": "invalid x-api-key"}, "model_not_ready", "valid key"),
        (
            429,
            {"type": "insufficient_quota", "code": "insufficient_quota", "message": "You exceeded your current quota"},
            "quota_exhausted",
            "Add credit",
        ),
    ],
    ids=["key", "quota"],
)
def test_a_refusal_says_what_to_do(chat, model, status, error, code, advice, runtime):
    if runtime[0] == CLAUDE and code == "quota_exhausted":  # Anthropic's way of saying it
        status, error = 400, {"type": "invalid_request_error", "message": "Your credit balance is too low."}
    model.on(f"Refuse {code}", *[Reply(error=(status, {"type": "error", "error": error}))] * 12)
    (shown,) = chat.events("error", chat.say(f"Refuse {code}.", expect="failed"))
    assert (shown["errorInfo"], advice in shown["message"]) == (code, True)


def test_compaction_clears_its_context(chat, model):
    chat.say("The old topic.")
    chat.call("chat.compact")
    chat.say("Something unrelated.")
    assert "The old topic." not in model.turns("Something unrelated.")[0].conversation


def test_an_overflow_is_compacted_and_retried_within_the_turn(chat, model):
    chat.say("Something long.")
    model.on("Too much", Reply(error=TOO_LONG))
    turn = chat.say("Too much.")
    assert chat.events("context_compact", turn)
    assert chat.answer(turn) == "Understood."


def test_it_switches_models_and_keeps_the_history(chat, model, runtime):
    selection, other = runtime
    chat.say("Before the switch.")
    for name in (other, selection["model"]):
        chat.call("chat.updateSession", {"model": name})
        chat.say(f"Now on {name}.")
        (request,) = model.turns(f"Now on {name}.")
        assert request.body["model"] == name.partition("/")[2]
        assert "Before the switch." in request.conversation


def test_a_cap_stops_a_loop_of_calls_that_never_run(chat, model):
    spent = chat.call("usage.report")["total"]
    chat.call("usage.setCap", {"period": "month", "tokens": spent["inputTokens"] + spent["outputTokens"] + 1500})
    # The third answer never ends, so only a stop can end the turn.
    unknown = [Reply(calls=[(f"noSuchTool{number}", {})], input_tokens=1000) for number in range(2)]
    model.on("Go in circles", *unknown, Reply("And", hold=model.hold()))
    try:
        chat.say("Go in circles.", expect="interrupted")
        until(lambda: chat.call("usage.listCaps")["heldMessages"], "its continuation is held")
    finally:
        chat.call("chat.interrupt")
        chat.call("usage.setCap", {"period": "month"})


def sleepers_of(chat):
    """They are looked for from outside, since a sandbox numbers its processes by itself."""
    found = []
    for process in chat.product.descendants():
        with suppress(psutil.NoSuchProcess):
            if process.name() == "sleep" and process.cwd() == str(chat.root):
                found.append(process)
    return found


def start_sleepers(chat, model):
    """A turn whose command has a child and a daemon."""
    model.on("Sleep", Reply(calls=[shell("(setsid sleep 300 >/dev/null 2>&1 &); sleep 300 & wait")]))
    turn = chat.send("Sleep.")
    chat.decide("accept")
    until(lambda: len(sleepers_of(chat)) == 2, "they have started")
    return turn, sleepers_of(chat)


def test_no_process_outlives_an_interrupted_turn(chat, model):
    turn, sleepers = start_sleepers(chat, model)
    chat.call("chat.interrupt")
    assert chat.ending(turn) == "interrupted"
    assert all_gone(sleepers)


def test_after_a_kill_no_process_is_left_and_each_chat_resumes(new_product, model):
    """All in one server, which is slow to start. Codex is last, because it waits only ten seconds for a command."""
    product, chats = new_product().start(), []
    for number, selection in enumerate((OPENCODE, CLAUDE, ALPHA, CODEX)):
        chat = product.new_project().new_chat(selection)
        model.on(f"Word {number}", Reply(f"Answer {number}"))
        chat.say(f"Word {number}")
        chats.append((chat, start_sleepers(chat, model)[0]))
    started = product.descendants()
    assert len(started) > 8
    product.kill()
    until(lambda: all_gone(started), "all that the server started has ended")

    product.start()
    for number, (chat, turn) in enumerate(chats):
        assert chat.ending(turn) == "interrupted"
        chat.say(f"Back again {number}.")
        history = model.turns(f"Back again {number}.")[0].conversation
        assert f"Answer {number}" in history
        assert "Interrupted before it returned" in history
