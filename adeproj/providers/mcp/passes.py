"""Telling the MCP calls that a program has asked about from those that reach the proxy unannounced."""

import re

from adeproj.core.wire import Json
from adeproj.providers.calls import LONGEST_TOOL_NAME, mcp_tool_name, result_of
from adeproj.providers.events import RuntimeEvent, ToolCall
from adeproj.providers.protocol import Effect, Host, ToolOutcome

KEPT_OF_A_LONG_NAME = 40
PASSED_ON = ToolOutcome("It was passed on to the MCP server, whose answer went to the caller.", succeeded=True)


class PassIssuer:
    """A host that gives each allowed call one pass through the proxy."""

    def __init__(self, host: Host) -> None:
        self.steers = host.steers
        self._host = host
        self._passes: list[ToolCall] = []

    async def admit(self, server: str, tool: str, args: Json) -> ToolOutcome | None:
        """Use a call's pass up, or else judge it now. If an outcome comes back, the call must not go on."""
        for allowed in self._passes:
            if allowed.args == args and _is_name_of(allowed.tool, server, tool):
                self._passes.remove(allowed)
                return None
        call = ToolCall(tool=mcp_tool_name(server, tool), args=args)
        self._host.emit(call)
        refusal = await self._host.judge(call, Effect("other"))
        self._host.emit(result_of(call, refusal or PASSED_ON))
        return refusal

    async def judge(self, call: ToolCall, effect: Effect) -> ToolOutcome | None:
        instead = await self._host.judge(call, effect)
        if not instead and effect.kind == "other":
            self._passes.append(call)
        return instead

    def emit(self, event: RuntimeEvent) -> None:
        self._host.emit(event)

    async def run_tool(self, call: ToolCall) -> ToolOutcome:
        return await self._host.run_tool(call)

    async def clip(self, text: str) -> str:
        return await self._host.clip(text)

    async def before_compaction(self) -> None:
        await self._host.before_compaction()


def _is_name_of(spelled: str, server: str, tool: str) -> bool:
    """Programs join the two names in different ways, respell punctuation, and cut long names short."""
    said = _letters(spelled.removeprefix("mcp__"))
    meant = _letters(server + tool)
    was_cut = min(len(spelled), len(mcp_tool_name(server, tool))) >= LONGEST_TOOL_NAME
    return said[:KEPT_OF_A_LONG_NAME] == meant[:KEPT_OF_A_LONG_NAME] if was_cut else said == meant


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)
