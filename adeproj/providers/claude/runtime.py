"""Claude Code is an optional extra, so its library is imported only once it is known to be there."""

import importlib
import importlib.util
import os
from pathlib import Path
from uuid import UUID

from adeproj.providers.claude import needs
from adeproj.providers.profiles import Profile
from adeproj.providers.protocol import AuthMethod, Conversation, Credentials, Runtime, Setup
from adeproj.providers.single_vendor import SingleVendorRuntime
from adeproj.sandbox.confinement import Needs
from adeproj.sandbox.launcher import Launcher


class ClaudeRuntime(SingleVendorRuntime):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        installed = importlib.util.find_spec("claude_agent_sdk")
        self._module = importlib.import_module("adeproj.providers.claude.conversation") if installed else None

    def program(self) -> Path | None:
        return self._module.options.PROGRAM if self._module else None

    def auth_method(self, credentials: Credentials) -> AuthMethod | None:
        if "ANTHROPIC_API_KEY" in credentials:
            return "api-key"
        if os.environ.get("CLAUDE_CODE_OAUTH_TOKEN") or (needs.users_folder() / needs.LOGIN).exists():
            return "subscription"
        # macOS keeps the login in its keychain, and only the account in this file.
        profile = needs.users_profile()
        return "subscription" if profile.exists() and b'"oauthAccount"' in profile.read_bytes() else None

    def erase_copy(self, chat_id: UUID) -> None:
        if self._module:
            self._module.erase_session(chat_id)

    def needs(self, setup: Setup) -> Needs:
        return needs.for_setup(setup)

    def converse(self, launcher: Launcher) -> Conversation:
        assert self._module, "describe() has refused by now"
        conversation: Conversation = self._module.ClaudeConversation(launcher)
        return conversation


def create(profile: Profile) -> Runtime:
    return ClaudeRuntime(profile)
