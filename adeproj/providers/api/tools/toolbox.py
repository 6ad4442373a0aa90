"""All the tools of one turn: the server's, the workspace's and those of MCP servers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from adeproj.core.errors import InvalidArgument
from adeproj.providers import calls
from adeproj.providers.api.tools import workspace_tools
from adeproj.providers.api.tools.shell import Shell
from adeproj.providers.events import ToolCall
from adeproj.providers.protocol import Effect, Host, Setup, ToolOutcome, ToolSpec

if TYPE_CHECKING:  # its library is imported only for a chat that has such servers
    from adeproj.providers.api.tools.mcp_servers import McpTool


@dataclass(frozen=True)
class Toolbox:
    setup: Setup
    host: Host
    shell: Shell
    mcp_tools: dict[str, "McpTool"]
    offers_tools: bool = True
    """False for a model that can't call any, whose server would refuse the request."""

    @property
    def specs(self) -> list[ToolSpec]:
        if not self.offers_tools:
            return []
        own = [] if self.setup.bare else workspace_tools.specs_for(writable=self.setup.confinement.writable)
        return [*self.setup.tools, *own, *(tool.spec for tool in self.mcp_tools.values())]

    def full_name(self, offered_name: str) -> str:
        return self.mcp_tools[offered_name].full_name if offered_name in self.mcp_tools else offered_name

    async def perform(self, call: ToolCall) -> ToolOutcome:
        if calls.acceptable_tool_name(call.tool) in self.mcp_tools:
            return await calls.perform(self.host, call, Effect("other"), self._run_mcp_tool)
        if call.tool not in workspace_tools.CALLS:
            return await calls.perform(self.host, call, calls.SERVER_TOOL, self.host.run_tool)
        try:
            parsed = workspace_tools.CALLS[call.tool].parse(call.args)
        except InvalidArgument as error:
            # It does nothing, but another request follows, which a cap may forbid.
            outcome = await self.host.judge(call, calls.SERVER_TOOL) or ToolOutcome.refusal(str(error))
            self.host.emit(calls.result_of(call, outcome))
            return outcome

        async def run(call: ToolCall) -> ToolOutcome:
            return await self._clipped(await parsed.run(self.shell, self.setup.cwd))

        return await calls.perform(self.host, call, parsed.effect(self.setup.cwd), run)

    async def _run_mcp_tool(self, call: ToolCall) -> ToolOutcome:
        return await self._clipped(await self.mcp_tools[calls.acceptable_tool_name(call.tool)].run(call))

    async def _clipped(self, outcome: ToolOutcome) -> ToolOutcome:
        return ToolOutcome(await self.host.clip(outcome.text), outcome.succeeded)
