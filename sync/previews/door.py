"""Answering a request on a preview's host: let the browser in, refuse it, or carry the request to the app."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.encoding import iri_to_uri

from adeproj.core.address import server_url
from adeproj.core.background.loop import in_db
from adeproj.core.errors import NotFound, Refusal, Unauthenticated
from cto.previews import grants
from cto.previews.addresses import Address
from sync.previews import admission, headers
from sync.previews.http import Exchange
from sync.previews.page_wall import PageWall, RawHeaders, frame_headers
from sync.previews.sockets import REFUSED, Tunnel
from sync.previews.views import ENTRANCE

HOLDER = "/.ade-preview/holder"
"""The path of the page that the frame loads, and that loads the app."""
_HTML = (b"content-type", b"text/html; charset=utf-8")


async def serve(address: Address, scope: Any, receive: Any, send: Any) -> None:
    """The ASGI application of one preview."""
    sent = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    visit = admission.Visit(address.name, headers.entry_cookies_in(address, scope["headers"]))
    try:
        if sent["host"].lower().partition(":")[0] == address.frame_host:
            await _show_frame(address, scope, send)
            return
        if scope["type"] == "http" and scope["path"] == HOLDER:  # it holds nothing, and only the frame may embed it
            await _show(address, send, 200, "holder")
            return
        admission.check_sender(address, scope.get("method", ""), sent)
        if scope["type"] == "websocket":
            await Tunnel(address, scope, receive, send).carry(visit)
        elif scope["path"] == ENTRANCE:
            await _let_in(address, scope, send)
        elif sent.get("sec-fetch-dest") == "document":  # with a tab to itself, the app could lead it anywhere
            await _redirect(address, send, address.frame_origin.encode() + _path_of(scope))
        else:
            await Exchange(address, scope, receive, send).carry(visit)
    except Refusal as refusal:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": REFUSED + refusal.status})
        else:
            await _refuse(address, refusal, scope, sent, send)


async def _let_in(address: Address, scope: Any, send: Any) -> None:
    """Swap a ticket for the cookie, and go on to the app at an address that no longer holds the ticket."""
    query = dict(parse_qsl(scope["query_string"].decode("latin-1")))
    if not (cookie := await in_db(grants.redeem_ticket, address.name, query.get("ticket", ""))):
        raise Unauthenticated("This link has expired, or has already been used.")
    path = query.get("path", "").removeprefix("/")
    onward = iri_to_uri(f"{address.frame_origin}/{path}").encode()
    await _redirect(address, send, onward, (b"set-cookie", headers.entry_cookie(address, cookie)))


async def _show_frame(address: Address, scope: Any, send: Any) -> None:
    """Answer every path with the page that frames the app at that path. It holds nothing, so anyone may have it."""
    if scope["type"] != "http":
        raise NotFound("This host has no sockets.")
    urls = {"holder": address.origin + HOLDER, "offer": _offer_url(address)}
    page = render_to_string("previews/frame.html", {"urls": urls})
    await _respond(send, 200, [_HTML, *frame_headers(address)], page.encode())


async def _refuse(address: Address, refusal: Refusal, scope: Any, sent: Mapping[str, str], send: Any) -> None:
    needs_ticket = isinstance(refusal, Unauthenticated)
    if needs_ticket and admission.is_page_load(scope["method"], sent):
        await _redirect(address, send, _offer_url(address).encode())
        return
    is_starting = isinstance(refusal, admission.Starting)
    await _show(
        address,
        send,
        refusal.status,
        "notice",
        problem=str(refusal),
        needs_ticket=needs_ticket,
        is_starting=is_starting,
    )


def _offer_url(address: Address) -> str:
    return server_url() + reverse("preview", args=[address.name])


def _path_of(scope: Any) -> bytes:
    """Return where in the app the browser wanted to go."""
    return b"?".join(filter(None, (b"/" + scope["raw_path"].removeprefix(b"/"), scope["query_string"])))


async def _show(address: Address, send: Any, status: int, template: str, **context: object) -> None:
    page = render_to_string(f"previews/{template}.html", {"frame_origin": address.frame_origin, **context})
    await _respond(send, status, [_HTML, *PageWall(address).headers()], page.encode())


async def _redirect(address: Address, send: Any, location: bytes, *more: tuple[bytes, bytes]) -> None:
    await _respond(send, 303, [(b"location", location), *more, *PageWall(address).headers()])


async def _respond(send: Any, status: int, own_headers: RawHeaders, body: bytes = b"") -> None:
    always = [(b"cache-control", b"no-store"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": [*own_headers, *always]})
    await send({"type": "http.response.body", "body": body})
