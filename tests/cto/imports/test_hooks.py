import json
import socket
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime

import codex_cli_bin
import pytest
import tomli_w
from click.testing import CliRunner

from adeproj.cli import main
from adeproj.cli.coding_agents.link import folder_for
from adeproj.cli.coding_agents.server import Server
from adeproj.client import Refused
from adeproj.commands.dispatch import dispatch
from adeproj.providers.claude.needs import bundled_program
from cto.models import ImportedMessage
from tests.support.model_server import Reply
from tests.support.product import model_env
from tests.support.repos import commit_files, git
from tests.support.transcripts import claude, write

OTHERS = {"model": "é", "hooks": {"Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say done"}]}]}}


@pytest.fixture
def ade(project, owner, monkeypatch):
    """Runs `ade memory hooks` for the project, with this process as its server."""

    def call(server, action, args):
        reply = dispatch(owner, action, {"args": args, "projectId": server.project_id}).body
        if not reply["ok"]:
            raise Refused(reply["error"]["message"], reply["error"]["code"])
        return json.loads(json.dumps(reply["result"]))

    monkeypatch.setattr(Server, "call", call)
    monkeypatch.chdir(project.root)
    return lambda *args, **options: CliRunner().invoke(main, ["memory", "hooks", *args], **options)


@pytest.fixture
def fire(ade, project, tmp_path):
    """Installs the hooks, and gives a function that fires one and returns its output."""
    ade("install")
    root = tmp_path / "shop"

    def fire(name, **fields):
        event = {"hook_event_name": name, "session_id": "s1", "cwd": str(root), **fields}
        result = ade("run", "claude", str(root), str(folder_for(root)), input=json.dumps(event))
        assert (result.exit_code, result.stderr) == (0, "")
        return result.stdout

    return fire


@pytest.fixture
def settings_files(tmp_path, user_home):
    return [tmp_path / "shop/.claude/settings.local.json", user_home / ".codex/hooks.json"]


def test_installing_and_removing_leave_other_settings_as_they_were(ade, project, settings_files, monkeypatch):
    monkeypatch.setenv("ADE_TOKEN", "the-token")
    for file in settings_files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("\ufeff" + json.dumps(OTHERS))
    assert ade("install").output.count("are now in") == ade("install").output.count("are already in") == 2
    for file in settings_files:
        hooks = json.loads(file.read_text())["hooks"]
        assert {event: len(groups) for event, groups in hooks.items()} == {
            "Stop": 2,
            "UserPromptSubmit": 1,
            "SessionEnd": 1,
        }
        assert "the-token" not in file.read_text()
    [link] = folder_for(settings_files[0].parents[1]).iterdir()
    assert "the-token" in link.read_text() and link.stat().st_mode & 0o077 == 0
    assert git(project.root, "status", "--porcelain") == ""
    assert ade("remove").output.count("were removed") == ade("remove").output.count("has no hooks") == 2
    assert [json.loads(file.read_text()) for file in settings_files] == [OTHERS, OTHERS]
    assert not link.exists()


@pytest.mark.parametrize(("content", "problem"), [("{", "is not JSON"), ('{"hooks": []}', "lists by event")])
def test_a_broken_settings_file_stops_the_whole_install(ade, settings_files, content, problem):
    settings_files[1].write_text(content)
    assert problem in ade("install").output
    assert (settings_files[0].exists(), settings_files[1].read_text()) == (False, content)


def test_hooks_are_not_written_into_a_tracked_file(ade, tmp_path):
    commit_files(tmp_path / "shop", {".claude/settings.local.json": "{}"})
    assert "git tracks .claude/settings.local.json" in ade("install").output


def test_a_session_adds_its_new_words_as_one_import_and_recalls_only_those_of_others(call, fire, project, tmp_path):
    records = [claude("u0", "user", "From before the hooks", project.root)]

    def say(text):
        records.append(claude(text, "user", text, project.root, timestamp=datetime.now(UTC).isoformat()))
        assert fire("Stop", transcript_path=str(write(tmp_path / "s1.jsonl", records))) == ""
        return list(ImportedMessage.objects.values_list("text", flat=True))

    say("Invoices are rounded half to even")
    assert say("Bells are free") == ["Invoices are rounded half to even", "Bells are free"]
    question = "How are invoices rounded?"
    assert "half to even" in fire("UserPromptSubmit", prompt=question, session_id="s2")
    assert fire("UserPromptSubmit", prompt=question) == ""
    assert fire("UserPromptSubmit", prompt=question, session_id="s2", cwd=str(tmp_path)) == ""

    [entry] = call("cto.listMemoryHistory")["entries"]
    call("cto.undoMemoryChange", revision=entry["revision"])
    assert say("After the undo") == ["After the undo"]


