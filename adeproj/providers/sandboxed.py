"""A conversation whose processes run in a sandbox, and hold none of the server's keys."""

import asyncio
from dataclasses import replace

from adeproj.providers import own_settings, vendors
from adeproj.providers.errors import ProviderBusy, ProviderError
from adeproj.providers.host_config import HttpServer, StdioServer
from adeproj.providers.protocol import Conversation, Credentials, Host, Runtime, Setup, TurnRequest
from adeproj.sandbox.confined import Sandbox
from adeproj.sandbox.confinement import Needs
from adeproj.sandbox.gate import Route
from adeproj.sandbox.launcher import Launcher
from adeproj.sandbox.probe import sandbox_problem

PLACEHOLDER_KEY = "held-by-the-server"


def converse(runtime: Runtime, launcher: Launcher) -> Conversation:
    return runtime.converse(launcher) if sandbox_problem() else SandboxedConversation(runtime, launcher)


class SandboxedConversation:
    def __init__(self, runtime: Runtime, launcher: Launcher) -> None:
        self._runtime, self._launcher = runtime, launcher
        self._open: tuple[Sandbox, Conversation] | None = None
        self._opened_for: object = None

    @property
    def resume_token(self) -> str:
        return self._open[1].resume_token if self._open else ""

    async def run(self, request: TurnRequest, host: Host) -> None:
        setup = request.setup
        needs = await asyncio.to_thread(self._runtime.needs, setup) if self._runtime.program() else None
        limits = (setup.confinement, setup.confinement.nested_workspaces)
        wanted = (limits, needs, setup.credentials, setup.selection.vendor, setup.config)
        if self._open:
            self._open[0].begin_turn(setup.confinement.allowlist)
            if wanted != self._opened_for or self._open[0].is_outdated():
                await self.close()
        if not self._open:
            sandbox = Sandbox(self._launcher, setup.confinement, _with_declared_servers(needs or Needs(), setup))
            self._open, self._opened_for = (sandbox, self._runtime.converse(sandbox)), wanted
        sandbox, conversation = self._open
        try:
            await conversation.run(replace(request, setup=_as_seen_from(sandbox, setup)) if needs else request, host)
        except ProviderError as error:
            if needs and sandbox.was_laid_open():
                raise ProviderBusy("The checkout's git configuration changed, so the agent restarts", 0) from error
            raise

    async def close(self) -> None:
        if self._open:
            (sandbox, conversation), self._open = self._open, None
            try:
                await conversation.close()
            finally:
                await sandbox.close()


def _with_declared_servers(needs: Needs, setup: Setup) -> Needs:
    commands = [server.dump() for server in setup.config.mcp_servers.values() if isinstance(server, StdioServer)]
    return own_settings.with_what_they_name(needs, commands)


def _as_seen_from(sandbox: Sandbox, setup: Setup) -> Setup:
    servers = dict(setup.config.mcp_servers)
    for name, server in servers.items():
        if isinstance(server, HttpServer):
            url, headers = sandbox.reach(f"mcp-{name}", Route(server.url, server.headers))
            servers[name] = HttpServer(type="http", url=url, headers=headers)
    config = setup.config.model_copy(update={"mcp_servers": servers})
    return replace(setup, credentials=_model_access(sandbox, setup), config=config)


def _model_access(sandbox: Sandbox, setup: Setup) -> Credentials:
    """For the chosen vendor alone. With an address and no key, the program's own login passes through."""
    vendor, prefix = setup.selection.vendor, vendors.prefix_of(setup.selection.vendor)
    key = setup.credentials.get(f"{prefix}_API_KEY")
    address = setup.credentials.get(f"{prefix}_BASE_URL") or (key and vendors.BASE_URLS.get(vendor))
    if not address:
        return {}
    headers = {} if not key else {"x-api-key": key} if vendor == "anthropic" else {"authorization": f"Bearer {key}"}
    url, _ = sandbox.reach("model", Route(address, headers, is_base=True))
    return {f"{prefix}_BASE_URL": url} | ({f"{prefix}_API_KEY": PLACEHOLDER_KEY} if key else {})
