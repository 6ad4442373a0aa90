"""Providing a chat's MCP servers through the proxy, which passes a tool call on only once it has been judged.

An agent program and its shell share one sandbox, so whatever the one can reach or read, the other can too.
"""

import asyncio
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from adeproj.core.wire import Json
from adeproj.providers.host_config import HttpServer, StdioServer
from adeproj.providers.mcp.local_server import LocalServer
from adeproj.providers.mcp.passes import PassIssuer
from adeproj.providers.protocol import Host, ToolOutcome
from adeproj.sandbox.confined import Sandbox
from adeproj.sandbox.network.firewall import PROXY_URL, Answer, Refused, Route

Servers = Mapping[str, HttpServer | StdioServer]
OUTSIDE_A_TURN = "No turn is running, so the call could not be checked."
NOT_ONE_MESSAGE = "An MCP server takes one JSON-RPC message at a time."
# Besides `tools/call`. Any other method might act, and has no name that the judge could read.
_HARMLESS = (
    *("initialize", "ping", "server/discover", "tools/list", "prompts/", "resources/", "notifications/"),
    *("subscriptions/", "completion/complete", "logging/setLevel", "tasks/"),
)


def url_of_own(name: str) -> str:
    """Return the address at which a sandbox finds a server from the user's settings."""
    return f"{PROXY_URL}/{_route_of_own(name)}"


def _route_of_own(name: str) -> str:
    return f"own-mcp-{name.encode().hex()}"


class Broker:
    def __init__(self, sandbox: Sandbox, cwd: Path) -> None:
        self._sandbox = sandbox
        self._cwd = cwd
        self._local: dict[str, LocalServer] = {}
        self._turn: PassIssuer | None = None

    @property
    def lost_a_server(self) -> bool:
        return any(server.has_died for server in self._local.values())

    def provide(self, declared: Servers, own: Servers) -> Servers:
        """Lay a route to each server, and return the declared ones as the program is to see them."""
        for name, server in own.items():
            self._lay(_route_of_own(name), name, server)
        return {
            name: HttpServer(type="http", url=self._lay(f"mcp-{name}", name, server))
            for name, server in declared.items()
        }

    @contextmanager
    def during_turn(self, host: Host) -> Iterator[Host]:
        """Yield the host that the program must be given, so that a call that was allowed is not judged twice."""
        self._turn = PassIssuer(host)
        try:
            yield self._turn
        finally:
            self._turn = None

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._local.values()))

    def _lay(self, route_name: str, name: str, server: HttpServer | StdioServer) -> str:
        if isinstance(server, HttpServer):
            route = Route(server.url, server.headers, screen=partial(self._screen, name, None))
        else:
            if route_name not in self._local:
                self._local[route_name] = LocalServer(server, self._sandbox, self._cwd)
            route = Route(PROXY_URL, screen=partial(self._screen, name, self._local[route_name]))
        return self._sandbox.reach(route_name, route)[0]

    async def _screen(self, name: str, local: LocalServer | None, body: bytes) -> bytes | Answer:
        if not body:  # a stream of notifications is asked for, or a session is ended
            return Answer(405) if local else body
        message = _message_in(body)
        if refusal := await self._refusal_of(name, message):
            result = {"content": [{"type": "text", "text": refusal.text}], "isError": True}
            return Answer(200, {"jsonrpc": "2.0", "id": message.get("id"), "result": result})
        if local is None:
            return json.dumps(message).encode()  # as it was judged, since parsers differ on a key that comes twice
        reply = await local.exchange(message)
        return Answer(200, reply) if reply else Answer(202)

    async def _refusal_of(self, server: str, message: Json) -> ToolOutcome | None:
        match message:
            case {"method": "tools/call", "params": {"name": str(tool), **params}}:
                args = params.get("arguments") or {}
                if not isinstance(args, dict) or _has_twins(message) or _has_twins(message["params"]):
                    raise Refused(NOT_ONE_MESSAGE)
                if self._turn is None:
                    return ToolOutcome.refusal(OUTSIDE_A_TURN)
                return await self._turn.admit(server, tool, args)
            case {"method": str(method)} if method.startswith(_HARMLESS) and not _has_twins(message):
                return None
            case _ if message.keys() <= {"jsonrpc", "id", "result", "error"}:
                return None
        raise Refused("The sandbox's proxy does not pass this MCP method on.")


def _message_in(body: bytes) -> Json:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        raise Refused(NOT_ONE_MESSAGE) from None
    if not isinstance(message, dict):
        raise Refused(NOT_ONE_MESSAGE)
    return message


def _has_twins(table: Json) -> bool:
    """Tell whether two keys differ only in case, which Go's parser takes for one."""
    return len({key.casefold() for key in table}) < len(table)
