"""Host settings as the engine takes and reports them. `providers/test_host_settings.py` shows that they hold."""

from pathlib import Path

import pytest

from adeproj.chat.context.permissions import Policy, decide_by_mode
from adeproj.providers.protocol import Effect
from tests.support.product import ALPHA, CLAUDE, CODEX

WEB = {"url": "http://127.0.0.1:9/mcp", "headers": {"Authorization": "Bearer dummy-mcp-secret"}}
PI = {"provider": "pi", "model": "default"}


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ({"permissionPolicy": {"deniedTools": ["Bash"]}}, "fallback"),
        ({"permissionPolicy": {"fallback": "allow"}}, "fallback"),
        ({"permissionPolicy": {"fallback": "ask", "denyTools": ["Bash"]}}, "denyTools"),
        ({"permissionPolicy": {"fallback": "ask", "deniedTools": ["Bash(rm:*)"]}}, "deniedTools"),
        ({"permissionPolicy": {"fallback": "deny", "sandboxRoot": "here"}}, "absolute"),
        ({"permissionPolicy": {"fallback": "deny"}, "permissionMode": "always-allow"}, "not both"),
        ({"mcpServers": {"ade-cto": WEB}}, "the server's own"),
        ({"mcpServers": {"stock_": WEB}}, "end in `_`"),
        ({"mcpServers": {"stock": {"url": "file:///etc"}}}, "http or https"),
        ({"mcpServers": {"stock": WEB | {"headers": {"A": "b\r\nC: d"}}}}, "headers"),
        ({"strictMcpConfig": "no"}, "strictMcpConfig"),
        ({"settingSources": "everything"}, "settingSources"),
        ({"instructions": {"mode": "replace", "text": " "}}, "instructions"),
        (PI, "never asks"),
        (PI | {"permissionMode": "full-auto", "mcpServers": {"stock": WEB}}, "takes no MCP servers"),
    ],
)
def test_an_invalid_payload_creates_nothing(embedded, settings, hint):
    project = embedded.new_project()
    assert hint in project.refusal("chat.create", ALPHA | settings)
    assert project.call("chat.list")["sessions"] == []


def test_only_an_admin_adds_a_server_that_launches_a_command(chat):
    token = chat.add_user("keeper", "owner")
    assert "Only an admin" in chat.refusal("chat.create", ALPHA | {"mcpServers": {"x": {"command": "sh"}}}, token=token)


def test_reports_follow_the_runtime_and_no_secret_comes_back(embedded, chat):
    assert chat.call("chat.getSummary")["mcpCapability"] is None
    settings = {"instructions": "Be brief.", "settingSources": "none", "permissionPolicy": {"fallback": "deny"}}
    chat = chat.new_chat(CLAUDE, mcpServers={"stock": WEB}, **settings)

    def levels(summary):
        assert "dummy-mcp-secret" not in str(summary)
        return [
            summary[f"{name}Capability"]["level"] for name in ("mcp", "instructions", "settingSources", "permission")
        ]

    assert levels(chat.call("chat.getSummary")) == ["enforced", "applied", "applied", "enforced"]
    assert levels(chat.call("chat.updateSession", CODEX)) == ["best-effort", "applied", "best-effort", "best-effort"]
    assert "MCP servers" in chat.refusal("chat.updateSession", PI)
    assert not [file for file in embedded.home.glob("*.sqlite3*") if b"dummy-mcp-secret" in file.read_bytes()]


def write(*paths):
    return Effect("write", tuple(map(Path, paths)))


@pytest.mark.parametrize(
    ("policy", "tool", "effect", "outcome"),
    [
        ({"deniedTools": ["bash"], "allowedTools": ["*"]}, "Bash", Effect("command"), "deny"),
        ({"deniedTools": ["askUser"]}, "askUser", Effect("server"), "deny"),
        ({"allowedTools": ["mcp:my-stock:c*"]}, "mcp__my_stock__count", Effect("other"), "allow"),
        ({"deniedTools": ["mcp:stock:items.*"]}, "mcp__stock__items_delete", Effect("other"), "deny"),
        ({"deniedTools": ["mcp:stock:items:delete"]}, "mcp__stock__items_delete", Effect("other"), "deny"),
        ({"deniedTools": ["mcp:stock:items_delete"]}, "mcp__stock__items/delete", Effect("other"), "deny"),
        ({"autoApproveMcpServers": ["stock"]}, "mcp__stockpile__count", Effect("other"), "ask"),
        ({"sandboxRoot": "/w"}, "Write", write("/w/a"), "allow"),
        ({"sandboxRoot": "/w"}, "Write", write("/w/a", "/w2/b"), "ask"),
        ({"sandboxRoot": "/w"}, "Read", Effect("read", (Path("/w/../etc"),)), "ask"),
        ({"sandboxRoot": "/w"}, "Write", write("/w/.codex/config.toml"), "ask"),
        ({"sandboxRoot": "/w"}, "Read", Effect("read", (Path("/w/.git/config"),)), "allow"),
        ({"sandboxRoot": "/w/.claude/lane"}, "Write", write("/w/.claude/lane/a"), "allow"),
        ({"sandboxRoot": "/w"}, "Bash", Effect("command", command="ls /w"), "ask"),
        ({}, "Read", Effect("read"), "allow"),
        ({"fallback": "deny"}, "Read", Effect("read"), "deny"),
    ],
)
def test_a_policy_decides_in_its_order(policy, tool, effect, outcome):
    assert Policy.parse({"fallback": "ask"} | policy).decide(tool, effect).outcome == outcome


@pytest.mark.parametrize(
    ("mode", "outcomes"),
    [
        ("plan", "allow deny deny ask deny deny"),
        ("default", "allow ask ask ask ask ask"),
        ("edit", "allow allow ask ask ask ask"),
        ("full-auto", "allow allow allow allow allow allow"),
    ],
)
def test_each_preset_has_its_reach(mode, outcomes):
    effects = (Effect("read"), write("/w/a"), write("/elsewhere"), Effect("command"), Effect("other"))
    effects += (write("/w/a", "/w/lib/.Git/config"),)
    assert [decide_by_mode(mode, effect, Path("/w")).outcome for effect in effects] == outcomes.split()
