"""A warm Claude Code process for one chat."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import claude_agent_sdk as sdk

from adeproj.core.text import shorten
from adeproj.core.wire import Json
from adeproj.providers.claude import program
from adeproj.providers.claude.stream import TurnStream, raise_if_failed
from adeproj.providers.errors import ProviderError
from adeproj.providers.events import new_item_id
from adeproj.providers.protocol import Host, ToolSpec, TurnRequest
from adeproj.providers.transcript import as_json
from adeproj.sandbox.launcher import Launcher

INTERRUPT_SECONDS = 5
HOOK_SECONDS = 7 * 24 * 60 * 60  # the judge may be waiting for a person
PATH_WRITTEN_BY = {"Write": "file_path", "Edit": "file_path", "NotebookEdit": "notebook_path"}
# These need Claude Code's own terminal, or would move the chat out of its folder or its turn.
WITHHELD_TOOLS = (
    *("AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree"),
    *("ScheduleWakeup", "Monitor", "Workflow", "ListAgents", "SendMessage", "ReportFindings"),
)


class ClaudeConversation:
    def __init__(self, launcher: Launcher) -> None:
        self.resume_token = ""
        self._launcher = launcher
        self._client: sdk.ClaudeSDKClient | None = None
        self._started_with: TurnRequest | None = None
        self._turn: TurnStream | None = None

    async def run(self, request: TurnRequest, host: Host) -> None:
        self._turn = turn = TurnStream(host, request.toolset)
        up_to_date = bool(request.resume_token) and request.resume_token == self.resume_token
        self.resume_token = ""
        try:
            client, resumed = await self._connect(request, up_to_date=up_to_date)
            await client.query(request.prompt if resumed else _with_history(request))
            try:
                result = await self._read_turn(client, turn)
            except asyncio.CancelledError:
                await self._interrupt(client)
                raise
            raise_if_failed(result)
            self._remember(result)
        except sdk.ClaudeSDKError as error:
            raise ProviderError(f"Claude Code stopped: {shorten(str(error), 300)}") from error
        finally:
            self._turn = None

    async def close(self) -> None:
        client, self._client, self.resume_token = self._client, None, ""
        if client:
            await client.disconnect()

    async def _connect(self, request: TurnRequest, *, up_to_date: bool) -> tuple[sdk.ClaudeSDKClient, bool]:
        """A process, and whether it already knows the history."""
        setup = replace(request, history=[], prompt="", resume_token="")
        if self._client and up_to_date and setup == self._started_with:
            with suppress(Exception):
                await self._client.get_mcp_status()  # it may have died while idle
                return self._client, True
        self._started_with = setup
        if request.resume_token:
            with suppress(sdk.ClaudeSDKError):  # its session is only a cache, and may be gone
                return await self._start(request, resume=request.resume_token.partition(":")[0]), True
        return await self._start(request, resume=None), False

    async def _start(self, request: TurnRequest, *, resume: str | None) -> sdk.ClaudeSDKClient:
        await self.close()
        tools = sdk.create_sdk_mcp_server(request.toolset, tools=[self._bridged(tool) for tool in request.tools])
        options = replace(
            program.base_options(request.selection, request.credentials, self._launcher),
            cwd=request.cwd,
            resume=resume,
            # With a snapshot, a resumed session would keep the prompt that it began with.
            system_prompt={"type": "custom", "prompt": request.system_prompt, "snapshot": False},
            mcp_servers={request.toolset: tools},
            setting_sources=["user", "local"],  # the user's own MCP servers, and none that the repository declares
            disallowed_tools=list(WITHHELD_TOOLS),
            include_partial_messages=True,
            permission_mode="default",
            can_use_tool=_already_judged,
            hooks={
                "PreToolUse": [sdk.HookMatcher(hooks=[self._judge], timeout=HOOK_SECONDS, on_failure="block")],
                "PreCompact": [sdk.HookMatcher(hooks=[self._before_compaction])],
            },
        )
        self._client = sdk.ClaudeSDKClient(options)
        await self._client.connect()
        return self._client

    async def _read_turn(self, client: sdk.ClaudeSDKClient, turn: TurnStream | None) -> sdk.ResultMessage:
        result = None
        async for message in client.receive_response():
            if isinstance(message, sdk.ResultMessage):
                result = message
            elif turn:
                turn.read(message)
        if result is None:
            raise ProviderError("Claude Code stopped in the middle of its answer.")
        return result

    async def _interrupt(self, client: sdk.ClaudeSDKClient) -> None:
        """If it does not stop cleanly, no token is left, and so the process is closed."""
        with suppress(Exception):
            async with asyncio.timeout(INTERRUPT_SECONDS):
                await client.interrupt()
                self._remember(await self._read_turn(client, None))

    def _remember(self, result: sdk.ResultMessage) -> None:
        # The suffix changes with each turn, which tells a warm process that another worker has run one since.
        self.resume_token = f"{result.session_id}:{new_item_id()}"

    def _active_turn(self) -> TurnStream:
        if self._turn is None:
            raise ProviderError("No turn is running.")
        return self._turn

    def _bridged(self, tool: ToolSpec) -> sdk.SdkMcpTool[Any]:
        async def handle(args: Json) -> Json:
            outcome = await self._active_turn().host.run_tool(tool.name, args)
            return {"content": [{"type": "text", "text": outcome.text}], "is_error": not outcome.succeeded}

        return sdk.SdkMcpTool(tool.name, tool.description, tool.parameters, handle)

    async def _judge(self, hook: Any, tool_use_id: str | None, context: sdk.HookContext) -> sdk.HookJSONOutput:
        turn, name, args = self._active_turn(), hook["tool_name"], hook["tool_input"]
        writes = _path_written(name, args, hook["cwd"])
        refusal = await turn.host.judge(turn.call(hook["tool_use_id"], name, args), writes=writes)
        return {
            "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny" if refusal else "allow",
                "permissionDecisionReason": refusal or "",
            }
        }

    async def _before_compaction(self, *_: object) -> sdk.HookJSONOutput:
        await self._active_turn().host.before_compaction()
        return {}


def _path_written(tool: str, args: Json, cwd: str) -> Path | None:
    path = args.get(PATH_WRITTEN_BY.get(tool, ""))
    return Path(cwd, Path(path).expanduser()) if path else None


async def _already_judged(*_: object) -> sdk.PermissionResult:
    """Claude Code asks about some calls even after the hook has allowed them."""
    return sdk.PermissionResultAllow()


def _with_history(request: TurnRequest) -> str:
    """The program takes no history but its own, so a fresh session is given ours as a quotation."""
    if not request.history:
        return request.prompt
    return (
        "This chat so far, as JSON. Its tool calls have already run.\n"
        f"{as_json(request.history)}\n\nThe new message:\n{request.prompt}"
    )
