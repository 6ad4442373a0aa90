"""Taking the MCP servers out of the user's own settings, so that a sandbox holds only their routes through the proxy.

Claude Code, Codex, OpenCode, Cursor and Droid describe a server in nearly the same words, so one reader serves all.
"""

import os
import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from adeproj.core.wire import Json
from adeproj.providers.host_config import HttpServer, StdioServer
from adeproj.providers.mcp.broker import url_of_own
from adeproj.providers.mcp.local_server import UsersStdioServer

# All else in an entry says how to reach the server, and may be a credential.
_KEPT = (
    *("timeout", "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "required", "alwaysLoad"),
    *("enabled_tools", "disabled_tools", "disabledTools", "omit_tools_from"),
)
_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>\w+)(?::-(?P<default>[^}]*))?\}|\{env:(?P<bare>\w+)\}")


class UsersServers:
    def __init__(self, routed: Json, *, are_loaded: bool, variables: Mapping[str, str] | None = None) -> None:
        """`routed` is what this program's entry for an HTTP server holds beside its `url`."""
        self.taken: dict[str, HttpServer | StdioServer] = {}
        self._routed = routed
        self._are_loaded = are_loaded
        self._variables = {**os.environ, **(variables or {})}

    def take(self, entries: object) -> Json:
        """Return a table of servers as the sandbox sees it. One that is off, or can't be routed, is left out."""
        routes = {}
        for name, entry in entries.items() if self._are_loaded and isinstance(entries, dict) else ():
            if isinstance(entry, dict) and (server := self._server_in(entry)):
                self.taken[name] = server
                kept = {key: entry[key] for key in _KEPT if key in entry}
                routes[name] = kept | self._routed | {"url": url_of_own(name)}
        return routes

    def _server_in(self, entry: Json) -> HttpServer | StdioServer | None:
        if entry.get("enabled") is False or entry.get("disabled") or entry.get("type") in ("sse", "ws"):
            return None
        try:
            entry = self._expanded(entry)
            return self._command_in(entry) if "command" in entry else self._address_in(entry)
        except (ValidationError, KeyError, TypeError, ValueError, AttributeError):
            return None

    def _command_in(self, entry: Json) -> StdioServer:
        command, *args = entry["command"] if isinstance(entry["command"], list) else [entry["command"]]
        inherited = {name: self._variables[name] for name in entry.get("env_vars", []) if name in self._variables}
        env = inherited | (entry.get("env") or {}) | (entry.get("environment") or {})
        return UsersStdioServer(
            type="stdio",
            command=command,
            args=[str(word) for word in (*args, *(entry.get("args") or []))],
            env={name: str(value) for name, value in env.items()},
            cwd=entry.get("cwd"),
        )

    def _address_in(self, entry: Json) -> HttpServer:
        named = entry.get("env_http_headers", {})
        headers = {header: self._variables[name] for header, name in named.items() if name in self._variables}
        if token := self._variables.get(entry.get("bearer_token_env_var", "")):
            headers["Authorization"] = f"Bearer {token}"
        headers |= (entry.get("headers") or {}) | (entry.get("http_headers") or {})
        return HttpServer(type="http", url=entry["url"], headers=headers)

    def _expanded(self, value: Any) -> Any:
        match value:
            case str():
                return _VARIABLE.sub(self._value_of, value)
            case list():
                return [self._expanded(item) for item in value]
            case dict():
                return {key: self._expanded(item) for key, item in value.items()}
            case _:
                return value

    def _value_of(self, variable: re.Match[str]) -> str:
        """Return a variable's value. An unknown one stays as it is, since it may be meant for a shell."""
        default = variable[0] if variable["default"] is None else variable["default"]
        return self._variables.get(variable["name"] or variable["bare"], default)
