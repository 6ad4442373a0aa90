"""Claude Code is an optional extra, so its library is imported only once it is known to be there."""

import importlib
import importlib.util
import os
from pathlib import Path
from uuid import UUID

from adeproj.providers.profiles import Profile
from adeproj.providers.protocol import AuthMethod, Conversation, Credentials, Runtime
from adeproj.providers.single_vendor import SingleVendorRuntime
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
        folder = os.environ.get("CLAUDE_CONFIG_DIR")
        login = Path(folder or Path.home() / ".claude", ".credentials.json")
        if os.environ.get("CLAUDE_CODE_OAUTH_TOKEN") or login.exists():
            return "subscription"
        # macOS keeps the login in its keychain, and only the account in this file.
        profile = Path(folder or Path.home(), ".claude.json")
        return "subscription" if profile.exists() and b'"oauthAccount"' in profile.read_bytes() else None

    def erase_copy(self, chat_id: UUID) -> None:
        if self._module:
            self._module.erase_session(chat_id)

    def converse(self, launcher: Launcher) -> Conversation:
        assert self._module, "describe() has refused by now"
        conversation: Conversation = self._module.ClaudeConversation(launcher)
        return conversation


def create(profile: Profile) -> Runtime:
    return ClaudeRuntime(profile)
