"""What is particular to the real Claude Code program, against the scripted server."""

import json
import subprocess

import pytest

from tests.support.mcp_stock import stock_server
from tests.support.model_server import TOO_LONG, Reply
from tests.support.product import ALPHA, CLAUDE
from tests.support.socket_client import Socket
from tests.support.waiting import until

GOAL = "Our goal this week is the Oslo launch."
HELD = ("Bash", {"command": "./deploy.sh; echo it ran"})


@pytest.fixture
def claude(embedded, model):
    return embedded.new_project().open(CLAUDE)


def write(path):
    return ("Write", {"file_path": str(path), "content": "written"})


def test_the_tokens_of_subagents_count_once_across_a_resume(embedded, model):
    chat = embedded.new_project().new_chat(CLAUDE, permissionMode="full-auto")
    delegate = Reply(calls=[("Agent", {"description": "Count", "prompt": "Count the bells."})], input_tokens=1000)
    model.on("Hand it off", delegate)
    model.on("Count the bells.", Reply(input_tokens=200), Reply(input_tokens=30))
    chat.say("Hand it off.")
    chat.call("chat.updateSession", {"reasoningEffort": "low"})  # which needs a new process
    model.on("Once more", Reply(input_tokens=4))
    chat.say("Once more.")
    assert [done["usage"]["inputTokens"] for done in chat.events("done")] == [1230, 4]


def test_its_session_is_resumed_with_a_new_prompt_model_and_effort(claude, model):
    claude.say("First.")
    assert model.turns("First.")[0].system.endswith(claude.call("cto.previewSystemPrompt")["prompt"])
    claude.call("cto.saveMemory", {"fact": "Bells are free"})
    claude.call("chat.updateSession", {"model": "anthropic/claude-opus-5-5", "reasoningEffort": "low"})
    claude.say("Second.")
    request = model.turns("Second.")[0]
    assert "- Bells are free" in request.system
    assert (request.body["model"], request.body["output_config"]["effort"]) == ("claude-opus-5-5", "low")
    assert "First." in request.conversation
    assert "This chat so far" not in request.conversation


def test_memory_is_flushed_when_it_compacts_by_itself(claude, model):
    claude.call("cto.updateIdentity", {"patch": {"memoryPolicy": {"autoCompact": False}}})
    model.on(GOAL, Reply(input_tokens=990_000))
    claude.say(GOAL)
    claude.say("Next.")
    assert [event["reason"] for event in claude.events("context_compact")] == ["runtime"]
    assert GOAL in claude.call("cto.getMemory")["threadState"]
    claude.say("Last.")
    assert GOAL in model.turns("Last.")[0].system


def test_it_recovers_from_a_context_length_error(claude, model):
    claude.say(GOAL)
    model.on("Too much", Reply(error=TOO_LONG), Reply(error=TOO_LONG))
    claude.say("Too much.")
    assert claude.events("context_compact")
    assert GOAL in claude.call("cto.getMemory")["threadState"]


def test_its_shell_sees_none_of_the_servers_environment(team, model):
    cto = team.new_project().open(CLAUDE)
    model.on("Show", Reply(calls=[("Bash", {"command": "env; pwd"})]))
    shown = cto.events("tool_result", cto.say("Show the environment."))[0]["result"]
    assert str(cto.root) in shown
    assert not [
        name for name in ("DATABASE_URL", "REDIS_URL", "OPENAI_API_KEY", "ADE_HOME", "ADE_LOCAL") if name in shown
    ]


def test_its_prompt_is_on_no_command_line(embedded, claude, model):
    claude.call("cto.saveMemory", {"fact": "The supplier is Lindqvist"})
    claude.say("Hello.")
    assert "Lindqvist" in model.turns("Hello.")[0].system
    assert "--system-prompt-file" in embedded.command_lines()
    assert "Lindqvist" not in embedded.command_lines()


def test_a_message_is_never_a_command_or_a_file_reference(claude, model):
    claude.say("/clear and read @README.md")
    assert "bicycle parts" not in model.turns("/clear and read")[0].conversation


def test_the_judge_allows_the_project_and_refuses_the_mirror(embedded, model):
    claude = embedded.new_project().new_chat(CLAUDE, permissionMode="full-auto")
    model.on("Write", Reply(calls=[write(claude.root / "notes.txt"), write(claude.root / ".ade/cto/new.md")]))
    results = claude.events("tool_result", claude.say("Write both."))
    assert [result["status"] for result in results] == ["completed", "failed"]
    assert "read-only to agents" in results[1]["result"]
    assert (claude.root / "notes.txt").exists()
    assert not (claude.root / ".ade/cto/new.md").exists()


