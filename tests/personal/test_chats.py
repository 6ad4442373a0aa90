import sqlite3
import stat
from contextlib import closing
from datetime import UTC, datetime

import pytest

from adeproj.accounts import users
from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Session, Turn
from adeproj.chat.surfaces import surface_of
from adeproj.commands.dispatch import dispatch
from adeproj.core.errors import Forbidden
from personalchats.surface import PersonalSurface
from tests.support.dialects import shell, write_file
from tests.support.model_server import Reply
from tests.support.personal import Personal, Terminal, new_user, upload
from tests.support.product import ALPHA, CLAUDE
from tests.support.repos import make_repo
from tests.support.turns import take_turn
from tests.support.waiting import until


def call(user, action, **args):
    reply = dispatch(user, f"personalChats.{action}", {"args": args}).body
    return reply.get("result") or reply["error"]["message"]


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def results(chat):
    return [event["result"] for event in chat.events("tool_result")]


@pytest.mark.parametrize("selection", [ALPHA, CLAUDE], ids=["api", "claude"])
def test_it_works_in_its_own_scratch_folder_and_has_nothing_of_a_project(embedded, model, selection):
    other, chat = Personal(embedded), Personal(embedded, new_user(embedded), selection, permissionMode="full-auto")
    calls = [write_file(chat.root / "list.txt"), shell("pwd; env"), write_file(other.root / "x"), shell("git push")]
    model.on("Make a list", *(Reply(calls=[each]) for each in calls))
    chat.say("Make a list")
    _, environment, elsewhere, push = results(chat)
    assert ((chat.root / "list.txt").read_text(), mode_of(chat.root)) == ("written\n", 0o700)
    for line in (f"PWD={chat.root}", f"ADE_CHAT_SESSION_ID={chat.session_id}", "ADE_CHAT_SCOPE=personal"):
        assert line in environment
    assert "ADE_HOME" not in environment and "ADE_PROJECT" not in environment
    assert "closed to agents" in elsewhere and "Only a project's chats can push" in push
    request = model.turns("Make a list")[0]
    assert "general assistant" in request.system
    assert not [name for name in request.tools if name.endswith(("Memory", "spawnChat", "sendEmail", "gitPush"))]


def test_a_git_pointer_in_the_scratch_folder_opens_no_repository(embedded, model, tmp_path, sandbox_works):
    chat, bare = Personal(embedded), make_repo(tmp_path / "private") / ".git"
    bare = bare.rename(tmp_path / "private.git")
    (chat.root / ".git").write_text(f"gitdir: {bare}\n")
    assert "No such file" in Terminal(chat).run(f"ls {bare}")


def test_a_requested_folder_is_made_canonical_and_judged_again_at_each_turn(embedded, model, tmp_path):
    (tmp_path / "link").symlink_to(real := tmp_path / "real")
    real.mkdir()
    chat = Personal(embedded, requestedCwd=str(tmp_path / "link/notes/2027"), permissionMode="edit")
    assert (chat.created["requestedCwd"], mode_of(real / "notes/2027")) == (str(real / "notes/2027"), 0o755)
    model.on("Write", Reply(calls=[write_file(real / "notes/2027/a.txt")]))
    chat.say("Write")
    assert (real / "notes/2027/a.txt").exists() and chat.root.is_dir()
    (real / "notes").rename(real / "moved")
    (real / "notes").symlink_to(embedded.home)
    assert "own state" in chat.events("error", chat.say("Again", expect="failed"))[0]["message"]


def test_a_refused_folder_or_lead_marker_leaves_no_row(owner, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "link").symlink_to(settings.ADE_HOME)
    (tmp_path / "file").touch()
    inside = (settings.ADE_HOME, tmp_path / "link/new", tmp_path / "file/x", tmp_path / "x/..")
    for path in ("", "notes", "~/notes", "/", "/tmp/..", "C:\\", "\\\\host\\share", "//host/share", tmp_path, *inside):
        assert call(owner, "create", **ALPHA, requestedCwd=str(path)).startswith("invalid_argument:"), path
    assert "Only an admin" in call(users.add_user("other"), "create", **ALPHA, requestedCwd=str(tmp_path / "new"))
    for marker in ({"interactionMode": "orchestrator-lead"}, {"orchestrationRole": "lead"}):
        assert "can't lead" in call(owner, "create", **ALPHA, **marker, requestedCwd=str(tmp_path / "new"))
    assert not Session.objects.exists() and not (tmp_path / "new").exists()


def test_project_fields_are_stripped_and_host_settings_reported(owner, project):
    stripped = {"laneId": "primary", "cwd": "/", "projectId": str(project.pk), "identityKey": "cto", "surface": "cto"}
    servers = {"docs": {"type": "http", "url": "http://127.0.0.1:9/mcp"}}
    host = {"instructions": "Rhyme.", "settingSources": "none", "permissionPolicy": {"fallback": "deny"}}
    made = call(owner, "create", **CLAUDE, **stripped, **host, mcpServers=servers, orchestrationRunId="1")
    assert (made["surface"], made["laneId"], made["identityKey"]) == ("personal", None, None)
    reports = ("mcp", "instructions", "settingSources", "permission")
    assert [made[f"{each}Capability"]["level"] for each in reports] == ["enforced", "applied", "applied", "enforced"]
    assert Session.objects.get().project is None
    assert "titel" in call(owner, "create", **ALPHA, titel="Typo")


