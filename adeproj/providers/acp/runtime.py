import os
import shutil
from pathlib import Path
from uuid import UUID

from adeproj.core.system import slow_imports
from adeproj.providers import runtimes
from adeproj.providers.acp import needs
from adeproj.providers.acp.agents import AGENTS
from adeproj.providers.catalog import hosted_models
from adeproj.providers.errors import ModelNotReady
from adeproj.providers.profiles import Profile
from adeproj.providers.protocol import (
    AuthMethod,
    Conversation,
    Credentials,
    ModelInfo,
    Offer,
    Runtime,
    Selection,
    Setup,
)
from adeproj.providers.sandboxing import own_settings
from adeproj.providers.sandboxing.needs import ProgramNeeds
from adeproj.sandbox.launcher import Launcher
from adeproj.sandbox.logins import formats as login_format

OWN_DEFAULT = "default"
"""The name of whichever model the agent itself is set to."""
CONVERSATION_MODULE = "adeproj.providers.acp.conversation"  # slow to import, and most servers never need it


class AcpRuntime:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._agent = profile, AGENTS[profile.name]

    def program(self) -> Path | None:
        return Path(found) if (found := shutil.which(self._agent.command[0])) else None

    def auth_method(self, credentials: Credentials) -> AuthMethod | None:
        return self._own_login() or ("api-key" if self._agent.adaptation.server_vendors and credentials else None)

    async def offers(self, credentials: Credentials) -> list[Offer]:
        name, label = self._profile.name, self._profile.display_name
        own = Offer(
            provider=name, vendor=name, label=label, problem=self._problem(), models=[_guess(name, OWN_DEFAULT)]
        )
        if not (self.program() and self._agent.adaptation.server_vendors):
            return [own]
        borrowed = [offer for offer in await (await runtimes.load("api")).offers(credentials) if not offer.problem]
        return [own] + [
            Offer(
                provider=name, vendor=offer.vendor, label=f"{label}, {offer.label}", models=[*map(_plain, offer.models)]
            )
            for offer in borrowed
        ]

    async def describe(self, selection: Selection, credentials: Credentials) -> ModelInfo:
        if self.program():
            await slow_imports.load(CONVERSATION_MODULE)
            if selection.vendor in self._agent.adaptation.server_vendors:
                try:
                    return _plain(await (await runtimes.load("api")).describe(selection, credentials))
                except ModelNotReady:
                    if selection.vendor == "local":
                        raise
        if problem := self._problem():
            raise ModelNotReady(problem)
        return _guess(selection.vendor, selection.name)

    def login_problem(self) -> None:
        return None

    def uses_login(self, vendor: str, credentials: Credentials) -> bool:
        if not needs.logs_in(self._agent, vendor, credentials) or self._own_login() == "api-key":
            return False
        files = (needs.users_file(self._agent, name) for name in self._agent.login_files)
        return any(file.is_file() and login_format.is_personal(file.read_bytes()) for file in files)

    def own_keys(self) -> list[str]:
        agent = self._agent
        files = [needs.users_file(agent, name) for name in (*agent.login_files, *agent.settings_files)]
        return own_settings.keys_in(files, [name for name in agent.variables if name.endswith("_API_KEY")])

    def erase_copy(self, chat_id: UUID) -> None:
        """OpenCode keeps none, and ACP has no way to ask it of the others."""

    def needs(self, setup: Setup) -> ProgramNeeds:
        return needs.for_setup(self._agent, setup)

    def converse(self, launcher: Launcher) -> Conversation:
        module = slow_imports.now(CONVERSATION_MODULE)
        conversation: Conversation = module.AcpConversation(self._profile, self.program(), launcher)
        return conversation

    def _own_login(self) -> AuthMethod | None:
        if any(name.endswith("_API_KEY") and os.environ.get(name) for name in self._agent.variables):
            return "api-key"
        files = (Path.home() / name for name in self._agent.login_files)
        return "unknown" if any(file.is_file() and file.stat().st_size > len("{}\n") for file in files) else None

    def _problem(self) -> str | None:
        return self._profile.problem(installed=bool(self.program()), authenticated=bool(self._own_login()))


def _guess(vendor: str, name: str) -> ModelInfo:
    return ModelInfo(model=f"{vendor}/{name}", context_window=hosted_models.window_of(vendor, name))


def _plain(info: ModelInfo) -> ModelInfo:
    """Effort and Fast are not passed over ACP."""
    return ModelInfo(model=info.model, context_window=info.context_window, calls_tools=info.calls_tools)


def create(profile: Profile) -> Runtime:
    return AcpRuntime(profile)
