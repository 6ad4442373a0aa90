import base64
import gzip
import json
import select
from socket import create_connection

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis_jsonschema import from_schema
from websockets.client import ClientProtocol
from websockets.protocol import State
from websockets.uri import parse_uri

from sync.protocol import from_client
from tests.support.socket_client import Socket

ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


@st.composite
def frames(draw, cto):
    """Mostly right, so that it gets past the first check."""
    kind, model = draw(st.sampled_from(sorted(from_client.PAYLOADS.items())))
    payload = draw(from_schema(model.model_json_schema()))
    likely = {"sessionId": cto.session_id, "action": "chat.getSummary", "afterSequence": 2**70, "commandId": "\ud800"}
    fields = [field.alias for field in model.model_fields.values()]
    for name in draw(st.sets(st.sampled_from(fields))):
        payload[name] = draw(ANY_JSON | st.just(likely.get(name)))
    frame = {"type": kind, "projectId": cto.project_id, "payload": payload}
    if draw(st.booleans()):
        frame |= {
            "compression": "gzip",
            "payload": base64.b64encode(gzip.compress(json.dumps(payload).encode())).decode(),
        }
    frame |= draw(st.dictionaries(st.sampled_from([*frame, "requestId", "version"]), ANY_JSON, max_size=1))
    return json.dumps(frame)


@pytest.fixture
def cto(embedded, model):
    return embedded.new_project().open()


def test_no_frame_ends_a_greeted_socket_or_fails_the_server(cto):
    logged = len(cto.product.log.read_text())
    with Socket(cto.product) as socket:
        socket.hello(cto.product.token)

        @given(frames(cto) | st.binary() | st.text())
        def survives(frame):
            socket.connection.send(frame)
            socket.send("heartbeat", {"kind": "ping"}, requestId="still there")
            while socket.frame("heartbeat").get("requestId") != "still there":
                pass

        survives()
    assert "traceback" not in cto.product.log.read_text()[logged:]


def test_no_first_frame_gets_in_without_a_credential(cto):
    @given(frames(cto).filter(lambda frame: "pairing_request" not in frame) | st.binary())
    def is_refused(frame):
        with Socket(cto.product) as socket:
            socket.connection.send(frame)
            assert (socket.frame("hello_ok", "hello_error")["type"], socket.close_code()) == ("hello_error", 4003)

    is_refused()


def test_a_client_that_is_slow_to_answer_the_closing_frame_is_not_cut_off(embedded):
    client = ClientProtocol(parse_uri(f"ws://127.0.0.1:{embedded.port}/sync"))
    with create_connection(("127.0.0.1", embedded.port), timeout=60) as line:

        def exchange_until(state):
            line.sendall(b"".join(client.data_to_send()))
            while client.state is not state:
                client.receive_data(line.recv(4096) or pytest.fail("The server hung up."))

        client.send_request(client.connect())
        exchange_until(State.OPEN)
        client.send_text(b"No hello")
        exchange_until(State.CLOSING)
        assert client.close_rcvd.code == 4003
        assert select.select([line], [], [], 1.2)[0] == []  # a reset would make it readable
