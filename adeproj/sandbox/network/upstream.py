"""The proxy's own connections, which go through the server's HTTPS_PROXY or HTTP_PROXY if it has one."""

import asyncio
import base64
import ssl
import urllib.request
from contextlib import suppress
from functools import cache

import h11
import httpx

from adeproj.sandbox.network import hosts

CONNECT_SECONDS = 30
Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def proxy_for(url: httpx.URL) -> httpx.URL | None:
    address = urllib.request.getproxies().get(url.scheme)
    if not address or hosts.is_loopback(url.host) or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return httpx.URL(address if "://" in address else f"http://{address}")


def basic_auth(url: httpx.URL) -> str:
    return f"Basic {base64.b64encode(f'{url.username}:{url.password}'.encode()).decode()}"


async def open_tunnel(url: httpx.URL, addresses: tuple[str, ...]) -> Streams:
    host, port = url.raw_host.decode(), url.port or 443
    if proxy := proxy_for(url):
        async with asyncio.timeout(CONNECT_SECONDS):
            return await _tunnel_through(proxy, f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    *others, last = addresses or (host,)
    for address in others:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(address, port), CONNECT_SECONDS)
    return await asyncio.wait_for(asyncio.open_connection(last, port), CONNECT_SECONDS)


class Sender:
    """Sends requests as they are: it keeps no cookie, adds no header and follows no redirect."""

    def __init__(self) -> None:
        self._transports: dict[httpx.URL | None, httpx.AsyncHTTPTransport] = {}

    async def send(self, request: httpx.Request, addresses: tuple[str, ...]) -> httpx.Response:
        proxy, tls = proxy_for(request.url), await asyncio.to_thread(_tls)
        if proxy not in self._transports:
            self._transports[proxy] = httpx.AsyncHTTPTransport(verify=tls, proxy=proxy)
        transport = self._transports[proxy]
        request.extensions["timeout"] = {"connect": CONNECT_SECONDS}
        if addresses and not proxy:
            for address in addresses[:-1]:
                request.url = request.url.copy_with(host=address)
                with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                    return await transport.handle_async_request(request)
            request.url = request.url.copy_with(host=addresses[-1])
        return await transport.handle_async_request(request)

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()


@cache
def _tls() -> ssl.SSLContext:
    """Loading the certificates would block the loop."""
    return httpx.create_ssl_context()


async def _tunnel_through(proxy: httpx.URL, authority: str) -> Streams:
    tls = await asyncio.to_thread(_tls) if proxy.scheme == "https" else None
    reader, writer = await asyncio.open_connection(proxy.host, proxy.port or (443 if tls else 80), ssl=tls)
    try:
        http = h11.Connection(h11.CLIENT)
        headers = [("Host", authority), *([("Proxy-Authorization", basic_auth(proxy))] if proxy.userinfo else [])]
        writer.write(http.send(h11.Request(method="CONNECT", target=authority, headers=headers)))
        http.receive_data(await reader.readuntil(b"\r\n\r\n"))
        answer = http.next_event()
        if not (isinstance(answer, h11.Response) and answer.status_code < 300):
            raise ConnectionRefusedError("the server's own proxy refused")
    except BaseException:
        writer.close()
        raise
    return reader, writer
