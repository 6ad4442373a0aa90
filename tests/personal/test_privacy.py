"""No other user, and no other door, reaches a personal chat."""

import uuid

import pytest
from django.utils import timezone

from adeproj.accounts import users
from adeproj.chat.models import Session, Terminal
from adeproj.commands.dispatch import dispatch
from adeproj.commands.registry import COMMANDS
from adeproj.walls import audit
from personalchats import door
from tests.support.personal import Personal, new_user, picture, upload
from tests.support.product import ALPHA
from tests.support.socket_client import Socket
from tests.support.turns import take_turn

DOCUMENTED = """
    list create models modelCatalog terminalCreate terminalWrite terminalResize saveTempAttachment getImageDataUrl
    getSummary read send steer cancelSteer editSteer dispatchSteer cancelDispatchedSteer interrupt
    interruptWithQueueMode restoreCancelledQueue recoverTurn resolveUnprocessedMessage respondToInput approve
    pendingInputs createScheduledWork cancelScheduledWork setScheduledWorkPaused updateSession archive unarchive delete
    getEventHistory getEventHistoryPage terminalDispose
"""
NAME_NO_CHAT = {"list", "listPage", "create", "models", "modelCatalog", "saveTempAttachment", "search"}
ANY_ID = str(uuid.UUID(int=1))
SAMPLES = {
    **dict.fromkeys(("text", "data", "prompt", "itemId", "note"), "words"),
    **dict.fromkeys(("steerId", "turnId", "recoveryId", "scheduleId"), ANY_ID),
    "cols": 80,
    "rows": 24,
    "paused": True,
    "beforeOffset": 1,
    "delaySeconds": 60,
    "override": "clear",
}
CHOICES = {
    "recoverTurn": {"action": "wait"},
    "resolveUnprocessedMessage": {"action": "dismiss"},
    **{action: {"decision": "accept"} for action in ("approve", "approveToolUse")},
    "snooze": {"durationMinutes": 1},
}


def call(user, action, args, project=None):
    return dispatch(user, action, {"args": args, "projectId": project and str(project.pk)}).body


def chat_with_everything(user, group, project=None):
    """The arguments that name it, or something of it."""
    session_id = call(user, f"{group}.create", ALPHA, project)["result"]["sessionId"]
    path = call(user, f"{group}.saveTempAttachment", upload(picture(), "a.png"), project)["result"]["path"]
    assert call(user, f"{group}.send", {"sessionId": session_id, "attachments": [{"path": path}]}, project)["ok"]
    terminal = Terminal.objects.create(session_id=session_id, opener=user, alive_until=timezone.now())
    return {"sessionId": session_id, "chatSessionId": session_id, "ptyId": str(terminal.pk), "path": path}


def test_the_allowlist_has_every_documented_action_and_only_send_is_queueable():
    assert set(DOCUMENTED.split()) <= set(door.actions())
    assert [action for action in door.actions() if COMMANDS[door.PREFIX + action].queueable] == ["send"]


@pytest.mark.parametrize(
    ("group", "target", "unknown"),
    [
        ("personalChats", "another user's", ("no such personal chat", "no such terminal", "no such attachment")),
        ("personalChats", "the project's", ("no such personal chat", "no such terminal", "no such attachment")),
        ("chat", "the caller's own", ("has no such chat", "no such terminal", "no such attachment")),
    ],
)
def test_each_action_refuses_a_chat_of_another_user_or_scope(owner, project, group, target, unknown):
    holder = users.add_user("other") if target == "another user's" else owner
    names = chat_with_everything(holder, *(("chat", project) if target == "the project's" else ("personalChats",)))
    before = list(Session.objects.values())
    walked = {name: each for name, each in COMMANDS.items() if name.startswith(f"{group}.")}
    for name, command in walked.items():
        action, fields = name.partition(".")[2], {field.alias for field in command.args.model_fields.values()}
        if action in NAME_NO_CHAT:
            assert not fields & names.keys(), name
            continue
        args = {key: value for key, value in (SAMPLES | names).items() if key in fields} | CHOICES.get(action, {})
        if "ptyId" in args:
            del args["sessionId"]
        reply = call(owner, name, args, project)
        assert not reply["ok"] and any(cause in reply["error"]["message"] for cause in unknown), (name, reply)
    assert list(Session.objects.values()) == before
    assert call(owner, f"{group}.list", {}, project)["result"]["sessions"] == []


def test_neither_search_nor_the_admin_shows_it_to_another_user(owner, project, client):
    other = users.add_user("other")
    session_id = call(other, "personalChats.create", ALPHA)["result"]["sessionId"]
    take_turn(session_id, other, "My diagnosis came today")
    audit.record(None, "other's agent", kind="command", rule="ordinary", outcome="allowed", payload_hash="0" * 64)
    (row,) = call(other, "personalChats.search", {"query": "diagnosis"})["result"]["rows"]
    assert (row["sessionId"], row["place"]["sequence"]) == (session_id, 1)
    for action in ("personalChats.search", "search.query"):
        assert call(owner, action, {"query": "diagnosis"})["result"]["rows"] == []
    client.force_login(owner)
    for path in ("chat/session/", f"chat/session/{session_id}/change/", "walls/auditentry/"):
        page = client.get(f"/admin/{path}", follow=True).text
        assert "diagnosis" not in page and "s agent" not in page, path


def test_the_socket_needs_the_personal_scope_and_its_owner(embedded, model):
    chat = Personal(embedded, new_user(embedded))
    wanted = {"sessionId": chat.session_id, "chatScope": "personal"}
    with Socket(embedded) as admin, Socket(embedded) as own:
        admin.hello(embedded.token)
        admin.send("chat_subscribe", wanted)
        assert admin.receive("error", "chat_subscribe")["code"] == "not_found"
        own.hello(chat.token)
        own.send("chat_subscribe", {"sessionId": chat.session_id})
        assert own.receive("error", "chat_subscribe")["code"] == "missing_project"
        own.send("chat_subscribe", wanted)
        assert own.receive("error", "chat_subscribe")["session"]["surface"] == "personal"
        chat.send("Hello")
        assert own.receive("chat_event")["event"]["text"] == "Hello"
        assert own.receive("personal_chats_changed") == {}
