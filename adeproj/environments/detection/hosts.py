"""From an index's address to the hosts that an install needs. No registry's name is written here."""

import re
import socket
from collections.abc import Iterable
from contextlib import suppress

import httpx

from adeproj.core.errors import InvalidArgument
from adeproj.sandbox.network.hosts import WEB_PORTS, checked_host, is_global

SECONDS = 8
MOST_REDIRECTS = 5
READ_BYTES = 256 * 1024
_ADDRESS = re.compile(r"""https?://(?:[^/\s]*@)?[^\s"'<>,)]+""")
_TROUBLE = (httpx.HTTPError, httpx.InvalidURL, ValueError, OSError)


def addresses_in(text: str) -> list[str]:
    return _ADDRESS.findall(text)


def hosts_of(addresses: Iterable[str]) -> list[str]:
    """Return the allowlist's entry for each web address, once."""
    entries = []
    for origin in dict.fromkeys("/".join(address.split("/", 3)[:3]) for address in addresses):
        with suppress(InvalidArgument, *_TROUBLE):
            url = httpx.URL(origin)
            if url.scheme in ("http", "https"):
                place = url.netloc.decode()
                entries.append(checked_host(place.rpartition(":")[0] if url.port in WEB_PORTS else place))
    return list(dict.fromkeys(entries))


def without_login(address: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", address)


def visit(address: str, *, anywhere: bool, read: bool = True) -> tuple[list[str], str]:
    """Return the addresses through which a request leads, and the start of what the last one answers.

    Unless it may go `anywhere`, it stops before an address in the server's own network.
    """
    way = [address]
    with suppress(*_TROUBLE), httpx.Client(timeout=SECONDS) as client:
        for _ in range(MOST_REDIRECTS):
            if not (anywhere or _is_public(httpx.URL(way[-1]))):
                break
            with client.stream("GET", way[-1]) as response:
                if not response.next_request:
                    return way, _start_of(response) if read and response.is_success else ""
                way.append(str(response.next_request.url))
    return way, ""


def through_listing(listing: str, download: str, *, anywhere: bool) -> list[str]:
    """Return the hosts on the way to a package's listing, and to the first file in it that the pattern captures."""
    way, text = visit(listing, anywhere=anywhere)
    if found := re.search(download, text):
        with suppress(*_TROUBLE):
            way += visit(str(httpx.URL(way[-1]).join(found[1])), anywhere=anywhere, read=False)[0]
    return hosts_of(way)


def _is_public(url: httpx.URL) -> bool:
    return all(is_global(str(entry[4][0])) for entry in socket.getaddrinfo(url.raw_host, None))


def _start_of(response: httpx.Response) -> str:
    return next(response.iter_bytes(READ_BYTES), b"").decode(errors="replace")