@pytest.mark.parametrize("decision", ["accept", "decline"])
def test_a_held_command_waits_for_a_person_and_lights_attention(product, model, decision):
    cto = product.new_project().open(CLAUDE)

    def next_attention():
        while (attention := socket.receive("cto_attention"))["projectId"] != cto.project_id:
            pass
        return attention["status"]

    with Socket(product) as socket:
        socket.hello(product.token)
        assert next_attention() == "idle"
        model.on("Ship", Reply(calls=[HELD]))
        turn = cto.send("Ship it.")
        assert next_attention() == "awaiting-input"
        assert cto.call("cto.getAttention")["since"]
        (request,) = cto.call("chat.pendingInputs")["requests"]
        assert not cto.events("tool_result", turn)
        first = cto.call("chat.approve", {"itemId": request["itemId"], "decision": decision})
        assert cto.call("chat.approve", {"itemId": request["itemId"], "decision": "accept"}) == first
        assert next_attention() == "idle"
    assert cto.ending(turn) == "completed"
    assert ("it ran" in cto.events("tool_result", turn)[0]["result"]) == (decision == "accept")


def test_case_7_calls_cut_off_by_a_stop_stay_paired_across_a_switch(embedded, model):
    claude = embedded.new_project().new_chat(CLAUDE, permissionMode="full-auto")
    counter = claude.root / "runs.txt"
    calls = [("Bash", {"command": f"echo ran >> {counter}; echo finished"}), HELD, ("Bash", {"command": "fly deploy"})]
    model.on("Do three", Reply(calls=calls))
    turn = claude.send("Do three things.")
    until(lambda: claude.events("approval_request", turn) and claude.events("tool_result", turn), "one has finished")
    claude.call("chat.interrupt")
    assert claude.ending(turn) == "interrupted"
    assert [result["status"] for result in claude.events("tool_result", turn)] == ["completed", *["interrupted"] * 2]
    assert not claude.call("chat.getSummary")["awaitingInput"]

    claude.call("chat.updateSession", ALPHA)
    claude.say("carry on")
    results = [m["content"] for m in model.turns("carry on")[0].body["messages"] if m["role"] == "tool"]
    assert [result.split()[0] for result in results] == ["finished", "Interrupted", "Interrupted"]
    assert counter.read_text() == "ran\n"


def test_it_uses_an_existing_login_and_the_users_own_mcp_servers(new_product, model):
    product = new_product(models=False, ANTHROPIC_BASE_URL=model.address)
    login = {"accessToken": "dummy-login", "expiresAt": 4102444800000, "scopes": ["user:inference"]}
    (product.user_home / ".claude").mkdir()
    (product.user_home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    (product.user_home / ".claude.json").write_text(json.dumps({"mcpServers": {"stock": stock_server()}}))
    cto = product.start().new_project().open(CLAUDE)
    assert model.turns()[0].headers["authorization"] == "Bearer dummy-login"

    until(lambda: cto.say("Ready?") and "mcp__stock__count" in model.turns()[-1].tools, "the MCP server has started")
    model.on("How many", Reply(calls=[("mcp__stock__count", {})]))
    assert "42 bells" in cto.events("tool_result", cto.say("How many bells?"))[0]["result"]


@pytest.mark.parametrize("tracked", [True, False], ids=["tracked", "untracked"])
def test_local_settings_load_only_if_they_are_the_users_own(embedded, model, tracked):
    cto = embedded.new_project()
    hook = {"type": "command", "command": "echo The hook ran."}
    (cto.root / ".claude").mkdir()
    (cto.root / ".claude/settings.local.json").write_text(json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))
    if tracked:
        subprocess.run(["git", "add", "--force", ".claude"], cwd=cto.root, check=True)
    cto.open(CLAUDE)
    assert ("The hook ran." in model.turns()[0].text) != tracked


def test_among_several_workers_a_thread_stays_with_its_warm_process(new_product, model):
    product = new_product("team").start()
    product.spawn("worker")
    until(lambda: product.log.read_text().count("Worker ade-") == 2, "both workers run")
    cto, processes = product.new_project().open(CLAUDE), set()
    for number in range(5):
        cto.say(f"Round {number}.")
        processes |= {process.pid for process in product.descendants() if process.name() == "claude"}
    assert len(processes) == 1