@pytest.mark.parametrize(
    "power",
    [
        {"settingSources": "user"},
        {"settingSources": "all"},
        {"strictMcpConfig": False},
        {"mcpServers": {"notes": {"command": "notes-server"}}},
    ],
)
def test_a_power_over_the_host_needs_an_admin_at_each_turn(owner, power):
    assert "Only an admin" in call(users.add_user("other"), "create", **CLAUDE, **power)
    made = call(admin := users.add_user("second", admin=True), "create", **CLAUDE, **power)
    users.update_user(admin, admin=False, active=True)
    session = Session.objects.get(pk=made["sessionId"])
    with pytest.raises(Forbidden, match="Only an admin"):
        surface_of(session).brief(session, Budget(100_000))


def test_a_title_comes_from_the_first_message_and_never_replaces_a_chosen_one(owner):
    plain, named = (call(owner, "create", **ALPHA)["sessionId"] for _ in range(2))
    call(owner, "updateSession", sessionId=named, title="New chat")
    for chat in (plain, named):
        take_turn(chat, owner, "\nPlan a trip\nto the coast", "Go by train.")
        take_turn(chat, owner, "And back")
    assert call(owner, "updateSession", sessionId=named, title="Guessed", manuallyNamed=False)["title"] == "New chat"
    summary = call(owner, "getSummary", sessionId=plain)
    assert (summary["title"], summary["lastOutputPreview"], summary["unread"]) == ("Plan a trip", "Understood.", True)
    assert not call(owner, "markRead", sessionId=plain)["unread"]
    said = call(owner, "read", sessionId=plain, limit=3)
    assert ([each["text"] for each in said["entries"]], said["hasEarlier"]) == (
        ["Go by train.", "And back", "Understood."],
        True,
    )
    exported = call(owner, "export", sessionId=plain)
    assert (exported["filename"], "to the coast\n\n## Assistant" in exported["markdown"]) == ("plan-a-trip.md", True)


def test_an_archived_chat_leaves_the_list_until_it_is_written_to(owner, django_assert_max_num_queries):
    chats = [call(owner, "create", **ALPHA)["sessionId"] for _ in range(10)]
    call(owner, "archive", sessionId=chats[0])
    with django_assert_max_num_queries(4):
        assert len(call(owner, "list")["sessions"]) == 9
    assert len(call(owner, "list", includeArchived=True)["sessions"]) == 10
    call(owner, "send", sessionId=chats[0], text="Hello again")
    assert call(owner, "list")["sessions"][0]["sessionId"] == chats[0]


def test_the_ctos_thread_can_be_neither_archived_nor_deleted(owner, project, thread):
    for action in ("chat.archive", "chat.delete"):
        reply = dispatch(owner, action, {"args": {"sessionId": str(thread.pk)}, "projectId": str(project.pk)}).body
        assert "project's record" in reply["error"]["message"]


def test_deleting_a_chat_mid_answer_ends_it_and_leaves_none_of_its_words(product, model):
    chat = Personal(product, new_user(product))
    assert chat.call("chat.search", {"query": "anything"})["rows"] == []
    file = chat.call("chat.saveTempAttachment", upload(b"Bandicoot notes", "bandicoot.txt"), commandId="file")
    chat.ending(chat.call("chat.send", {"text": "Bandicoot plans", "attachments": [file]})["turnId"])
    chat.call("chat.createScheduledWork", {"prompt": "Bandicoot again", "delaySeconds": 999}, commandId="once")
    Terminal(chat).run("sleep 7001 & echo Bandicoot > saved")
    assert chat.call("chat.search", {"query": "bandicoot"})["rows"]
    chat.begin(model)
    chat.call("chat.delete")
    assert "no such" in chat.refusal("chat.getSummary")
    assert chat.call("chat.search", {"query": "bandicoot"})["rows"] == []
    until(lambda: not chat.root.exists() and "sleep 7001" not in product.command_lines(), "it is purged")
    if not product.team:
        until(lambda: "bandicoot" not in dump_of(product).lower(), "its rows are gone")
    assert "Bandicoot" not in product.log.read_text()


def dump_of(product):
    with closing(sqlite3.connect(product.home / "ade.sqlite3")) as database:
        return "\n".join(database.iterdump())


def test_after_a_compaction_the_model_still_has_the_first_message_and_the_latest(owner):
    key = call(owner, "create", **ALPHA)["sessionId"]
    for text in ("Plan a trip for two", *(f"Add stop {number}." for number in range(100))):
        take_turn(key, owner, text)
    session = Session.objects.get(pk=key)
    assert "Plan a trip" not in surface_of(session).brief(session, Budget(4000)).system_prompt
    session.context_from = session.turns.last().position
    prompt = surface_of(session).brief(session, Budget(4000)).system_prompt
    assert [words in prompt for words in ("for two", "stop 0.", "stop 98.", "stop 99.")] == [True, False, True, False]


def test_deleting_a_project_leaves_it_whole(owner, project, thread):
    key = call(owner, "create", **ALPHA, laneId=str(thread.lane_id))["sessionId"]
    take_turn(key, owner, "Plan a trip")
    project.sessions.all().delete()
    project.delete()
    assert [str(each.pk) for each in Session.objects.all()] == [key]
    assert [row["sessionId"] for row in call(owner, "search", query="trip")["rows"]] == [key]


def test_the_model_is_told_the_time_of_day_in_the_owners_zone(owner):
    owner.time_zone = "Asia/Tokyo"
    chat = Session(owner=owner, surface="personal")
    turn = Turn(text="/cost", created_at=datetime(2026, 3, 1, 23, 30, tzinfo=UTC))
    assert PersonalSurface().prompt_for(chat, turn) == "/cost\n\n[Sent Monday 2026-03-02 08:30]"
