"""A sandbox's only way out: an HTTP proxy on a Unix socket, in the server's process."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, aclosing, closing, nullcontext, suppress
from typing import Any

import h11
import httpx

from adeproj.sandbox.network import upstream
from adeproj.sandbox.network.exchange import CHUNK, Exchange, Headers, end_to_end
from adeproj.sandbox.network.firewall import Answer, Destination, Firewall, Refused

logger = logging.getLogger(__name__)

UNREACHABLE = "could not be reached from the server"
MOST_CONNECTIONS = 128  # each takes two of the server's file descriptors
LARGEST_SCREENED = 64 * 1024 * 1024
_ABOUT_THE_BODY = (b"content-length", b"transfer-encoding", b"content-encoding")


class Proxy:
    def __init__(
        self, firewall: Firewall, renewing: Callable[[], AbstractAsyncContextManager[None]] = nullcontext
    ) -> None:
        """`renewing` is entered around each connection to a host that renews a login."""
        self._renewing = renewing
        self._firewall, self._sender = firewall, upstream.Sender()
        self._server: asyncio.Server | None = None
        self._connections: set[asyncio.Task[None]] = set()
        self._tunnels: dict[asyncio.StreamWriter, httpx.URL] = {}

    async def listen(self, path: str) -> None:
        self._server = await asyncio.start_unix_server(self._accept, path)

    def cut_tunnels_no_longer_admitted(self) -> None:
        for writer, url in self._tunnels.items():
            if not self._firewall.still_admits(url):
                writer.transport.abort()

    async def close(self) -> None:
        if self._server:
            self._server.close()
        for task in self._connections:
            task.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)
        await self._sender.close()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._connections) >= MOST_CONNECTIONS:
            writer.close()
            return
        self._connections.add(task := asyncio.create_task(self._serve(Exchange(reader, writer))))
        task.add_done_callback(self._connections.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _serve(self, exchange: Exchange) -> None:
        try:
            # When either side breaks off, the other sees its connection end, as it would without a proxy.
            with suppress(OSError, EOFError, h11.ProtocolError, httpx.TransportError):
                await self._answer(exchange, await exchange.request())
        except Exception:
            logger.exception("The sandbox's proxy failed")

    async def _answer(self, exchange: Exchange, request: h11.Request) -> None:
        if (url := _url_of(request)) is None:
            return await exchange.decline(400, "The sandbox's proxy takes http URLs, and CONNECT for all else.")
        try:
            destination = await self._firewall.destination(url)
            url = destination.url
            async with self._renewing() if destination.renews_login else nullcontext():
                await self._carry(exchange, request, destination)
        except Refused as refusal:
            await exchange.decline(403, str(refusal))
        except (OSError, httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            await exchange.decline(502, f"{url.netloc.decode()} {UNREACHABLE}.")
        return None

    async def _carry(self, exchange: Exchange, request: h11.Request, destination: Destination) -> None:
        if request.method == b"CONNECT":
            await self._tunnel(exchange, destination)
        elif request.method == b"TRACE":  # its answer would repeat the key
            await exchange.decline(405, "The sandbox's proxy does not pass TRACE on.")
        elif dict(request.headers).get(b"upgrade") == b"websocket":  # on this status, clients fall back to HTTP
            await exchange.decline(426, "The sandbox's proxy passes WebSockets on only through CONNECT.")
        else:
            await _first_of(self._forward(exchange, request, destination), exchange.hung_up())

    async def _tunnel(self, exchange: Exchange, destination: Destination) -> None:
        reader, writer = await upstream.open_tunnel(destination.url, destination.addresses)
        self._tunnels[exchange.writer] = destination.url
        try:
            with closing(writer):
                writer.write(await exchange.become_tunnel())
                await _first_of(_pass_on(exchange.reader, writer), _copy(reader, exchange.writer))
        finally:
            del self._tunnels[exchange.writer]

    async def _forward(self, exchange: Exchange, request: h11.Request, destination: Destination) -> None:
        headers = _headers_for(request, destination)
        outgoing = httpx.Request(request.method.decode(), destination.url, headers=headers, stream=exchange)
        if destination.route and destination.route.screen:
            screened = await destination.route.screen(await exchange.whole_body(LARGEST_SCREENED))
            if isinstance(screened, Answer):
                await exchange.answer(screened)
                return
            headers = [(name, value) for name, value in headers if name not in _ABOUT_THE_BODY]
            outgoing = httpx.Request(outgoing.method, destination.url, headers=headers, content=screened)
        async with aclosing(await self._sender.send(outgoing, destination.addresses)) as response:
            answered = end_to_end(response.headers.raw)
            if destination.route and _adds_a_slash(response, destination.url):
                answered = [(b"location", request.target.partition(b"?")[0] + b"/")]
            await exchange.respond(
                response.status_code, response.reason_phrase.encode(), answered, response.aiter_raw()
            )


def _url_of(request: h11.Request) -> httpx.URL | None:
    with suppress(httpx.InvalidURL, ValueError):
        target, tunnel = request.target.decode(), request.method == b"CONNECT"
        if target.startswith("/"):
            target = f"http://{dict(request.headers).get(b'host', b'').decode()}{target}"
        url = httpx.URL(f"https://{target}" if tunnel else target)
        if url.host and (tunnel or url.scheme == "http") and (url.port is None or 0 < url.port < 65536):
            return url
    return None


def _headers_for(request: h11.Request, destination: Destination) -> Headers:
    route, url = destination.route, destination.url
    added = {"host": url.netloc.decode()} | (
        {name.lower(): text for name, text in route.headers.items()} if route else {}
    )
    dropped = {*added, *(route.replaced_headers if route else ())}
    if url.userinfo:
        added["authorization"] = upstream.basic_auth(url)
    if b"transfer-encoding" in dict(request.headers):
        added["transfer-encoding"] = "chunked"
        dropped.add("content-length")
    kept = [(name, value) for name, value in end_to_end(request.headers) if name.decode() not in {*dropped, *added}]
    return [*((name.encode(), value.encode()) for name, value in added.items()), *kept]


def _adds_a_slash(response: httpx.Response, url: httpx.URL) -> bool:
    """Many MCP servers redirect so, to an address that the sandbox can't reach."""
    location = response.headers.get("location", "").partition("?")[0]
    return response.is_redirect and location.endswith(f"{url.path}/")


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while chunk := await reader.read(CHUNK):
        writer.write(chunk)
        await writer.drain()


async def _pass_on(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """A client that has finished sending may still wait for its answer."""
    await _copy(reader, writer)
    if writer.can_write_eof():
        writer.write_eof()
        await asyncio.Event().wait()


async def _first_of(*works: Coroutine[Any, Any, None]) -> None:
    tasks = [asyncio.create_task(work) for work in works]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
