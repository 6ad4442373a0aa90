"""A socket's rights are those of the moment, not those that it connected with."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from channels.testing import WebsocketCommunicator
from django.contrib.sessions.models import Session as SignIn
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from adeproj.accounts import devices, tokens, users
from adeproj.accounts.roles import Role
from adeproj.asgi import application
from adeproj.chat.models import Session
from adeproj.core.background.loop import in_db
from adeproj.projects.services import add_project
from adeproj.projects.team.roles import set_role
from sync.feeds import personal_feed, project_feed
from sync.socket import access
from sync.socket.subscriptions import Subscriptions
from tests.support.repos import make_repo

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def teammate(project):
    user = users.add_user("teammate", admin=True)
    set_role(project, user, Role.MEMBER)
    return user


@pytest.fixture
def connect(teammate, client):
    client.force_login(teammate)
    token, cookie = tokens.create_token(teammate), f"ade_session={client.cookies['ade_session'].value}"
    headers = [(b"host", b"localhost"), (b"origin", b"http://localhost"), (b"cookie", cookie.encode())]

    @asynccontextmanager
    async def connect(kind="bootstrap"):
        socket = WebsocketCommunicator(application, "/sync", headers)
        await socket.connect(30)
        await socket.send_json_to({"type": "hello", "payload": {"auth": {"kind": kind, "token": token}}})
        await receive(socket, "cto_attention")
        yield socket
        await socket.disconnect(timeout=30)

    return connect


async def receive(socket, *kinds):
    while (frame := await socket.receive_json_from(30))["type"] not in kinds:
        pass
    return frame


async def run(socket, action):
    await socket.send_json_to({"type": "command", "payload": {"commandId": action, "action": action}})
    return (await receive(socket, "command_result", "error"))["payload"]


def test_a_demoted_admin_loses_the_admins_commands_at_once(connect, teammate):
    async def scenario():
        async with connect() as socket:
            assert (await run(socket, "projects.add"))["error"]["code"] == "invalid_argument"
            await in_db(users.update_user, teammate, admin=False, active=True)
            assert (await run(socket, "projects.add"))["error"]["code"] == "forbidden_command"

    asyncio.run(scenario())


@pytest.mark.parametrize("silent", [False, True])
@pytest.mark.parametrize(
    ("kind", "revoke"),
    [
        ("bootstrap", lambda user: user.devices.all().delete()),
        ("session", lambda user: SignIn.objects.all().delete()),
        ("session", lambda user: users.update_user(user, admin=True, active=False)),
    ],
    ids=["token revoked", "signed out", "deactivated"],
)
def test_a_socket_ends_with_its_credential(connect, teammate, monkeypatch, kind, revoke, silent):
    monkeypatch.setattr(access.poll, "seconds", 0.05 if silent else 3600)

    async def scenario():
        async with connect(kind) as socket:
            await in_db(revoke, teammate)
            error = (await receive(socket, "error"))["payload"] if silent else await run(socket, "projects.list")
            assert error["code"] == "auth_failed"
            assert await socket.receive_output(30) == {"type": "websocket.close", "code": 4003}

    asyncio.run(scenario())


def test_a_removed_member_is_told_that_the_subscription_has_ended(connect, project, thread, teammate, monkeypatch):
    monkeypatch.setattr(access.poll, "seconds", 3600)  # so it is told at once, or never
    ids = {"projectId": str(project.id), "sessionId": str(thread.id)}

    async def scenario():
        async with connect() as socket:
            await socket.send_json_to({"type": "chat_subscribe", "requestId": "mine", "payload": ids, **ids})
            await receive(socket, "chat_subscribe")
            await in_db(set_role, project, teammate, None)
            await receive(socket, "access_changed")
            ended = await receive(socket, "error")
            assert ended["requestId"] == "mine"
            assert ended["payload"].items() >= (ids | {"code": "not_found"}).items()
            assert (await run(socket, "projects.list"))["result"] == {"projects": []}

    asyncio.run(scenario())


@pytest.mark.parametrize("kind", ["bootstrap", "session"])
def test_revoking_a_device_closes_its_socket_at_once(connect, client, teammate, monkeypatch, kind):
    monkeypatch.setattr(access.poll, "seconds", 3600)
    client.get("/account")

    async def scenario():
        async with connect(kind) as socket:
            await in_db(devices.revoke, teammate.devices.all())
            assert (await receive(socket, "error"))["payload"]["code"] == "auth_failed"
            assert await socket.receive_output(30) == {"type": "websocket.close", "code": 4003}

    asyncio.run(scenario())


@pytest.mark.parametrize("change", ["removed", "new password", "expired"])
def test_the_poll_finds_a_change_whose_hint_was_lost(connect, project, teammate, monkeypatch, change):
    monkeypatch.setattr(access.poll, "seconds", 0.05)
    writes = {
        "removed": lambda: project.memberships.filter(user=teammate).delete(),
        "new password": lambda: type(teammate).objects.filter(pk=teammate.pk).update(password="another"),
        "expired": lambda: SignIn.objects.update(expire_date=timezone.now()),
    }

    async def scenario():
        async with connect("session") as socket:
            await in_db(writes[change])
            return await receive(socket, "access_changed", "error")

    assert asyncio.run(scenario())["type"] == ("access_changed" if change == "removed" else "error")


def test_idle_sockets_are_read_together_and_none_looks_for_itself(connect, monkeypatch):
    monkeypatch.setattr(access.poll, "seconds", 0.01)
    polled, own_looks = asyncio.Queue(), []
    read, knows = access.read, Subscriptions._knows
    monkeypatch.setattr(access, "read", lambda holders: own_looks.append(holders) or read(holders))
    monkeypatch.setattr(Subscriptions, "_knows", lambda *args: polled.put_nowait(known := knows(*args)) or known)

    async def answers(count):
        return [await asyncio.wait_for(polled.get(), 30) for _ in range(count)]

    async def scenario():
        async with connect("session"), connect("bootstrap"):
            await answers(polled.qsize() + 2)  # these may be from before a socket's first look
            assert await answers(6) == [True] * 6
            return {holder for (holder,) in own_looks}

    assert len(read(holders := asyncio.run(scenario()))) == len(holders) == 2


def test_each_poll_takes_as_many_queries_for_many_as_for_one(project, thread, owner, teammate, tmp_path):
    other = add_project(make_repo(tmp_path / "other"), owner)
    Session.objects.update(attention_requested_at=timezone.now())
    holders = [access.Holder(each.pk, tokens.digest_of(tokens.create_token(each))) for each in (owner, teammate)]
    access.read(holders)  # which notes that the tokens were seen
    for poll, keys in (
        (access.poll, holders),
        (project_feed.poll, [project.pk, other.pk]),
        (personal_feed.poll, [owner.pk, teammate.pk]),
    ):
        counts = []
        for some in (keys[:1], keys):
            with CaptureQueriesContext(connection) as queries:
                assert poll._read(some).keys() == set(some)
            counts.append(len(queries))
        assert counts[0] == counts[1]
    assert [each.count for each, _ in project_feed.poll._read([project.pk, other.pk]).values()] == [1, 0]
