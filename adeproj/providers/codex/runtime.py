import importlib
import shutil
from pathlib import Path
from uuid import UUID

from adeproj.providers.catalog import hosted_models
from adeproj.providers.catalog.single_vendor import SingleVendorRuntime
from adeproj.providers.codex import needs, other_logins
from adeproj.providers.codex.conversation import CodexConversation
from adeproj.providers.profiles import Profile
from adeproj.providers.protocol import AuthMethod, Conversation, Credentials, ModelInfo, Runtime, Selection, Setup
from adeproj.providers.sandboxing import own_settings
from adeproj.providers.sandboxing.needs import ProgramNeeds
from adeproj.sandbox.launcher import Launcher

# Codex's own list needs its process. Any other name can be typed in.
SUGGESTED = ("gpt-6.1-sol", "gpt-6.1-terra", "gpt-6-astra", "gpt-6-luna", "gpt-5.5")
LARGEST_WINDOW = 258_400  # Codex uses no more of any model's


class CodexRuntime(SingleVendorRuntime):
    def program(self) -> Path | None:
        """The extra's build is the one that was tested, so it comes before one on the PATH."""
        try:
            return Path(importlib.import_module("codex_cli_bin").bundled_codex_path())
        except ImportError:
            return Path(found) if (found := shutil.which("codex")) else None

    def auth_method(self, credentials: Credentials) -> AuthMethod | None:
        if "OPENAI_API_KEY" in credentials:
            return "api-key"
        login = needs.users_folder() / needs.LOGIN
        if not login.exists():
            return None
        return "subscription" if b'"access_token"' in login.read_bytes() else "api-key"

    def models(self) -> list[ModelInfo]:
        return [_as_codex_runs_it(hosted_models.describe("openai", name)) for name in SUGGESTED]

    async def describe(self, selection: Selection, credentials: Credentials) -> ModelInfo:
        return _as_codex_runs_it(await super().describe(selection, credentials))

    def login_problem(self) -> str | None:
        return other_logins.problem()

    def own_keys(self) -> list[str]:
        return own_settings.keys_in([needs.users_folder() / name for name in (needs.LOGIN, "config.toml")])

    def erase_copy(self, chat_id: UUID) -> None:
        """Its threads are ephemeral."""

    def needs(self, setup: Setup) -> ProgramNeeds:
        return needs.for_setup(setup)

    def converse(self, launcher: Launcher) -> Conversation:
        program = self.program()
        assert program, "describe() has refused by now"
        return CodexConversation(program, launcher)


def _as_codex_runs_it(info: ModelInfo) -> ModelInfo:
    window = min(info.context_window, LARGEST_WINDOW)
    return info.model_copy(update={"context_window": window, "reasoning_efforts": ["low", "medium", "high", "xhigh"]})


def create(profile: Profile) -> Runtime:
    return CodexRuntime(profile)
