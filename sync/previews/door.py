"""Answering a request on a preview's host: let the browser in, refuse it, or carry the request to the app."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.encoding import iri_to_uri

from adeproj.core.address import server_url
from adeproj.core.background.loop import in_db
from adeproj.core.errors import Refusal, Unauthenticated
from cto.previews import grants
from cto.previews.addresses import Address
from sync.previews import admission, headers
from sync.previews.headers import RawHeaders
from sync.previews.http import Exchange
from sync.previews.sockets import REFUSED, Tunnel
from sync.previews.views import ENTRANCE


async def serve(address: Address, scope: Any, receive: Any, send: Any) -> None:
    """The ASGI application of one preview."""
    sent = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    visit = admission.Visit(address.name, headers.entry_cookies_in(address, scope["headers"]))
    try:
        admission.check_sender(address, scope.get("method", ""), sent)
        if scope["type"] == "websocket":
            await Tunnel(address, scope, receive, send).carry(visit)
        elif scope["path"] == ENTRANCE:
            await _let_in(address, scope, send)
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
    onward = iri_to_uri(f"{address.origin}/{path}").encode()
    await _respond(send, 303, [(b"location", onward), (b"set-cookie", headers.entry_cookie(address, cookie))])


async def _refuse(address: Address, refusal: Refusal, scope: Any, sent: Mapping[str, str], send: Any) -> None:
    offer = f"{server_url()}{reverse('preview', args=[address.name])}?{urlencode({'path': _path_of(scope)})}"
    if isinstance(refusal, Unauthenticated) and admission.is_page_load(scope["method"], sent):
        await _respond(send, 303, [(b"location", offer.encode())])
        return
    context = {"problem": str(refusal), "offer_url": offer, "is_starting": isinstance(refusal, admission.Starting)}
    page = render_to_string("previews/notice.html", context)
    await _respond(send, refusal.status, [(b"content-type", b"text/html; charset=utf-8")], page.encode())


def _path_of(scope: Any) -> bytes:
    """Return where in the app the browser wanted to go."""
    if scope["path"] == ENTRANCE:
        return b"/"
    return b"?".join(filter(None, (scope["raw_path"], scope["query_string"])))


async def _respond(send: Any, status: int, own_headers: RawHeaders, body: bytes = b"") -> None:
    always = [(b"cache-control", b"no-store"), (b"content-length", b"%d" % len(body)), *headers.ISOLATION]
    await send({"type": "http.response.start", "status": status, "headers": [*own_headers, *always]})
    await send({"type": "http.response.body", "body": body})
