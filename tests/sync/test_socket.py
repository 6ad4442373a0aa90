import base64
import gzip
import json
import time

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.model_server import Reply
from tests.support.product import press_on
from tests.support.socket_client import Socket
from tests.support.waiting import until


@pytest.fixture
def socket(product):
    with Socket(product) as socket:
        socket.hello(product.token)
        yield socket


def test_live_events_follow_the_snapshot_without_gap_or_overlap(cto, socket, model):
    model.on("Stream", Reply([f"{number} " for number in range(100)], delay=0.01))
    turn = cto.send("Stream.")
    until(lambda: cto.answer(turn), "the answer begins")
    snapshot = socket.subscribe(cto)["events"]
    cto.say("One more.")
    stored = cto.envelopes()
    assert snapshot + socket.envelopes_until(stored[-1]["sequence"]) == stored


def test_a_client_resumes_from_a_sequence_however_far_back(cto, socket):
    cto.say("One.")
    cto.say("Two.")
    stored = cto.envelopes()
    snapshot = socket.subscribe(cto, afterSequence=2, maxBytes=1)["events"]
    assert snapshot + socket.envelopes_until(len(stored)) == stored[2:]


def test_case_12_a_burst_crosses_the_broker_whole(cto, socket, model):
    seen = socket.subscribe(cto)["events"]
    model.on("Burst", Reply(calls=[("searchMemory", {"query": f"q{number}"}) for number in range(260)]))
    cto.say("Burst.")
    stored = cto.envelopes()
    assert len(stored) > 520
    assert seen + socket.envelopes_until(len(stored)) == stored


def test_markdown_is_rendered_only_for_those_who_ask(product, cto, socket, model):
    hold = model.hold()
    model.on("Format", Reply(["# Plan\n\nFirst ", "line\n", "**second**"], delay=0.25, hold=hold))
    with Socket(product) as plain:
        plain.hello(product.token)
        plain.subscribe(cto)
        socket.subscribe(cto, render=True)
        cto.send("Format it.")
        blocks = []
        while "<strong>second" not in "".join(blocks):
            update = socket.receive("chat_render")
            blocks[update["start"] :] = update["blocks"]
        assert (update["start"], blocks[0], len(blocks)) == (1, "<h1>Plan</h1>\n", 2)
        hold.set()
        while plain.receive("chat_event", "chat_render")["event"]["type"] != "done":
            pass


def test_commands_run_once_per_id_through_either_door(cto, socket):
    command = {"commandId": cto.session_id, "action": "cto.saveMemory", "args": {"fact": "Bells are free"}}
    socket.send("command", command, projectId=cto.project_id)
    assert socket.receive("command_ack")["accepted"]
    result = socket.receive("command_result")["result"]
    assert (result["fact"], result["saved"]) == ("Bells are free", True)
    assert cto.call("cto.saveMemory", command["args"], commandId=cto.session_id) == result

    packed = base64.b64encode(gzip.compress(json.dumps(command | {"commandId": "other"}).encode())).decode()
    socket.send("command", packed, compression="gzip", payloadEncoding="base64")
    assert socket.receive("command_result")["error"]["code"] == "missing_project"


def test_bad_frames_are_named_and_leave_the_socket_open(embedded):
    with Socket(embedded) as socket:
        socket.hello(embedded.token)
        for frame in ("{", '{"type": "dance"}', '{"type": "command"}', '{"type": "command", "compression": "gzip"}'):
            socket.connection.send(frame)
            assert socket.receive("error")["code"] == "invalid_argument"
        socket.send("heartbeat", {"kind": "ping", "sentAt": time.time()})
        assert socket.receive("heartbeat")["kind"] == "pong"


def test_a_bad_token_is_closed(embedded):
    with Socket(embedded) as socket:
        assert socket.hello("wrong")["code"] == "auth_failed"
        assert socket.close_code() == 4003


def test_a_member_of_one_project_cannot_follow_anothers_thread(embedded, model):
    private, other = embedded.new_project().open(), embedded.new_project()
    with Socket(embedded) as socket:
        socket.hello(other.add_user("outsider", "owner"))
        assert socket.subscribe(private)["code"] == "not_found"
        other.session_id = private.session_id
        assert socket.subscribe(other)["code"] == "not_found"


def test_a_cookie_counts_only_from_the_servers_own_pages(embedded):
    link = embedded.cli("user", "link")
    signed_in = embedded.http.post(link, data=press_on(embedded.http.get(link).text))
    cookie = {"Cookie": f"ade_session={signed_in.cookies['ade_session']}"}
    embedded.http.cookies.clear()

    def greet(origin):
        with Socket(embedded, origin=origin, additional_headers=cookie) as socket:
            socket.send("hello", {"auth": {"kind": "session"}})
            return socket.receive("hello_ok", "hello_error")

    assert "features" in greet(embedded.url)
    assert greet(None)["code"] == "auth_failed"
    for origin in ("https://example.com", "http://127.0.0.1:1", "null"):
        with pytest.raises(InvalidStatus):
            greet(origin)
