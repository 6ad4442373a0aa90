import asyncio
from pathlib import Path

import pytest

from adeproj.chat.context.budget import Budget
from adeproj.chat.inputs import screening
from adeproj.chat.running import host, lifecycle
from adeproj.chat.running.writer import EventWriter, Stream
from adeproj.chat.turns import queue
from adeproj.providers.events import ToolCall
from adeproj.providers.protocol import Effect
from adeproj.walls.judge.calls import Attempt, judge
from adeproj.walls.models import AuditEntry
from cto.thread.surface import CtoSurface
from tests.support.repos import git


@pytest.fixture
def outcome(tmp_path):
    (mirror := tmp_path / "shop/.ade/cto").mkdir(parents=True)
    (tmp_path / "shop/shortcut").symlink_to(mirror)
    places = {"workspace": tmp_path / "shop", "writable": True, "read_only": (mirror,), "hidden": (tmp_path / "state",)}
    usual = {"tool": "Tool", "args": {}, "sandboxed": False, "frozen": False, "own_remotes": ()}
    return lambda effect, **others: judge(Attempt(effect=effect, **places | usual | others)).outcome


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("shop/src/new.py", "allow"),
        ("shop/src/../.ade/cto/MEMORY.md", "deny"),
        ("shop/shortcut/MEMORY.md", "deny"),
        ("shop/../elsewhere", "hold"),
        ("shop-2/file", "hold"),
        ("state/secret-key", "deny"),
    ],
)
def test_a_write_is_judged_by_where_it_really_lands(outcome, tmp_path, path, expected):
    assert outcome(Effect("write", (tmp_path / path,))) == expected


def test_a_sandboxed_agent_has_a_tmp_of_its_own_and_is_not_asked_about_what_cannot_work(outcome):
    paths = ("/tmp/no-such-notes.md", "/srv/notes.md")
    assert [outcome(Effect("write", (Path(path),)), sandboxed=True) for path in paths] == ["allow", "deny"]
    removal = Effect("command", command="rm -rf /tmp/no-such-build")
    assert [outcome(removal, sandboxed=sandboxed) for sandboxed in (True, False)] == ["allow", "hold"]


def test_with_no_sandbox_the_cto_reads_the_checkout_and_asks_before_it_changes_it(outcome, tmp_path):
    commands = ("git log -3 && grep -r bell . | head", "rm -r src", "echo x > README.md", "git commit -am Work")
    outcomes = [outcome(Effect("command", command=command), writable=False) for command in commands]
    assert outcomes == ["allow", "hold", "hold", "hold"]
    assert outcome(Effect("write", (tmp_path / "shop/README.md",)), writable=False) == "deny"


def test_a_pull_request_passes_only_where_it_must_land_on_the_projects_own_repository(outcome, tmp_path):
    def opening(options=""):
        return outcome(Effect("command", command=f"gh pr create --fill {options}"), own_remotes=(own,))

    git(tmp_path / "shop", "init", "-q")
    git(tmp_path / "shop", "remote", "add", "origin", own := "git@github.com:example/shop.git")
    assert [opening(), opening("-R example/other")] == ["allow", "hold"]
    git(tmp_path / "shop", "remote", "add", "upstream", "git@github.com:example/other.git")
    assert [opening(), opening("-R example/shop")] == ["hold", "allow"]


@pytest.mark.parametrize(
    ("tool", "command", "usually", "frozen"),
    [
        ("bash", "make test", "allow", "allow"),
        ("bash", "git reset --hard", "hold", "hold"),
        ("bash", "git reset --hard; npm publish", "hold", "deny"),
        ("mcp__mail__list_threads", "", "allow", "allow"),
        ("mcp__mail__send_reply", "", "hold", "deny"),
        ("mcp__mail__zap", "", "ask", "deny"),
        ("TodoWrite", "", "allow", "allow"),
    ],
)
def test_a_freeze_refuses_whatever_may_be_outward(outcome, tool, command, usually, frozen):
    effect = Effect("command", command=command) if command else Effect("other")
    assert [outcome(effect, tool=tool, frozen=each) for each in (False, True)] == [usually, frozen]


@pytest.mark.django_db(transaction=True)  # the judge reads from another thread
def test_a_call_is_refused_if_the_judge_fails(thread, owner, monkeypatch):
    queue.send_message(thread.id, owner, "Go.")
    stream, budget = Stream(EventWriter(), lifecycle.claim(thread.id)), Budget(8192)
    turn_host = host.TurnHost(stream, on_cap_reached=pytest.fail)
    turn_host.briefing = CtoSurface().brief(thread, budget)
    call = ToolCall(tool="readMemory", args={})
    assert asyncio.run(turn_host.judge(call, Effect("server"))) is None
    monkeypatch.setattr(screening, "judge", lambda attempt: 1 / 0)
    assert "refused" in asyncio.run(turn_host.judge(call, Effect("server"))).text
    assert [*AuditEntry.objects.values_list("rule", "outcome")] == [
        ("judge-failed", "refused"),
        ("ordinary", "allowed"),
    ]
