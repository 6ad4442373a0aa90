"""Requests and sockets through a real server to a real app."""

import hashlib
import os
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.previews import FROM_OWN_PAGE, Guest, LanePreview, new_shop
from tests.support.waiting import all_gone, until

pytestmark = pytest.mark.usefixtures("sandbox_works")
PAGE_LOAD = {"Sec-Fetch-Site": "none", "Sec-Fetch-Dest": "document"}


@pytest.fixture(scope="module")
def preview(embedded):
    return LanePreview(new_shop(embedded)).start()


@pytest.fixture(scope="module")
def guest(embedded):
    return Guest(embedded)


@pytest.fixture
def app(guest, preview):
    with guest.enter(preview) as client:
        yield client


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(30)
    return closed.value.rcvd.code


def test_paths_uploads_redirects_and_cookies_pass_unchanged(app, guest):
    upload = os.urandom(3 * 2**20)
    path = "/echo/a%2Fb//c%20d?q=%26&empty"
    echo = app.put(path, content=upload, headers={"Cookie": f"cart=2; {guest.cookie}"}).json()
    assert (echo["path"], echo["digest"]) == (path, hashlib.sha256(upload).hexdigest())
    assert (echo["headers"]["Host"], echo["headers"]["Cookie"]) == (guest.host, "cart=2")
    asked = [("status", 302), ("Location", "/cart"), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]
    moved = app.get("/respond", params=asked)
    assert (moved.status_code, moved.headers["Location"]) == (302, "/cart")
    assert moved.headers.get_list("Set-Cookie") == ["a=1", "b=2"]
    assert app.head("/").headers["Content-Length"] == str(len(app.get("/").content))
    assert [app.get(own).status_code for own in ("/healthz", "/sign-in", "/api/v1/openapi.json")] == [404] * 3


def test_a_response_is_passed_on_as_it_comes(app):
    with app.stream("GET", "/stream") as response:
        lines = response.iter_lines()
        assert next(lines) == "first"
        app.get("/release")
        assert list(lines) == ["second"]


def test_an_app_waits_for_a_browser_that_does_not_read(app):
    amounts = []

    def has_stalled():
        amounts.append(app.get("/poured").json())
        return len(amounts) > 3 and amounts[-1] == amounts[-4]

    with app.stream("GET", "/pour"):
        until(has_stalled, "the app can write no more")
    assert 0 < amounts[-1] < 64 * 2**20  # of 256 MiB


def test_a_broken_answer_is_never_passed_off_as_a_whole_one(app):
    for answer in ("", "Hello", "HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: h2c\r\n\r\n"):
        assert app.get("/raw", params={"bytes": answer}).status_code == 502
    for framing in ("Content-Length: 50\r\n\r\nhalf", "Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"):
        with pytest.raises(httpx.TransportError):
            app.get("/raw", params={"bytes": f"HTTP/1.1 200 OK\r\n{framing}"})
    two_answers = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nokHTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nforged"
    assert app.get("/raw", params={"bytes": two_answers}).text == "ok"
    assert "The shop" in app.get("/").text


def test_a_socket_carries_text_bytes_its_protocol_and_its_close_code(app, guest):
    with guest.socket(subprotocols=["other", "shop"]) as socket:
        socket.send("größe")
        socket.send(b"\x00\x01\xff")
        assert (socket.subprotocol, socket.recv(30), socket.recv(30)) == ("shop", "GRÖSSE", b"\xff\x01\x00")
        socket.send("close")
        assert close_code(socket) == 4321
    for stranger in ({"origin": "http://other.localhost"}, {"additional_headers": {}}):
        with pytest.raises(InvalidStatus, match="403"), guest.socket(**stranger):
            pass


def test_messages_for_an_app_that_does_not_read_are_not_hoarded(app, guest):
    with guest.socket(compression=None) as socket, pytest.raises(ConnectionClosed) as closed:
        socket.send("go deaf")
        for _ in range(80):
            socket.send(bytes(2**20))
        socket.recv(30)
    assert closed.value.rcvd.code == 4429


def test_only_a_member_who_pressed_open_gets_in(embedded, preview, guest):
    ticket = guest.ticket_for(preview)
    offer = preview.open_path.removesuffix("/open")
    stranger = guest.at(ticket.netloc)
    assert stranger.get("/", headers={"Authorization": f"Bearer {embedded.token}"}).status_code == 401
    assert (
        stranger.get("/", headers={"Cookie": f"ade_session={guest.server.cookies['ade_session']}"}).status_code == 401
    )
    assert stranger.get("/cart?a=1", headers=PAGE_LOAD).headers["Location"] == f"http://view.{ticket.netloc}/cart?a=1"
    entered = stranger.get(f"{ticket.path}?{ticket.query}&path=//elsewhere.example")
    assert urlsplit(entered.headers["Location"]).netloc == f"view.{ticket.netloc}"
    assert guest.at(ticket.netloc).get(f"{ticket.path}?{ticket.query}").status_code == 401

    led_there = guest.server.get(preview.open_path, headers={"Sec-Fetch-Site": "cross-site"})
    assert led_there.headers["Location"].startswith(f"{offer}?")
    preview.cto.add_user("preview-viewer", "viewer")
    embedded.cli("user", "add", "preview-outsider")
    for user, status in (("preview-viewer", 403), ("preview-outsider", 404)):
        assert Guest(embedded, user).server.get(preview.open_path, headers=FROM_OWN_PAGE).status_code == status


def test_signing_out_or_becoming_a_viewer_ends_requests_streams_and_sockets(embedded, preview):
    preview.cto.add_user("preview-member", "member")
    leaving = Guest(embedded)
    lowered = Guest(embedded, "preview-member")
    with (
        leaving.enter(preview) as left_app,
        lowered.enter(preview) as lowered_app,
        leaving.socket() as left_socket,
        lowered.socket() as lowered_socket,
        lowered_app.stream("GET", "/stream") as stream,
    ):
        leaving.sign_out()
        preview.cto.add_user("preview-member", "viewer")
        assert (left_app.get("/").status_code, lowered_app.get("/").status_code) == (401, 403)
        assert (close_code(left_socket), close_code(lowered_socket)) == (4401, 4403)
        with pytest.raises(httpx.TransportError):
            stream.read()


def test_in_team_mode_a_web_server_serves_what_a_worker_runs_until_that_dies(new_product):
    product = new_product("team").start()
    preview = LanePreview(new_shop(product)).start()
    guest = Guest(product)
    with guest.enter(preview) as app, guest.socket() as socket:
        socket.send("hello")
        assert socket.recv(30) == "HELLO" and "The shop" in app.get("/").text
        assert "app.py" in product.command_lines()
        processes = product.descendants()
        product.kill(product.processes[-1])
        until(lambda: all_gone(processes), "the app has ended")
        assert close_code(socket) == 4502
        assert "can&#x27;t be reached" in app.get("/").text
