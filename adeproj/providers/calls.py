"""Tool calls, as every runtime makes them."""

import hashlib
import os
import re
import shlex
from collections.abc import Awaitable, Callable
from pathlib import Path

from adeproj.core.wire import Json
from adeproj.providers.events import ToolCall, ToolResult
from adeproj.providers.protocol import Effect, Host, ToolOutcome

SERVER_TOOL = Effect("server")
LONGEST_TOOL_NAME = 64


def mcp_tool_name(server: str, tool: str) -> str:
    return f"mcp__{server}__{tool}"


def acceptable_tool_name(name: str) -> str:
    """As every vendor's API accepts it. Names that are cut stay apart."""
    plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII) or "unnamed"
    if len(plain) <= LONGEST_TOOL_NAME:
        return plain
    ending = f"_{hashlib.sha256(plain.encode()).hexdigest()[:8]}"
    return plain[: LONGEST_TOOL_NAME - len(ending)] + ending


def paths_in(cwd: Path, *names: object) -> tuple[Path, ...]:
    """`Path.expanduser` would raise for a file such as `~backup`."""
    return tuple(cwd / os.path.expanduser(name) for name in names if name and isinstance(name, str))  # noqa: PTH111


def command_effect(command: str, folder: Path, workspace: Path) -> Effect:
    """The same words do something else in another folder, so that folder is part of the command."""
    elsewhere = folder.resolve() != workspace.resolve()
    return Effect("command", command=f"cd {shlex.quote(str(folder))} && {command}" if elsewhere else command)


async def perform(
    host: Host, call: ToolCall, effect: Effect, run: Callable[[ToolCall], Awaitable[ToolOutcome]]
) -> ToolOutcome:
    """Take an announced call past the judge, run it and report its result."""
    outcome = await host.judge(call, effect) or await run(call)
    host.emit(result_of(call, outcome))
    return outcome


async def perform_server_tool(host: Host, name: str, args: Json) -> ToolOutcome:
    call = ToolCall(tool=name, args=args)
    host.emit(call)
    return await perform(host, call, SERVER_TOOL, host.run_tool)


def result_of(call: ToolCall, outcome: ToolOutcome) -> ToolResult:
    status = "completed" if outcome.succeeded else "failed"
    return ToolResult(item_id=call.item_id, tool=call.tool, result=outcome.text, status=status)


class CallBook:
    """The calls that a program runs itself, by its own ids. It may tell of one several times and in any order."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._calls: dict[str, ToolCall] = {}
        self._finished: set[str] = set()

    def announce(self, native_id: str, tool: str, args: Json) -> ToolCall:
        if native_id not in self._calls:
            self._calls[native_id] = ToolCall(tool=tool, args=args)
            self._host.emit(self._calls[native_id])
        return self._calls[native_id]

    def finish(self, native_id: str, outcome: ToolOutcome) -> None:
        if native_id in self._calls and native_id not in self._finished:
            self._finished.add(native_id)
            self._host.emit(result_of(self._calls[native_id], outcome))

    async def allows(self, native_id: str, effect: Effect) -> bool:
        """Ask the judge. What it gives instead is the call's result."""
        instead = await self._host.judge(self._calls[native_id], effect)
        if instead:
            self.finish(native_id, instead)
        return not instead
