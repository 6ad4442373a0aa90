"""A socket's rights are those of the moment, not those that it connected with."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from channels.testing import WebsocketCommunicator
from django.contrib.sessions.models import Session as SignIn

from adeproj.accounts import devices, tokens, users
from adeproj.accounts.roles import Role
from adeproj.asgi import application
from adeproj.core.background.loop import in_db
from adeproj.projects.team.roles import set_role
from sync.socket import subscriptions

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
    monkeypatch.setattr(subscriptions, "ACCESS_CHECK_SECONDS", 0.05 if silent else 3600)

    async def scenario():
        async with connect(kind) as socket:
            await in_db(revoke, teammate)
            error = (await receive(socket, "error"))["payload"] if silent else await run(socket, "projects.list")
            assert error["code"] == "auth_failed"
            assert await socket.receive_output(30) == {"type": "websocket.close", "code": 4003}

    asyncio.run(scenario())


def test_a_removed_member_is_told_that_the_subscription_has_ended(connect, project, thread, teammate, monkeypatch):
    monkeypatch.setattr(subscriptions, "ACCESS_CHECK_SECONDS", 3600)  # so it is told at once, or never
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
    monkeypatch.setattr(subscriptions, "ACCESS_CHECK_SECONDS", 3600)
    client.get("/account")

    async def scenario():
        async with connect(kind) as socket:
            await in_db(devices.revoke, teammate.devices.all())
            assert (await receive(socket, "error"))["payload"]["code"] == "auth_failed"
            assert await socket.receive_output(30) == {"type": "websocket.close", "code": 4003}

    asyncio.run(scenario())
