"""The tools that the `api` runtime gives to any model."""

import json
from pathlib import Path

import pytest

from tests.support.model_server import Reply


@pytest.fixture
def worker(embedded, model):
    return embedded.new_project().new_chat(permissionMode="full-auto")


@pytest.fixture
def use(worker, model):
    def use(tool, **args):
        model.on("Work", Reply(calls=[(tool, args)]))
        (result,) = worker.events("tool_result", worker.say("Work."))
        return result["status"], result["result"]

    return use


def test_a_model_writes_finds_edits_and_runs_a_program(use):
    assert use("write", path="src/größe.sh", content="echo one\n")[0] == "completed"
    assert "src/größe.sh:1:echo one" in use("grep", pattern="echo (one|two)")[1]
    assert use("edit", path="src/größe.sh", old="one", new="two")[0] == "completed"
    assert use("read", path="src") == ("completed", "größe.sh\n")
    assert use("bash", command="sh src/größe.sh; exit 3") == ("failed", "two\n\n[Exit status 3.]")


def test_an_edit_leaves_the_rest_of_a_file_as_it_was_saved(worker, use):
    (file := worker.root / "notes.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9\r\n")
    assert use("edit", path="notes.txt", old="one\ntwo", new="1\n2")[0] == "completed"
    assert file.read_bytes() == b"\xef\xbb\xbf1\r\n2\r\ncaf\xe9\r\n"


def test_mistakes_come_back_as_results_that_name_the_cause(worker, use):
    (worker.root / "twice.txt").write_text("a a")
    assert "2 times" in use("edit", path="twice.txt", old="a", new="b")[1]
    assert "No such file" in use("read", path="missing.txt")[1]
    assert "content: Field required" in use("write", path="x")[1]
    assert "Stopped after 1 s" in use("bash", command="sleep 60", seconds=1)[1]
    assert (worker.root / "twice.txt").read_text() == "a a"


def test_the_servers_state_is_closed_even_through_a_link(embedded, worker, use):
    (worker.root / "shortcut").symlink_to(embedded.home)
    assert use("read", path="shortcut") == ("failed", f"{embedded.home} is closed to agents.")
    assert use("read", path=f"/proc/{embedded.processes[0].pid}/environ") == ("failed", "/proc is closed to agents.")
    assert "Name a narrower path" in use("grep", pattern="key", path=str(embedded.folder))[1]


def test_a_search_reaches_outside_the_repository(use):
    file = Path(json.__file__)  # our Python can be read in a sandbox too
    for path in (file.parent, file):
        status, found = use("grep", pattern="^def loads", path=str(path))
        assert (status, found.partition(":")[0]) == ("completed", file.name)


def test_a_long_output_is_clipped_and_can_be_read_on(use):
    _, shown = use("bash", command="seq 100000")
    assert len(shown) < 33_000
    assert "readToolOutput" in shown
