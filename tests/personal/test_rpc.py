"""The Unix socket, the embedded runtime and its Python client."""

import json
import re
import socket
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from django.db import transaction

from adeproj.chat.models import Turn
from adeproj.chat.transcript import eventlog
from adeproj.client import Chat, Connection, Refused
from adeproj.core.system.sockets import short_address
from adeproj.providers.events import Text
from sync.rpc import event_buffer
from tests.support.dialects import shell
from tests.support.model_server import Reply
from tests.support.personal import Personal, Terminal, new_user
from tests.support.product import ALPHA
from tests.support.turns import database_of
from tests.support.waiting import until

MANUAL = Path(__file__).parents[2] / "docs/embedding.md"


def connect(product, token=None):
    return closing(Connection(product.home / "ade.sock", token))


def test_it_speaks_json_rpc_by_lines_or_by_length(embedded):
    def request(key, method, **params):
        return {"jsonrpc": "2.0", "id": key, "method": method, "params": params}

    def exchange(message):
        client.sendall((message if isinstance(message, str) else json.dumps(message)).encode() + b"\n")
        return json.loads(replies.readline())

    path = embedded.home / "ade.sock"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as replies, short_address(path) as address:
        client.connect(address)
        assert exchange(request(1, "runtime/info"))["error"]["code"] == -32600
        assert exchange("{")["error"]["code"] == -32700
        assert exchange(request(1, "ade/initialize", token="wrong"))["error"]["code"] == -32010
        able = exchange(request(2, "ade/initialize", identity={"role": "agent"}))["result"]["capabilities"]
        assert able["providers"] == {"status": True, "cacheTtlMs": 60_000}
        assert able["personalChats"]["pushEvents"] and "subscribeEvents" not in able["personalChats"]["actions"]
        batch = [
            request(3, "ade/initialized"),
            request(4, "personalChats.call", action="projects.add"),
            request(5, "personalChats.call", action="send", args={}),
            {"jsonrpc": "2.0", "method": "runtime/info"},
        ]
        assert [each.get("error", {}).get("code") for each in exchange(batch)] == [None, -32601, -32602]
        assert exchange([batch[0]] * 101)["error"]["code"] == -32600
        body = json.dumps(request(6, "personalChats.call", action="models", args={"provider": "nobody"})).encode()
        client.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        length, _ = int(replies.readline().split(b":")[1]), replies.readline()
        assert json.loads(replies.read(length))["result"] == {
            "action": "models",
            "result": {"models": [], "localProblem": None},
        }


def test_events_are_pushed_and_can_be_polled_by_their_owner_alone(product, model):
    token = new_user(product)
    with connect(product, token) as rpc:
        key = rpc.request("personalChats.subscribeEvents", {"category": "runtime"})["subscriptionId"]
        Personal(product).say("Another user's words")
        (chat := Personal(product, token)).say("Hello")
        expected, pushed = chat.envelopes(), rpc.pushed(key)
        received = [next(pushed) for _ in expected]
        assert [each["event"]["payload"] for each in received] == expected
        assert {(each["scope"], each["projectId"], each["gap"]) for each in received} == {("personal", None, False)}
        assert rpc.request("personalChats.unsubscribeEvents", {"subscriptionId": key}) == {"removed": True}
        (terminal := Terminal(chat)).run("echo raw")
        terminal.call("Dispose")
    with connect(product, token) as rpc:
        page = rpc.request("personalChats.streamEvents", {"cursor": 1, "limit": 2})
        assert ([each["id"] for each in page["events"]], page["nextCursor"], page["hasMore"]) == ([2, 3], 3, True)
        printed = rpc.request("personalChats.streamEvents", {"category": "pty"})["events"]
        assert "raw\r\n" in "".join(each["payload"].get("data", "") for each in printed)
        assert rpc.request("personalChats.streamEvents", {"cursor": 10**6})["gap"]
        assert rpc.request("providers.status", {})["providers"]["claude"]["installed"]


