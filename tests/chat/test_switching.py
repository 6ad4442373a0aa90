from tests.support.model_server import Reply
from tests.support.product import ALPHA
from tests.support.waiting import until
from tests.support.wire_formats import SIGNATURE

BETA = {"provider": "api", "model": "local/beta"}
ANTHROPIC = {"provider": "api", "model": "anthropic/claude-opus-5-5"}
OPENAI = {"provider": "api", "model": "openai/gpt-6.2-sol"}


def test_the_thread_and_the_identity_follow_each_other(cto, model):
    assert cto.call("chat.updateSession", BETA)["model"] == "local/beta"
    assert cto.call("cto.getState")["identity"]["modelPreferences"]["model"] == "local/beta"
    cto.call("cto.updateIdentity", {"patch": {"modelPreferences": ALPHA}})
    assert cto.call("chat.getSummary")["model"] == "local/alpha"

    identity = cto.root / ".ade/cto/identity.yaml"
    identity.write_text(identity.read_text().replace("local/alpha", "local/tiny"))
    until(lambda: cto.call("chat.getSummary")["model"] == "local/tiny", "the edit is taken in")
    cto.say("Who are you now?")
    assert model.turns("Who are you now?")[0].body["model"] == "tiny"


def test_a_switch_waits_for_the_running_turn_and_flushes_before_the_next(cto, model):
    hold = model.hold()
    model.on("We decided", Reply(calls=[("readMemory", {})], hold=hold), Reply("Noted."))
    running = cto.send("We decided on SQLite.")
    until(lambda: model.turns("We decided"), "the turn begins")
    queued = cto.send("Carry on.")
    cto.call("chat.updateSession", BETA)
    assert cto.call("cto.getMemory")["threadState"] == ""
    hold.set()
    assert (cto.ending(running), cto.ending(queued)) == ("completed", "completed")
    assert [request.body["model"] for request in model.turns("We decided")] == ["alpha", "alpha", "beta"]
    assert "We decided on SQLite. → Noted." in model.turns("Carry on.")[0].system
    cto.settle()
    assert len(cto.events("system_notice")) == 1
    assert cto.call("cto.getState")["recentSessions"][0]["modelId"] == "local/alpha"


def test_an_unknown_model_is_refused_with_the_choices(embedded, model):
    cto = embedded.new_project().open()
    for change, hint in [({"provider": "nope"}, "claude, codex, api"), ({"model": "alpha"}, "local/NAME")]:
        reply = embedded.post("chat.updateSession", {"sessionId": cto.session_id, **change}, projectId=cto.project_id)
        assert (reply.status_code, hint in reply.json()["error"]["message"]) == (400, True)
    assert cto.call("chat.getSummary")["model"] == "local/alpha"


def test_effort_and_fast_reach_the_vendors_that_have_them(embedded, model):
    cto = embedded.new_project().open()
    for selection in (ANTHROPIC, OPENAI, BETA):
        cto.call("chat.updateSession", selection | {"reasoningEffort": "low", "fastMode": True})
        assert cto.answer(cto.say(f"Hello {selection['model']}")) == "Understood."
    anthropic, openai, local = (model.turns(f"Hello {s['model']}")[0] for s in (ANTHROPIC, OPENAI, BETA))
    assert (anthropic.body["output_config"]["effort"], anthropic.body["speed"]) == ("low", "fast")
    assert (openai.body["reasoning"]["effort"], openai.body["service_tier"]) == ("low", "priority")
    assert not {"reasoning_effort", "service_tier"} & local.body.keys()
    assert "dummy" not in local.headers["authorization"]


def test_case_6_signed_reasoning_and_odd_call_ids_do_not_cross_a_switch(embedded, model):
    cto = embedded.new_project().open(ANTHROPIC)
    lookup = Reply(calls=[("searchMemory", {"query": "x"})], call_id="fn.lookup:0", thinking="Let me look.")
    model.on("Look it up", lookup)
    turn = cto.say("Look it up.")
    assert cto.events("reasoning", turn)[0]["text"] == "Let me look."
    assert SIGNATURE in model.turns("Look it up")[1].conversation  # its own vendor needs it within the turn

    for selection in (ALPHA, OPENAI, ANTHROPIC):
        cto.call("chat.updateSession", selection)
        cto.say(f"Now on {selection['model']}")
        history = model.turns(f"Now on {selection['model']}")[0].conversation
        assert history.count(cto.events("tool_call", turn)[0]["itemId"]) == 2  # the call and its result
        assert "fn.lookup" not in history


def test_a_chat_with_no_turn_yet_switches_without_a_notice(chat):
    chat.call("chat.updateSession", BETA)
    chat.say("Hello.")
    assert not chat.events("system_notice")
