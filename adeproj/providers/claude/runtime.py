import tempfile
from dataclasses import replace

import claude_agent_sdk as sdk

from adeproj.providers import hosted_models
from adeproj.providers.claude import program
from adeproj.providers.claude.conversation import ClaudeConversation
from adeproj.providers.claude.stream import raise_if_failed
from adeproj.providers.errors import ModelNotReady, ProviderError
from adeproj.providers.protocol import Conversation, Credentials, ModelInfo, Offer, Runtime, Selection
from adeproj.sandbox.launcher import Launcher


class ClaudeRuntime:
    async def offers(self, credentials: Credentials) -> list[Offer]:
        problem, models = program.login_problem(credentials), hosted_models.listed("anthropic")
        return [Offer(provider="claude", vendor="anthropic", label="Claude Code", problem=problem, models=models)]

    async def describe(self, selection: Selection, credentials: Credentials) -> ModelInfo:
        if problem := program.login_problem(credentials):
            raise ModelNotReady(problem)
        return hosted_models.describe(selection.vendor, selection.name)

    def converse(self, launcher: Launcher) -> Conversation:
        return ClaudeConversation(launcher)

    async def complete(
        self, selection: Selection, credentials: Credentials, launcher: Launcher, *, instructions: str, text: str
    ) -> str:
        with tempfile.TemporaryDirectory() as empty_folder:
            options = replace(
                program.base_options(selection, credentials, launcher),
                cwd=empty_folder,
                system_prompt=instructions,
                tools=[],
                setting_sources=[],
                strict_mcp_config=True,
                extra_args={"no-session-persistence": None},
            )
            try:
                messages = [message async for message in sdk.query(prompt=text, options=options)]
            except sdk.ClaudeSDKError as error:
                raise ProviderError("Claude Code stopped before it answered.") from error
        result = next(message for message in messages if isinstance(message, sdk.ResultMessage))
        raise_if_failed(result)
        return result.result or ""


RUNTIME: Runtime = ClaudeRuntime()