def test_the_buffer_drops_what_the_terminal_of_a_deleted_chat_printed(embedded, model):
    with connect(embedded, token := new_user(embedded)) as rpc:
        Terminal(chat := Personal(embedded, token)).run("echo Quokka")
        assert rpc.request("personalChats.streamEvents", {})["events"]
        chat.call("chat.delete")
        until(lambda: not rpc.request("personalChats.streamEvents", {})["events"], "its output is gone")


def test_a_reader_that_the_buffer_overran_is_told_of_the_gap(embedded, db):
    token = new_user(embedded)
    with connect(embedded, token) as rpc:
        chat = Personal(embedded, token)
        flood(chat, event_buffer.MOST_EVENTS + 5)
        page = until(
            lambda: (now := rpc.request("personalChats.streamEvents", {}))["oldestCursor"] == 7 and now, "it overruns"
        )
        assert (page["gap"], page["events"][0]["id"]) == (True, 7)
        assert not rpc.request("personalChats.streamEvents", {"cursor": 6})["gap"]


def flood(chat, count):
    with database_of(chat.product), transaction.atomic():
        session = eventlog.lock_session(chat.session_id)
        turn = Turn.objects.create(session=session, position=1, kind="message", status="completed")
        eventlog.append(session, turn, [Text(item_id="a", text="x")] * (count + 1))


def test_the_manuals_example_runs(new_product, model):
    product = new_product()
    example = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    assert len(example.splitlines()) <= 10
    model.on("Plan a weekend", Reply(["Go to ", "the coast."]))
    ctrl_c = "    import os, signal; signal.signal(2, signal.SIG_IGN); os.killpg(0, 2)\n"  # which this host survives
    still_answers = "    print(*chat.ask('And after that?'))"
    done = subprocess.run(
        [sys.executable, "-c", example + ctrl_c + still_answers],
        process_group=0,
        env=product.env,
        cwd=product.folder,
        text=True,
        capture_output=True,
        timeout=120,
    )
    assert (done.stdout.strip(), done.returncode) == ("Go to the coast.Understood.", 0), done.stderr


def test_an_embedded_runtime_has_no_port_or_controls_and_ends_with_its_parent(new_product, model):
    product = new_product(REDIS_URL="redis://127.0.0.1:9")
    path = product.folder / ("long-" * 30) / "guest.sock"
    path.parent.mkdir()
    with subprocess.Popen(["sleep", "600"]) as parent:
        try:
            product.env["ADE_EMBEDDED_PARENT_PID"] = str(parent.pid)
            guest = product.spawn("runtime", "run", "--profile", "embedded", "--socket", str(path))
            until(lambda: "listening" in product.log.read_text(), "it listens")
            assert not psutil.Process(guest.pid).net_connections("inet")
            with closing(Connection(path)) as rpc:
                with pytest.raises(Refused, match="no method"):
                    rpc.command("projects.add", {"root": "/"})
                chat = Chat(rpc, rpc.command("personalChats.create", ALPHA)["sessionId"])
                model.on("Tidy up", Reply(calls=[shell("touch x")]), Reply("I may not."))
                assert ("".join(chat.ask("Tidy up")), "declined" in model.turns()[-1].text) == ("I may not.", True)
                model.on("Say it", Reply("Half", fault="closed"), Reply("Whole."))
                assert "".join(chat.ask("Say it")) == "Half\n\n[That answer broke off. It starts over.]\n\nWhole."
        finally:
            parent.kill()
    until(lambda: guest.poll() is not None, "it has ended")
    assert (guest.poll(), path.exists()) == (0, False)


def test_a_socket_that_cannot_be_made_stops_the_server_with_its_cause(new_product, tmp_path):
    (taken := tmp_path / "file").touch()
    product = new_product(ADE_RPC_SOCKET=str(taken))
    done = product.run("serve", "--port", str(product.port))
    _starting, refusal = done.stderr.splitlines()
    assert (done.returncode, f"Can't listen on {taken}" in refusal) == (1, True)
