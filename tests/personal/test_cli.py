import json
import shlex
import subprocess
import sys

import pytest

from tests.support.model_server import Reply
from tests.support.personal import new_user, picture
from tests.support.waiting import until


@pytest.fixture
def ade(embedded, model):
    """As a user of its own."""
    env = embedded.env | {"ADE_TOKEN": new_user(embedded)}

    def run(line, status=0, **options):
        command = [embedded.program, *shlex.split(line.removeprefix("ade "))]
        done = subprocess.run(
            command, **{"env": env, "input": ""} | options, text=True, capture_output=True, timeout=90
        )
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
        return done.stderr if status else done.stdout

    return run


def test_a_chat_is_made_listed_read_and_written_to(ade, model):
    assert ade("ade chat list --personal --text") == ""
    line = 'ade chat create --personal --provider codex --model openai/gpt-5.5 --prompt "Help me plan a trip"'
    chat = json.loads(ade(line))["sessionId"]
    servers = f"""--arg-json mcpServers='{{"docs":{{"type":"http","url":"{model.address}/mcp"}}}}'"""
    other = json.loads(ade(f"ade chat create --personal --provider claude --model anthropic/claude-opus-5 {servers}"))
    assert other["mcpCapability"]["level"] == "enforced"
    ade(f'ade chat send {chat} --personal --text "Make it a three-day itinerary"')
    read = until(
        lambda: (text := ade(f"ade chat read {chat} --personal --text")).count("assistant: ") == 2 and text,
        "both are answered",
        90,
    )
    assert read.index("plan a trip") < read.index("Understood.") < read.index("three-day itinerary")
    assert "Help me plan a trip" in ade("ade chat list --personal --text")
    assert "terminalCreate\n" in ade("ade chat actions --personal --text")
    ade(f"""ade chat actions delete --personal --arg-json sessionId='"{chat}"'""")
    assert len(json.loads(ade("ade chat list --personal"))["sessions"]) == 1


def test_an_answer_is_printed_without_its_escape_codes_and_a_failure_has_its_own_status(ade, model, tmp_path):
    model.on("Greet", Reply(["Hello\x1b[2J", "\nthere"]))
    assert ade("chat create --personal --model local/alpha --prompt - --wait", input="Greet") == "Hello [2J\nthere\n"
    (tmp_path / "a.png").write_bytes(picture())
    model.on("a.png", Reply(error=(400, {"error": {"message": "Out of order"}})))
    assert "Out of order" in ade(f"chat send Greet --personal --text Look --attach {tmp_path}/a.png --wait", 4)


def test_the_cto_answers_in_the_terminal(ade, embedded, model):
    cto = embedded.new_project().open()
    (cto.root / "src").mkdir()
    model.on("Which database", Reply(["We chose ", "PostgreSQL."]))
    assert ade('cto "Which database?"', env=embedded.env, cwd=cto.root / "src") == "We chose PostgreSQL.\n"
    assert "none of your projects" in ade("cto Hello", 1, cwd=cto.root)


def test_mistakes_have_their_own_status_and_say_what_to_do(ade, embedded, tmp_path):
    assert "`ade serve`" in ade("chat list --personal", 3, env=embedded.env | {"ADE_HOME": str(tmp_path / "none")})
    assert "can't go with --project" in ade(f"chat list --personal --project {tmp_path}", 2)
    assert "can't go with --lane" in ade("chat create --personal --lane primary", 2)
    assert "NAME=JSON" in ade("chat create --personal --arg-json title=Trip", 2)
    assert "No chats match" in ade("chat read nothing --personal", 1)
    assert "own option" in ade("""chat send nothing --personal --text Hi --arg-json text='"Hello"'""", 2)
    assert "is not text" in ade("chat create --personal --prompt -", 1, input="\x7fELF\0\0\0\1")
    assert not (tmp_path / "none").exists()


def test_help_imports_nothing_heavy():
    code = "import sys, adeproj.cli; print(sorted({'django', 'pydantic', 'httpx', 'asyncio'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
