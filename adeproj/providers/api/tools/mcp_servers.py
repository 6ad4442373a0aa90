"""The MCP servers that a chat declares, as tools for the length of a turn."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from adeproj.core.text import shorten
from adeproj.providers.calls import acceptable_tool_name, mcp_tool_name
from adeproj.providers.errors import McpServerDown
from adeproj.providers.events import ToolCall
from adeproj.providers.host_config import HttpServer, StdioServer
from adeproj.providers.mcp.local_server import launcher_for
from adeproj.providers.protocol import Setup, ToolOutcome, ToolSpec
from adeproj.sandbox.launcher import Launcher

CONNECT_SECONDS = 30
CALL_SECONDS = 600


@dataclass(frozen=True)
class McpTool:
    spec: ToolSpec
    client: mcp.Client
    native_name: str
    full_name: str
    """What people and policies see. The model's spelling of it may be cut short."""

    async def run(self, call: ToolCall) -> ToolOutcome:
        try:
            result = await self.client.call_tool(self.native_name, call.args, read_timeout_seconds=CALL_SECONDS)
        except Exception as error:
            return ToolOutcome(f"The MCP server failed: {shorten(str(error), 300)}", succeeded=False)
        parts = (part.text if isinstance(part, TextContent) else f"[{part.type}]" for part in result.content)
        return ToolOutcome("\n".join(parts), succeeded=not result.is_error)


@asynccontextmanager
async def connected(setup: Setup, launcher: Launcher) -> AsyncIterator[dict[str, McpTool]]:
    """Each connection lives in a task of its own, so that its failure is not the turn's cancellation."""
    tasks: list[asyncio.Future[Any]] = []
    tools: dict[str, McpTool] = {}
    try:
        for name, server in setup.config.mcp_servers.items():
            listed: asyncio.Future[list[McpTool]] = asyncio.get_running_loop().create_future()
            tasks.append(asyncio.create_task(_hold_open(name, server, setup.cwd, launcher, listed)))
            await asyncio.wait([listed, tasks[-1]], timeout=CONNECT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if not listed.done():
                raise McpServerDown(name)
            tools |= {tool.spec.name: tool for tool in listed.result()}
        yield tools
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _hold_open(
    name: str, server: StdioServer | HttpServer, cwd: Path, launcher: Launcher, listed: asyncio.Future[list[McpTool]]
) -> None:
    async with AsyncExitStack() as stack:
        if isinstance(server, HttpServer):
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=server.headers, timeout=CALL_SECONDS))
            transport = streamable_http_client(server.url, http_client=http)
        else:
            launch = await launcher_for(server, launcher).prepare(Path(server.command), env=server.env)
            env = os.environ | launch.env
            program = mcp.StdioServerParameters(command=str(launch.executable), args=server.args, env=env, cwd=cwd)
            transport = mcp.stdio_client(program, errlog=stack.enter_context(Path(os.devnull).open("w")))  # noqa: ASYNC230, SIM115
        client = await stack.enter_async_context(mcp.Client(transport))
        pages = [await client.list_tools()]
        while pages[-1].next_cursor:
            pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
        listed.set_result([_offered(name, client, tool) for page in pages for tool in page.tools])
        await asyncio.Event().wait()


def _offered(server: str, client: mcp.Client, tool: mcp.Tool) -> McpTool:
    name = mcp_tool_name(server, tool.name)
    spec = ToolSpec(acceptable_tool_name(name), tool.description or "", tool.input_schema)
    return McpTool(spec, client, tool.name, name)
