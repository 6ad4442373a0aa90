"""Claude Code is an optional extra, so its library is imported only once it is known to be there."""

import os
from pathlib import Path
from uuid import UUID

from adeproj.core.system import slow_imports
from adeproj.providers.catalog import vendors
from adeproj.providers.catalog.single_vendor import SingleVendorRuntime
from adeproj.providers.claude import needs, other_logins
from adeproj.providers.profiles import Profile
from adeproj.providers.protocol import AuthMethod, Conversation, Credentials, ModelInfo, Runtime, Selection, Setup
from adeproj.providers.sandboxing import own_settings
from adeproj.providers.sandboxing.needs import ProgramNeeds
from adeproj.sandbox.launcher import Launcher

CONVERSATION = "adeproj.providers.claude.conversation"


class ClaudeRuntime(SingleVendorRuntime):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._program = needs.bundled_program()

    def program(self) -> Path | None:
        return self._program

    async def describe(self, selection: Selection, credentials: Credentials) -> ModelInfo:
        info = await super().describe(selection, credentials)
        await slow_imports.load(CONVERSATION)
        return info

    def auth_method(self, credentials: Credentials) -> AuthMethod | None:
        if vendors.key_for("anthropic", credentials):
            return "api-key"
        if os.environ.get("CLAUDE_CODE_OAUTH_TOKEN") or (needs.users_folder() / needs.LOGIN).exists():
            return "subscription"
        # macOS keeps the login in its keychain, and only the account in this file.
        profile = own_settings.read(needs.users_profile())
        return "subscription" if "oauthAccount" in profile else "api-key" if profile.get("primaryApiKey") else None

    def login_problem(self) -> str | None:
        return other_logins.problem()

    def own_keys(self) -> list[str]:
        files = [needs.users_folder() / name for name in (needs.LOGIN, "settings.json")]
        return own_settings.keys_in([*files, needs.users_profile()], ["CLAUDE_CODE_OAUTH_TOKEN"])

    def erase_copy(self, chat_id: UUID) -> None:
        if self._program:
            slow_imports.now(CONVERSATION).erase_session(chat_id)

    def needs(self, setup: Setup) -> ProgramNeeds:
        return needs.for_setup(setup)

    def converse(self, launcher: Launcher) -> Conversation:
        conversation: Conversation = slow_imports.now(CONVERSATION).ClaudeConversation(launcher)
        return conversation


def create(profile: Profile) -> Runtime:
    return ClaudeRuntime(profile)