def test_a_hook_says_so_when_its_user_has_lost_access(fire, project):
    project.memberships.all().delete()
    assert "memory is off" in json.loads(fire("UserPromptSubmit", prompt="Hello"))["systemMessage"]


@pytest.mark.slow
def test_a_hook_ends_well_if_the_server_is_down_or_silent_and_skips_our_own_agents(ade, settings_files, tmp_path):
    def fire(**env):
        event = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": "s1",
            "cwd": str(tmp_path / "shop"),
            "prompt": "Hi",
        }
        streams = {"input": json.dumps(event), "capture_output": True, "text": True}
        result = subprocess.run(command, shell=True, env={"PATH": "/usr/bin:/bin"} | env, timeout=30, **streams)
        assert (result.returncode, result.stdout) == (0, "")
        return result.stderr

    with closing(socket.socket()) as silent:
        silent.bind(("127.0.0.1", 0))
        ade("install", "--server", f"http://127.0.0.1:{silent.getsockname()[1]}", input="the-token\n")
        command = json.loads(settings_files[0].read_text())["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
        assert fire(ADE_CHAT_SESSION_ID="1") == ""
        imported = fire(PYTHONPROFILEIMPORTTIME="1")
        assert "can't be reached" in imported and "django" not in imported and "pydantic" not in imported
        silent.listen()
        started = time.monotonic()
        assert fire() == ""
        assert time.monotonic() - started >= 3


def run_agent(program, prompt, folder, home, model):
    """Run the real program, with nothing of this process's environment."""
    provider = {"name": "test", "base_url": f"{model.address}/v1", "env_key": "OPENAI_API_KEY", "wire_api": "responses"}
    config = {
        "model": "gpt-5",
        "model_provider": "test",
        "model_providers": {"test": provider},
        "analytics": {"enabled": False},
        "features": {"plugins": False, "enable_request_compression": False},
    }
    (home / ".codex/config.toml").write_text(tomli_w.dumps(config))
    env = {
        **model_env(model),
        "HOME": home,
        "CLAUDE_CONFIG_DIR": home / ".claude",
        "CODEX_HOME": home / ".codex",
        "PATH": "/usr/bin:/bin",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
    }
    commands = {
        "Claude Code": [bundled_program(), "--print"],
        "Codex": [codex_cli_bin.bundled_codex_path(), "exec", "--dangerously-bypass-hook-trust"],  # stands for /hooks
    }
    subprocess.run([*commands[program], prompt], env=env, cwd=folder, stdin=subprocess.DEVNULL, check=True, timeout=120)


@pytest.mark.parametrize(("program", "is_remote"), [("Claude Code", False), ("Codex", True)])
def test_the_real_program_recalls_and_adds_in_a_worktree(embedded, model, user_home, tmp_path, program, is_remote):
    def ade(*args):
        where = ["--server", embedded.url] if is_remote else []
        env = {"ADE_TOKEN": token, "ADE_RPC_SOCKET": str(embedded.home / "ade.sock")}
        result = CliRunner().invoke(main, ["memory", *args, "--project", str(cto.root), *where], env=env)
        assert result.exit_code == 0, result.output
        return result.output

    cto = embedded.new_project()
    name = f"teammate-{is_remote}".lower()
    token = cto.add_user(name, "member")
    cto.call("cto.saveMemory", {"fact": "Invoices are rounded half to even."})
    git(cto.root, "worktree", "add", "-q", tmp_path / "side")
    ade("hooks", "install")
    model.summary = Reply("Like the bankers do it.")
    run_agent(program, "How are invoices rounded?", tmp_path / "side", user_home, model)

    assert "half to even" in model.requests[-1].text
    rows = cto.call("cto.searchMemory", {"query": "invoices bankers half even"})["rows"]
    added = {(row["author"], row["text"]) for row in rows if row["kind"] == "history"}
    assert added == {(name, "How are invoices rounded?"), (program, "Like the bankers do it.")}
    again = ade("import", "--yes", "--server-project", "shop")
    assert "1 session with 2 messages" in again and "0 added" in again
