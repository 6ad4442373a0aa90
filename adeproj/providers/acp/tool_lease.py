"""The server's tools as an HTTP MCP server on loopback, for one agent process and with a token of its own."""

import asyncio
import secrets
import socket
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from adeproj.core.wire import Json
from adeproj.providers.protocol import ToolOutcome, ToolSpec

SESSION_HEADER = "X-Ade-Session"
RunTool = Callable[[str, Json], Awaitable[ToolOutcome]]


@dataclass(frozen=True)
class ToolLease:
    url: str
    authorization: str
    listed: defaultdict[str, asyncio.Event]
    """Each is set once the agent has asked for the tools with that value in `SESSION_HEADER`."""


@asynccontextmanager
async def leased(name: str, tools: list[ToolSpec], run: RunTool) -> AsyncIterator[ToolLease]:
    """When the block ends, the port is closed and the token is worth nothing."""
    authorization = f"Bearer {secrets.token_urlsafe()}"
    listed: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
    manager = StreamableHTTPSessionManager(_mcp_server(name, tools, run, listed), stateless=True)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if not secrets.compare_digest(dict(scope["headers"]).get(b"authorization", b""), authorization.encode()):
            await Response(status_code=401)(scope, receive, send)
        elif scope["method"] != "POST":  # it has no stream of its own to offer
            await Response(status_code=405)(scope, receive, send)
        else:
            await manager.handle_request(scope, receive, send)

    async def serve() -> None:
        async with manager.run():
            await server.serve([listener])

    config = uvicorn.Config(app, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(serve())  # its own task, since another task may be the one that ends the block
        try:
            yield ToolLease(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", authorization, listed)
        finally:
            server.should_exit = True
            await serving


def _mcp_server(name: str, tools: list[ToolSpec], run: RunTool, listed: Mapping[str, asyncio.Event]) -> Server[Any]:
    async def list_tools(context: Any, params: object) -> types.ListToolsResult:
        listed[context.request.headers.get(SESSION_HEADER, "")].set()
        specs = [
            types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters) for tool in tools
        ]
        return types.ListToolsResult(tools=specs)

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        outcome = await run(params.name, params.arguments or {})
        return types.CallToolResult(content=[types.TextContent(text=outcome.text)], is_error=not outcome.succeeded)

    return Server(name, on_list_tools=list_tools, on_call_tool=call_tool)
