"""A conversation whose processes run in a sandbox, and hold none of the server's keys."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace

from adeproj.providers import runtimes
from adeproj.providers.errors import ProviderBusy, ProviderError
from adeproj.providers.mcp.broker import Broker
from adeproj.providers.protocol import Conversation, Host, Runtime, Setup, TurnRequest
from adeproj.providers.sandboxing import model_route
from adeproj.providers.sandboxing.needs import ProgramNeeds
from adeproj.sandbox.confined import Sandbox
from adeproj.sandbox.confinement import Needs
from adeproj.sandbox.launcher import Launcher
from adeproj.sandbox.probe import sandbox_problem


def converse(runtime: Runtime, launcher: Launcher) -> Conversation:
    return runtime.converse(launcher) if sandbox_problem() else SandboxedConversation(runtime, launcher)


@dataclass(frozen=True)
class _Open:
    sandbox: Sandbox
    broker: Broker
    conversation: Conversation


class SandboxedConversation:
    def __init__(self, runtime: Runtime, launcher: Launcher) -> None:
        self._runtime = runtime
        self._launcher = launcher
        self._resources = AsyncExitStack()
        self._open: _Open | None = None
        self._opened_for: object = None

    @property
    def resume_token(self) -> str:
        return self._open.conversation.resume_token if self._open else ""

    async def run(self, request: TurnRequest, host: Host) -> None:
        setup = request.setup
        needs = await asyncio.to_thread(self._runtime.needs, setup) if self._runtime.program() else None
        limits = (setup.confinement, setup.confinement.nested_workspaces)
        wanted = (limits, needs, setup.credentials, setup.selection.vendor, setup.config)
        if self._open:
            self._open.sandbox.begin_turn(setup.confinement.allowlist)
            if wanted != self._opened_for or self._open.sandbox.is_outdated() or self._open.broker.lost_a_server:
                await self.close()
        if not self._open:
            self._open = self._opened(setup, needs)
            self._opened_for = wanted
        if needs:
            await _run_program(self._open, request, host, needs)
        else:
            await self._open.conversation.run(request, host)

    async def close(self) -> None:
        self._open = None
        await self._resources.aclose()

    def _opened(self, setup: Setup, needs: ProgramNeeds | None) -> _Open:
        launcher = self._launcher
        if needs and not model_route.can_mask(needs):
            launcher = launcher.providing(launcher.provision.without_secrets())
        given = needs or Needs()
        # A server that was killed has left its copies in the home, and the next turn may be a teammate's.
        logins = {**dict.fromkeys(runtimes.LOGIN_FILES), **given.logins}
        sandbox = Sandbox(launcher, setup.confinement, replace(given, logins=logins))
        self._resources.push_async_callback(sandbox.close)
        broker = Broker(sandbox, setup.cwd)
        self._resources.push_async_callback(broker.close)
        conversation = self._runtime.converse(sandbox)
        self._resources.push_async_callback(conversation.close)
        return _Open(sandbox, broker, conversation)


async def _run_program(opened: _Open, request: TurnRequest, host: Host, needs: ProgramNeeds) -> None:
    setup = request.setup
    servers = opened.broker.provide(setup.config.mcp_servers, needs.own_servers)
    setup = replace(
        setup,
        credentials=model_route.lay(opened.sandbox, setup, needs),
        config=setup.config.model_copy(update={"mcp_servers": servers}),
    )
    try:
        with opened.broker.during_turn(host) as watched:
            await opened.conversation.run(replace(request, setup=setup), watched)
    except ProviderError as error:
        if opened.sandbox.was_laid_open():
            raise ProviderBusy("A file that is hidden from the agent was changed, so it restarts", 0) from error
        raise
