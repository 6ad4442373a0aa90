"""An ACP agent's process, with its connection and its tool lease."""

import asyncio
import shutil
import tempfile
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import acp
from acp import schema
from pydantic import ValidationError

from adeproj.core.wire import Json
from adeproj.providers.acp import tool_lease
from adeproj.providers.acp.adaptation import Adaptation
from adeproj.providers.acp.agents import Agent
from adeproj.providers.acp.runtime import OWN_DEFAULT
from adeproj.providers.acp.stream import TurnStream
from adeproj.providers.calls import perform_server_tool
from adeproj.providers.errors import McpServerDown, ModelNotReady
from adeproj.providers.host_config import HttpServer, StdioServer
from adeproj.providers.protocol import Selection, Setup, ToolOutcome
from adeproj.sandbox.launcher import Launcher
from adeproj.sandbox.network.firewall import Route

LISTING_SECONDS = 15


class Client:
    """What the agent may call. Outside a turn it is allowed nothing."""

    turn: TurnStream | None = None
    session_id = ""
    model = ""
    """The session's, by the agent's name for it."""

    async def session_update(self, session_id: str, update: object, **_: object) -> None:
        if self.turn and session_id == self.session_id:
            self.turn.read(update)

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: object
    ) -> schema.RequestPermissionResponse:
        wanted = "allow_once" if self.turn and await self.turn.allows(tool_call) else "reject_once"
        for option in options:
            if option.kind == wanted:
                outcome = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=outcome)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def write_text_file(self, **_: object) -> None:
        """OpenCode sends this though it was not offered, and writes the file itself."""

    async def run_tool(self, name: str, args: Json) -> ToolOutcome:
        if self.turn is None:
            return ToolOutcome("No turn is running.", succeeded=False)
        return await perform_server_tool(self.turn.host, name, args)


@dataclass(frozen=True)
class Running:
    process: Any
    connection: acp.Agent
    client: Client
    adaptation: Adaptation
    mcp_servers: list[Any]
    lease: tool_lease.ToolLease | None
    takes_images: bool

    async def shows_images_to_model(self) -> bool:
        return self.takes_images and await self.adaptation.passes_images_to(self.client.model)

    async def open_session(self, setup: Setup) -> None:
        has_warm_up = bool(self.lease) and self.adaptation.may_drop_first_servers
        if has_warm_up:
            await self._connected_session(setup, is_warm_up=True)
        session, has_tools = await self._connected_session(setup)
        if has_warm_up and not has_tools:  # on a busy machine it can drop this session's servers too
            session, _ = await self._connected_session(setup)
        self.client.session_id = session.session_id
        await self._choose_model(session, setup.selection)
        if down := setup.config.mcp_servers.keys() & await self.adaptation.mcp_servers_down():
            raise McpServerDown(min(down))

    async def _connected_session(
        self, setup: Setup, *, is_warm_up: bool = False
    ) -> tuple[schema.NewSessionResponse, bool]:
        """Open a session, and return it with whether it has asked for the server's tools."""
        if not self.lease:
            return await self.connection.new_session(cwd=str(setup.cwd), mcp_servers=self.mcp_servers), False
        # The warm-up session may ask late or twice, which says nothing about the next one.
        name = uuid.uuid4().hex if self.adaptation.may_drop_first_servers else "any"
        mark = schema.HttpHeader(name=tool_lease.SESSION_HEADER, value=name)
        (ours,) = (server for server in self.mcp_servers if server.name == setup.toolset)
        marked = ours.model_copy(update={"headers": [*ours.headers, mark]})
        servers = [marked if server is ours else server for server in self.mcp_servers]
        if is_warm_up:
            servers = [marked.model_copy(update={"name": "warm-up"})]
        session = await self.connection.new_session(cwd=str(setup.cwd), mcp_servers=servers)
        listed = self.lease.listed[mark.value]
        with suppress(TimeoutError):  # Droid connects in the background, and would begin the turn without the tools
            await asyncio.wait_for(listed.wait(), LISTING_SECONDS)
        await asyncio.sleep(self.adaptation.seconds_to_take_tools_in)
        return session, listed.is_set()

    async def _choose_model(self, session: schema.NewSessionResponse, selection: Selection) -> None:
        picker = next((each for each in session.config_options or [] if each.category == "model"), None)
        if selection.name == OWN_DEFAULT and selection.vendor == selection.provider:
            self.client.model = str(picker.current_value) if picker else ""
            return
        entries: list[Any] = getattr(picker, "options", [])
        values = [option.value for entry in entries for option in getattr(entry, "options", [entry])]
        names = [selection.model, *([selection.name] if selection.vendor == selection.provider else [])]
        value = next((name for name in names if name in values), None)
        if picker is None or value is None:
            choices = ", ".join([OWN_DEFAULT, *values[:40]])
            raise ModelNotReady(f"{selection.provider} has no model {selection.model}. It has: {choices}.")
        self.client.model = value
        with suppress(ValidationError):  # Droid obeys, and answers with less than the protocol asks for
            await self.connection.set_config_option(config_id=picker.id, session_id=session.session_id, value=value)


@asynccontextmanager
async def started(
    agent: Agent, program: Path, setup: Setup, launcher: Launcher, *, images: bool
) -> AsyncIterator[Running]:
    """All that it holds is on one stack, so every way out releases the lease."""
    async with AsyncExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix="acp-", dir=launcher.shared_folder))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        adaptation, client = agent.adaptation(folder, launcher), Client()
        servers: dict[str, StdioServer | HttpServer] = dict(setup.config.mcp_servers)
        lease = None
        if setup.tools:
            lease = await stack.enter_async_context(tool_lease.leased(setup.toolset, setup.tools, client.run_tool))
            url, headers = launcher.reach("tools", Route(lease.url, {"Authorization": lease.authorization}))
            servers[setup.toolset] = HttpServer(type="http", url=url, headers=headers)
        arguments = [*agent.command[1:], *adaptation.arguments()]
        env = agent.quiet | adaptation.environment(setup, images=images)
        process = await stack.enter_async_context(
            launcher.running(program, arguments, cwd=setup.cwd, env=env, inherit=agent.variables)
        )
        connection = acp.connect_to_agent(client, process.stdin, process.stdout)  # type: ignore[arg-type]
        stack.push_async_callback(connection.close)
        offered = (await connection.initialize(protocol_version=acp.PROTOCOL_VERSION)).agent_capabilities
        takes_images = bool(offered and offered.prompt_capabilities and offered.prompt_capabilities.image)
        over_acp = [_over_acp(*entry) for entry in servers.items()]
        yield Running(process, connection, client, adaptation, over_acp, lease, takes_images)


def _over_acp(name: str, server: StdioServer | HttpServer) -> schema.HttpMcpServer | schema.McpServerStdio:
    if isinstance(server, HttpServer):
        headers = [schema.HttpHeader(name=key, value=value) for key, value in server.headers.items()]
        return schema.HttpMcpServer(type="http", name=name, url=server.url, headers=headers)
    env = [schema.EnvVariable(name=key, value=value) for key, value in server.env.items()]
    return schema.McpServerStdio(name=name, command=server.command, args=server.args, env=env)
