import contextlib
import json
import socket

import psutil
import pytest

from adeproj.core import limits
from adeproj.core.limits import MIB
from cto.memory.transfer import import_files
from tests.delegation.desk import Desk
from tests.support.socket_client import Socket


def nested(depth):
    return json.loads("[" * depth + "1" + "]" * depth)


def test_a_huge_body_is_refused_before_it_is_stored_or_signed_in(embedded):
    server, piece, sent = psutil.Process(embedded.processes[0].pid), bytes(MIB), 0
    before = server.memory_info().rss
    with (
        socket.create_connection(("127.0.0.1", embedded.port), timeout=30) as link,
        contextlib.suppress(ConnectionError),
    ):
        link.sendall(b"POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % (1024 * MIB))
        while sent < 1024:
            link.sendall(piece)
            sent += 1
    assert (sent < 100, server.memory_info().rss - before < 50 * MIB) == (True, True)
    reply = embedded.http.post("/api/v1/commands/projects.list", content=iter([piece] * 17))
    assert (reply.status_code, reply.json()["error"]["message"]) == (
        413,
        "The request is too large. The limit is 16 MiB.",
    )


def test_too_many_values_and_deep_nesting_are_refused_at_each_door(embedded):
    with Socket(embedded) as link:
        link.hello(embedded.token)
        for value, cause in (([[]] * 600_000, "1,000,000 values"), (nested(100), "64 levels")):
            assert cause in embedded.post("projects.list", {"a": value}).json()["error"]["message"]
            link.send("command", {"commandId": "1", "action": "projects.list", "args": {"a": value}})
            assert cause in str(link.receive("error", "command_result"))
    assert "64 levels" in embedded.post("projects.list", {"a": nested(700)}).json()["error"]["message"]
    assert "Extra inputs" in embedded.post("projects.list", {"a": nested(60)}).json()["error"]["message"]


def test_a_burst_is_let_through_and_then_only_the_rate(project, owner, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(limits.time, "monotonic", lambda: now[0])
    monkeypatch.setattr("adeproj.commands.dispatch._allowance", allowance := limits.Allowance())
    for _ in range(limits.COMMANDS_AT_ONCE - 1):
        allowance.spend(owner.pk)
    replies = [Desk(project, owner)._reply("projects.list", {}) for _ in range(2)]
    assert replies[-1]["error"]["code"] == "rate_limited"
    allowance.spend("another")
    now[0] += 0.03
    Desk(project, owner).call("projects.list")


def test_an_import_that_is_too_large_is_not_read(tmp_path):
    with (file := tmp_path / "history.jsonl").open("wb") as sparse:
        sparse.truncate(limits.LARGEST_IMPORT + 1)
    with pytest.raises(limits.InvalidArgument, match="larger than 256 MiB"):
        import_files.read(file)
