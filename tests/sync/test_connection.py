"""Pairing, heartbeats, gzip, and what closes a socket."""

import base64
import contextlib
import gzip
import json
import socket as sockets

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from tests.conftest import products
from tests.support.socket_client import Socket
from tests.support.waiting import until

PEER = {"deviceId": "phone-1", "deviceName": "A phone", "platform": "iOS"}


@pytest.fixture(scope="module")
def server(request, tmp_path_factory, model_server):
    with products(request, tmp_path_factory, model_server) as make:
        yield make(ADE_HEARTBEAT_SECONDS="1").start()


def pair(socket, code):
    socket.send("pairing_request", {"code": code, "peer": PEER})
    return socket.receive("pairing_result")


def greet(socket, paired):
    socket.send("hello", {"peer": PEER, "auth": {"kind": "paired", "deviceId": "phone-1", "secret": paired["secret"]}})
    return socket.receive("hello_ok", "hello_error")


@pytest.mark.slow
def test_an_app_pairs_replaces_its_old_socket_is_revoked_and_guessers_are_locked_out(server):
    server.cli("token", "list")  # starts the CLI, which takes more than two heartbeats
    with Socket(server) as first, Socket(server) as second, Socket(server) as third:
        paired = pair(first, server.call("devices.startPairing")["code"])
        assert (paired["deviceId"], greet(first, paired)["peer"]) == ("phone-1", PEER)
        greet(second, paired)
        assert first.close_code() == 4000
        phone = server.call("devices.list", token=paired["secret"])["devices"][-1]
        assert "A phone" in server.cli("token", "revoke", str(phone["id"]))
        assert second.receive("error")["code"] == "auth_failed"
        assert (second.close_code(), greet(third, paired)["code"]) == (4003, "auth_failed")
        assert "A phone" not in server.cli("token", "list")
    with Socket(server) as guesser:
        codes = [pair(guesser, "wrong")["error"]["code"] for _ in range(6)]
        assert (codes, guesser.close_code()) == (["invalid_code"] * 5 + ["locked_out"], 4004)


def test_a_client_that_misses_heartbeats_is_closed(server):
    with Socket(server) as socket:
        assert socket.hello(server.token)["heartbeatIntervalMs"] == 1000
        assert socket.close_code() == 4001


def test_large_frames_are_packed_and_a_bomb_is_refused(server):
    with Socket(server) as socket:
        socket.send("hello", {"auth": {"kind": "bootstrap", "token": server.token}})
        welcome = socket.frame("hello_ok")
        assert (welcome["compression"], welcome["uncompressedBytes"] > 4096) == ("gzip", True)
        bomb = gzip.compress(json.dumps({"kind": "ping"}).encode() + b" " * 2**26, 1)
        socket.send("heartbeat", base64.b64encode(bomb).decode(), compression="gzip")
        refusal = socket.frame("error")
        assert (refusal["compression"], "more than 4 MiB" in refusal["payload"]["message"]) == ("none", True)


def stalled(server):
    """A client that stops reading after one frame."""
    narrow = sockets.socket()
    narrow.setsockopt(sockets.SOL_SOCKET, sockets.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", server.port))
    return Socket(server, sock=narrow, max_queue=1, origin=server.url, close_timeout=0)


def test_a_client_that_does_not_read_is_dropped_without_growing_the_server_and_resumes(server, model):
    cto = server.new_project().open()
    cto.call("cto.updateMemory", {"memory": "\n".join(f"- Fact {number} {'x' * 900}" for number in range(50))})
    process = psutil.Process(server.processes[0].pid)
    with stalled(server) as socket:
        socket.hello(server.token)
        seen = socket.subscribe(cto)["events"]
        own_end, before = socket.connection.local_address, process.memory_info().rss
        for number in range(4000):  # 200 MB of answers
            socket.send("command", {"commandId": str(number), "action": "cto.getMemory"}, projectId=cto.project_id)

        def is_dropped():
            assert process.memory_info().rss - before < 50e6
            with contextlib.suppress(ConnectionClosed):
                socket.send("heartbeat", {"kind": "pong"})  # so it is not silence that ends it
            return own_end not in [connection.raddr for connection in process.net_connections()]

        until(is_dropped, "the server drops the client")
    cto.say("While you were away.")
    with Socket(server) as socket:
        socket.hello(server.token)
        assert seen + socket.subscribe(cto, afterSequence=seen[-1]["sequence"])["events"] == cto.envelopes()


def test_a_client_that_sends_faster_than_it_is_answered_is_closed(server):
    with stalled(server) as socket, pytest.raises(ConnectionClosed):
        socket.hello(server.token)
        for _ in range(200):
            socket.send("heartbeat", {"kind": "ping", "sentAt": "x" * 2**20})
        until(lambda: socket.send("heartbeat", {"kind": "pong"}), "the server stops waiting for its closing frame")
