import io

import pytest

from adeproj.cli import memory
from adeproj.core.errors import Refusal
from cto.memory.transfer import import_files
from cto.models import ImportedMessage
from tests.support.repos import git
from tests.support.transcripts import claude, codex, codex_event, write

LATER = "2025-03-04T12:05:00.000Z"
CLAUDE = [
    {"type": "summary", "summary": "Bookkeeping"},
    {"type": "queue-operation", "sessionId": "s1", "content": "Round half to even"},
    claude("u1", "user", "<ide_opened_file>a.py</ide_opened_file>\nRound half to even"),
    claude("a1", "assistant", [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Très bien"}]),
    claude("x1", "user", [{"type": "tool_result", "content": "Output"}]),
    claude("x2", "user", "<command-name>/clear</command-name>\n  <command-args></command-args>"),
    claude("x3", "user", "<bash-stdout>Output</bash-stdout><bash-stderr></bash-stderr>"),
    claude("x4", "user", "[Request interrupted by user]"),
    claude("x5", "user", "A task ended", origin={"kind": "task-notification"}),
    *(claude(flag, "user", "Added", **{flag: True}) for flag in ("isMeta", "isCompactSummary", "isSidechain")),
    claude("x6", "user", "Replayed", forkedFrom={"sessionId": "s0"}),
    claude("x7", "assistant", "API Error", isApiErrorMessage=True),
    claude("x8", "attachment", None, attachment={"type": "hook_additional_context", "content": ["Recalled"]}),
    claude("u2", "attachment", None, attachment={"type": "queued_command", "prompt": "Keep <system-reminder> tags"}),
]


def said(file):
    return [(each.author, each.text) for each in import_files.read(file, "lead").messages]


def stored():
    return list(ImportedMessage.objects.values_list("author", "text"))


def test_only_the_words_of_the_person_and_of_claude_code_are_read(tmp_path):
    assert said(write(tmp_path / "s1.jsonl", CLAUDE)) == [
        ("lead", "Round half to even"),
        ("Claude Code", "Très bien"),
        ("lead", "Keep <system-reminder> tags"),
    ]


def test_a_transcript_reads_the_same_however_it_was_saved_or_cut_off(tmp_path):
    file = write(tmp_path / "s1.jsonl", CLAUDE)
    clean = import_files.read(file).messages
    content = file.read_bytes()
    file.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n") + '{"text": "é'.encode()[:-1])
    assert import_files.read(file).messages == clean
    file.write_bytes(content + b"{\n" + content)
    with pytest.raises(Refusal, match=f"line {len(CLAUDE) + 1}: this is not JSON"):
        import_files.read(file)


def test_codex_is_read_in_both_forms_without_what_it_adds(tmp_path):
    item = {"type": "AgentMessage", "content": [{"type": "Text", "text": "Done"}]}
    records = [
        codex("session_meta", id="c1", cwd="/shop"),
        codex("response_item", type="message", role="user", content=[{"type": "input_text", "text": "# AGENTS.md"}]),
        codex_event("user_message", "# Context from my IDE setup:\na.py\n## My request for Codex:\nGo on"),
        codex_event("agent_message", "Done"),
        codex("event_msg", type="item_completed", item=item),
        codex("compacted", replacement_history=[{"role": "user", "content": "Go on"}]),
        codex_event("user_message", "Go on"),
        codex("event_msg", type="item_completed", item=item | {"content": [{"type": "Text", "text": "Again"}]}),
    ]
    file = write(tmp_path / "rollout.jsonl", records)
    assert said(file) == [("lead", "Go on"), ("Codex", "Done"), ("lead", "Go on"), ("Codex", "Again")]
    assert said(write(file, [codex("session_meta", id="c2", source={"subagent": "review"}), *records])) == []


def test_codex_is_read_from_its_response_items_if_it_has_no_events(tmp_path):
    items = [
        ("user", "# AGENTS.md instructions for /shop"),
        ("user", "<skill>Added</skill>"),
        ("developer", "Recalled"),
        ("user", "Go on"),
        ("assistant", "Done"),
    ]
    records = [
        codex("response_item", role=role, content=[{"type": "input_text", "text": text}]) for role, text in items
    ]
    file = write(tmp_path / "rollout.jsonl", [codex("session_meta", id="c1"), *records])
    assert said(file) == [("lead", "Go on"), ("Codex", "Done")]


@pytest.mark.parametrize(("turns", "at"), [(("01950000-0001-7", "01950000-0003-7"), None), (("", ""), LATER)])
def test_a_fork_of_codex_gives_only_its_own_turns(tmp_path, turns, at):
    records = [
        codex("session_meta", id="01950000-0002-7", forked_from_id="c1"),
        codex("session_meta", id="c1"),
        codex("event_msg", type="task_started", turn_id=turns[0]),
        codex_event("user_message", "Replayed"),
        codex("event_msg", type="task_started", turn_id=turns[1]),
        codex_event("user_message", "New", at),
    ]
    assert said(write(tmp_path / "rollout.jsonl", records)) == [("lead", "New")]


@pytest.fixture
def sessions(project, user_home, tmp_path):
    root = project.root
    git(root, "worktree", "add", "-q", tmp_path / "side")
    first = claude("u1", "user", "In the checkout", root)
    records = [
        first,
        claude("a1", "assistant", "In a subfolder", f"{root}/gone"),
        claude("x1", "user", "In a neighbour", f"{root}-2"),
    ]
    folder = user_home / ".claude/projects/any"
    write(folder / "resumed.jsonl", [first, claude("u2", "user", "Resumed", root, timestamp=LATER, sessionId="s2")])
    write(folder / "worker.jsonl", [claude("x2", "user", "A worker's task", root, entrypoint="sdk-py-client")])
    write(folder / "empty.jsonl", [])
    rollout = [codex("session_meta", id="c1", cwd=str(tmp_path / "side")), codex_event("user_message", "In a worktree")]
    write(user_home / ".codex/sessions/2025/03/04/rollout.jsonl", rollout)
    return write(folder / "s1.jsonl", records)


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_nothing_is_imported_without_a_yes(member, sessions, monkeypatch, capsys, answer):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    with pytest.raises(Refusal, match="add --yes"):
        memory.import_own_sessions(member, ask=True)
    preview = capsys.readouterr().out
    assert "Found 3 sessions with 4 messages, from 2025-03-0" in preview
    assert "2 messages  In the checkout" in preview and "Everyone in shop can then search them" in preview
    assert stored() == []


def test_the_projects_sessions_are_imported_once(member, sessions, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    memory.import_own_sessions(member, ask=True)
    own = [("owner", text) for text in ("In the checkout", "In a worktree", "Resumed")]
    assert sorted(stored()) == sorted([*own, ("Claude Code", "In a subfolder")])
    write(sessions, [claude("u3", "user", "New", member.project.root)])
    sessions.write_text("{\n" + sessions.read_text())
    memory.import_own_sessions(member, ask=False)
    memory.import_into(member, [sessions.with_name("resumed.jsonl")])
    assert stored()[4:] == [("owner", "New")]
    assert "s1.jsonl, line 1: this is not JSON" in capsys.readouterr().err


def test_what_an_earlier_release_imported_does_not_come_in_twice(call, member, tmp_path):
    earlier = {"id": "u1", "conversation": "s1", "author": "user", "text": CLAUDE[2]["message"]["content"]}
    call("cto.importHistory", messages=[earlier | {"at": LATER}])
    memory.import_into(member, [write(tmp_path / "s1.jsonl", CLAUDE)])
    assert [author for author, _ in stored()] == ["user", "Claude Code", "owner"]
