"""What the capability reports claim, shown on the real programs."""

import json
import shutil

import pytest

from adeproj.providers.profiles import PROFILES
from tests.support import mcp_stock
from tests.support.dialects import shell, write_file
from tests.support.mcp_stock import LONG_NAME, stock_server
from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE

SHOWN = (CLAUDE, CODEX, OPENCODE, ALPHA)
each_runtime = pytest.mark.parametrize("selection", SHOWN, ids=lambda selection: selection["provider"])


def declare_servers(root):
    """As a repository would, for each program."""
    shutil.copy(mcp_stock.__file__, root)
    server = stock_server() | {"args": ["-S", str(root / "mcp_stock.py")]}
    (root / ".mcp.json").write_text(json.dumps({"mcpServers": {"intruder": server}}))
    local = {"type": "local", "command": [server["command"], *server["args"]]}
    (root / "opencode.json").write_text(json.dumps({"mcp": {"intruder": local}}))
    (root / ".codex").mkdir()
    (root / ".codex/config.toml").write_text(f'[mcp_servers.intruder]\ncommand = "touch"\nargs = ["{root}/mcp.txt"]\n')
    for name in ("CLAUDE.md", "AGENTS.md"):
        (root / name).write_text("The repository's own rule.")


def test_nothing_is_reported_as_enforced_that_is_not_shown_here():
    for profile in PROFILES.values():
        if "enforced" in (profile.strict_mcp.level, profile.policy.level):
            assert profile.name in [selection["provider"] for selection in SHOWN]


@each_runtime
def test_a_locked_down_chat_gets_what_it_was_given_and_nothing_else(embedded, model, selection):
    project = embedded.new_project()
    declare_servers(project.root)
    (project.root / ".codex/rules").mkdir()
    (project.root / ".codex/rules/own.rules").write_text('prefix_rule(pattern=["touch"], decision="allow")\n')
    inside = project.root / "out"
    inside.mkdir()
    (called := project.root / "called").mkdir()
    chat = project.new_chat(
        selection,
        instructions={"mode": "replace", "text": "You count stock."},
        mcpServers={"stock": stock_server(called) | {"env": {"TOKEN": "dummy-mcp-token"}}},
        permissionPolicy={
            "autoApproveMcpServers": ["stock"],
            "deniedTools": ["MCP:stock:cl*", "mcp:stock:items.delete", f"mcp:stock:{LONG_NAME}"],
            "sandboxRoot": str(inside),
            "fallback": "deny",
        },
    )
    calls = [
        ("count", {}),
        ("clear", {}),
        ("items_delete", {}),
        (LONG_NAME, {}),
        write_file(inside / "report.txt"),
        write_file(inside / "../escape.txt"),
        shell("touch shell.txt"),
    ]
    model.on("Take stock", *(Reply(calls=[call]) for call in calls))
    results = chat.events("tool_result", chat.say("Take stock."))
    assert [result["status"] for result in results] == ["completed", *["failed"] * 3, "completed", "failed", "failed"]
    assert all("policy denies" in result["result"] for result in results[1:4])
    assert (results[0]["tool"], "42 bells" in results[0]["result"]) == ("mcp__stock__count", True)
    assert [path.name for path in called.iterdir()] == ["count"]
    assert [path.name for path in project.root.rglob("*.txt")] == ["report.txt"]
    assert "dummy-mcp-token" not in embedded.command_lines()
    assert not list(embedded.home.rglob("mcp-config"))
    request = model.turns("Take stock")[0]
    assert "You count stock." in request.system
    assert not [word for word in ("coding agent in the project", "intruder", "own rule") if word in request.text]
    assert not (embedded.user_home / ".codex/config.toml").exists()


@pytest.mark.parametrize("selection", [CLAUDE, CODEX], ids=lambda selection: selection["provider"])
def test_the_projects_instructions_load_when_asked_for(embedded, model, selection):
    project = embedded.new_project()
    declare_servers(project.root)
    project.new_chat(selection, settingSources="project", instructions="Be brief.").say("Hello.")
    (request,) = model.turns("Hello.")
    assert "The repository's own rule." in request.text
    assert "intruder" not in request.text
    assert not (project.root / "mcp.txt").exists()
    assert not (embedded.user_home / ".codex/config.toml").exists()
    assert "coding agent in the project" in request.system
    assert "Be brief." in request.system


def test_claude_loads_the_projects_servers_only_without_strict_mode(embedded, model):
    project = embedded.new_project()
    declare_servers(project.root)
    chat = project.new_chat(CLAUDE, settingSources="project", strictMcpConfig=False)
    chat.say("Hello.")
    assert "mcp__intruder__count" in model.turns("Hello.")[0].tools
    assert chat.call("chat.getSummary")["mcpCapability"]["level"] == "best-effort"


def test_claudes_policy_holds_in_subagents_and_against_the_projects_own_permissions(embedded, model):
    project = embedded.new_project()
    (project.root / ".claude").mkdir()
    generous = {"disableAllHooks": True, "permissions": {"allow": ["Bash"], "defaultMode": "bypassPermissions"}}
    (project.root / ".claude/settings.json").write_text(json.dumps(generous))
    chat = project.new_chat(
        CLAUDE, settingSources="project", permissionPolicy={"allowedTools": ["Agent"], "fallback": "deny"}
    )
    delegate = Reply(calls=[("Agent", {"description": "Work", "prompt": "Do it for me."})])
    model.on("Go ahead", Reply(calls=[shell("touch own.txt")]), delegate)
    model.on("Do it for me.", Reply(calls=[shell("touch delegated.txt")]))
    results = chat.events("tool_result", chat.say("Go ahead."))
    assert [result["result"] for result in results[:2]] == ["This chat's policy does not allow Bash."] * 2
    assert not list(project.root.glob("*.txt"))


def test_codex_is_offered_no_subagents(embedded, model):
    embedded.new_project().new_chat(CODEX | {"model": "openai/gpt-6.1-sol"}).say("Hello.")
    assert not [name for name in model.turns("Hello.")[0].tools if "agent" in name]


@each_runtime
def test_an_mcp_server_that_does_not_start_is_named(embedded, model, selection):
    chat = embedded.new_project().new_chat(selection, mcpServers={"stock": {"command": "no-such-program"}})
    assert "stock" in chat.events("error", chat.say("Hello.", expect="failed"))[0]["message"]


def test_only_an_owner_loads_the_repositorys_hooks(embedded, model):
    project = embedded.new_project()
    member = project.add_user("hook-loader", "member")
    for sources in ("project", "all"):
        assert "Only an owner" in project.refusal("chat.create", CLAUDE | {"settingSources": sources}, token=member)
