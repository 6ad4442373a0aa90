"""Where a request from a sandbox may go."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

import httpx

from adeproj.sandbox.confinement import Allowlist
from adeproj.sandbox.network import hosts, upstream
from adeproj.sandbox.network.forwards import FIRST_UNPRIVILEGED_PORT

PROXY_PORT = 17878  # on the sandbox's own loopback, and below the ports that the system hands out
PROXY_URL = f"http://127.0.0.1:{PROXY_PORT}"
_CLIENT_AUTH = ("authorization", "x-api-key", "api-key", "cookie")


class Refused(Exception):
    """Its text is the body of a 403."""


@dataclass(frozen=True)
class Answer:
    """What the proxy says itself, in place of passing a request on."""

    status: int
    json: Mapping[str, object] | None = None


@dataclass(frozen=True)
class Route:
    """A URL that the sandbox knows under another, so that the proxy can add what the agent must not hold."""

    url: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """If there are any, the client's own authentication is dropped."""
    is_base: bool = False
    """The paths below it are admitted too."""
    only: tuple[str, ...] = ()
    """If there are any, a path below it must be one of these."""
    screen: Callable[[bytes], Awaitable[bytes | Answer]] | None = None
    """Is given each request's body, and returns the body to send on or an answer. It may raise `Refused`."""

    @property
    def replaced_headers(self) -> set[str]:
        return {*_CLIENT_AUTH, *map(str.lower, self.headers)} if self.headers else set()


@dataclass(frozen=True)
class Destination:
    url: httpx.URL
    addresses: tuple[str, ...] = ()
    """Those that were checked. If there are any, the name is not looked up again."""
    route: Route | None = None
    renews_login: bool = False


class Firewall:
    def __init__(self, own_hosts: Iterable[str], urls: Iterable[str], token_hosts: Iterable[str] = ()) -> None:
        """The server itself chose these, so they may have any address."""
        self._own_hosts, self._urls = tuple(own_hosts), [httpx.URL(url) for url in urls]
        self._token_hosts = tuple(token_hosts)
        self._routes: dict[str, Route] = {}
        self._allowlist = Allowlist()

    def begin_turn(self, allowlist: Allowlist) -> None:
        self._allowlist = allowlist

    @property
    def loopback_ports(self) -> set[int]:
        """The ports that lead to the proxy itself. Clients ask no proxy for an address on the loopback."""
        own = {port_of(url) for url in self._urls if url.scheme == "http" and hosts.is_loopback(url.host)}
        return {PROXY_PORT, *(port for port in own if port >= FIRST_UNPRIVILEGED_PORT)}

    @property
    def tcp_addresses(self) -> set[str]:
        """Each `host:port` that an admin listed, which any protocol may reach."""
        listed = set(self._allowlist.hosts) & set(self._allowlist.private_hosts)
        return set(filter(hosts.names_one_port, listed))

    def add_route(self, name: str, route: Route) -> str:
        self._routes[name] = route
        return f"{PROXY_URL}/{name}"

    def still_admits(self, url: httpx.URL) -> bool:
        return self._is_own(url) or bool(self._entries_for(url))

    async def destination(self, url: httpx.URL) -> Destination:
        """A tunnel is asked for as an https URL."""
        if hosts.is_loopback(url.host) and url.port == PROXY_PORT and url.scheme == "http":
            return self._routed(url)
        if self._is_own(url):
            renews = any(hosts.covers(entry, _host_of(url), port_of(url)) for entry in self._token_hosts)
            return Destination(url, renews_login=renews)
        place = url.netloc.decode() if port_of(url) not in hosts.WEB_PORTS else _host_of(url)
        if not (entries := self._entries_for(url)):
            unlisted = f"{place} is not among the hosts that this project's agents may reach."
            raise await self._refusal(place, f"{unlisted} An owner can allow it in Settings.")
        addresses = await _addresses_of(url)
        if entries.isdisjoint(self._allowlist.private_hosts) and not all(map(hosts.is_global, addresses)):
            raise await self._refusal(place, f"{place} has a private address, so it counts only if an admin adds it.")
        return Destination(url, addresses)

    def _routed(self, url: httpx.URL) -> Destination:
        path = url.raw_path.decode().partition("?")[0]
        name = path[1:].partition("/")[0]
        route, rest = self._routes.get(name), path[len(name) + 1 :]
        if route is None or _may_climb(rest) or not (route.is_base or rest in ("", "/")):
            raise Refused("The sandbox's proxy has nothing at this path.")
        if route.only and rest not in route.only:
            raise Refused("The server's key is only for asking the model.")
        base = httpx.URL(route.url)
        own_path = base.raw_path.decode().partition("?")[0]
        query = b"&".join(filter(None, (base.query, url.query)))
        target = (own_path.rstrip("/") + rest if rest else own_path).encode() + (b"?" + query if query else b"")
        return Destination(base.copy_with(raw_path=target), route=route)

    def _is_own(self, url: httpx.URL) -> bool:
        by_host = any(hosts.covers(entry, _host_of(url), port_of(url)) for entry in self._own_hosts)
        return by_host or any(_is_below(url, base) for base in self._urls)

    def _entries_for(self, url: httpx.URL) -> set[str]:
        return {entry for entry in self._allowlist.hosts if hosts.covers(entry, _host_of(url), port_of(url))}

    async def _refusal(self, place: str, reason: str) -> Refused:
        await self._allowlist.report(place)
        return Refused(reason)


def port_of(url: httpx.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def _host_of(url: httpx.URL) -> str:
    return url.raw_host.decode().lower().removesuffix(".")


def _may_climb(path: str) -> bool:
    """Servers differ in what they take for a step up, and some decode twice."""
    return ".." in unquote(unquote(path))


def _is_below(url: httpx.URL, base: httpx.URL) -> bool:
    if (url.scheme, _host_of(url), port_of(url)) != (base.scheme, _host_of(base), port_of(base)):
        return False
    return url.scheme == "https" or (
        f"{url.path}/".startswith(f"{base.path.rstrip('/')}/") and not _may_climb(url.path)
    )


async def _addresses_of(url: httpx.URL) -> tuple[str, ...]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, port_of(url), type=socket.SOCK_STREAM)
    except socket.gaierror:
        if upstream.proxy_for(url):  # on some networks, only the proxy can look names up
            return ()
        raise
    return tuple(dict.fromkeys(str(entry[4][0]) for entry in found))
