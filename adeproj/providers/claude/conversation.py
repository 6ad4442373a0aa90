"""A warm Claude Code process for one chat."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import claude_agent_sdk as sdk
from pydantic import Field, ValidationError

from adeproj.core.text import shorten
from adeproj.core.wire import Json, Wire
from adeproj.providers.claude import needs, options
from adeproj.providers.claude.meter import Totals
from adeproj.providers.claude.stream import TurnStream
from adeproj.providers.errors import McpServerDown, ProviderError, image_refusals
from adeproj.providers.events import new_item_id
from adeproj.providers.protocol import Host, Setup, ToolSpec, TurnRequest
from adeproj.providers.transcript import Part, quoted_before
from adeproj.sandbox.launcher import Launcher

INTERRUPT_SECONDS = 5
MCP_POLL_SECONDS = 0.05
HOOK_SECONDS = 7 * 24 * 60 * 60  # the judge may be waiting for a person


class Bookmark(Wire):
    """What a resume token holds."""

    session_id: str
    totals: Totals
    turn: str = Field(default_factory=new_item_id)
    """Tells a warm process that another worker has run a turn since."""


class ClaudeConversation:
    def __init__(self, launcher: Launcher) -> None:
        self.resume_token = ""
        self._launcher = launcher
        self._client: sdk.ClaudeSDKClient | None = None
        self._setup: Setup | None = None
        self._turn: TurnStream | None = None

    async def run(self, request: TurnRequest, host: Host) -> None:
        up_to_date = bool(request.resume_token) and request.resume_token == self.resume_token
        self.resume_token = ""
        try:
            client, resumed = await self._connect(request, up_to_date=up_to_date)
            totals = Bookmark.model_validate_json(request.resume_token).totals if resumed else {}
            self._turn = turn = TurnStream(host, request, totals)
            parts = quoted_before([] if resumed else request.history, request.prompt, request.images)
            await client.query(_user_message(parts))
            steering = asyncio.create_task(_pass_steers_on(client, turn))
            try:
                result = await _read_result(client, turn)
                # A steer that comes during the final text is answered with a result of its own.
                while turn.unread_steers and not result.is_error:
                    result = await _read_result(client, turn)
            except asyncio.CancelledError:
                steering.cancel()
                turn.account_for_stop()
                await self._interrupt(client, turn)
                raise
            except ProviderError:
                steering.cancel()
                self._turn = None  # so that no call of the answer that it has begun can run
                await self._interrupt(client, turn)
                await self.close()
                raise
            finally:
                steering.cancel()
            with image_refusals(sent_images=request.has_images):
                turn.raise_if_failed(result)
            self._remember(result, turn)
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
        if self._client and up_to_date and request.setup == self._setup:
            with suppress(Exception):
                await self._client.get_mcp_status()  # it may have died while idle
                return self._client, True
        self._setup = request.setup
        if request.resume_token:
            with suppress(sdk.ClaudeSDKError, ValidationError):  # its session is only a cache, and may be gone
                bookmark = Bookmark.model_validate_json(request.resume_token)
                return await self._start(request.setup, resume=bookmark.session_id), True
        return await self._start(request.setup, resume=None), False

    async def _start(self, setup: Setup, *, resume: str | None) -> sdk.ClaudeSDKClient:
        await self.close()
        own = sdk.create_sdk_mcp_server(setup.toolset, tools=[self._bridged(tool) for tool in setup.tools])
        hooks: Any = {
            "PreToolUse": [sdk.HookMatcher(hooks=[self._judge], timeout=HOOK_SECONDS, on_failure="block")],
            "PreCompact": [sdk.HookMatcher(hooks=[self._before_compaction])],
        }
        if not resume:  # a chat has one session file, under its own id, so that forgetting can find it
            erase_session(setup.chat_id)
            self._launcher.erase_from_home(needs.SESSIONS)
        session: Any = {"resume": resume} if resume else {"session_id": str(setup.chat_id)}
        async with options.for_setup(setup, self._launcher, own_tools=own) as chosen:
            self._client = sdk.ClaudeSDKClient(replace(chosen, **session, hooks=hooks, can_use_tool=self._confirm))
            await self._client.connect()
            await _await_mcp_servers(self._client, setup)
        return self._client

    async def _interrupt(self, client: sdk.ClaudeSDKClient, turn: TurnStream) -> None:
        """If it does not stop cleanly, or would go on with a steer, no token is left, and so the process is closed."""
        with suppress(Exception):
            async with asyncio.timeout(INTERRUPT_SECONDS):
                await client.interrupt()
                result = await _read_result(client, None)
                turn.account_for(result)
                if not turn.unread_steers:
                    self._remember(result, turn)

    def _remember(self, result: sdk.ResultMessage, turn: TurnStream) -> None:
        self.resume_token = Bookmark(session_id=result.session_id, totals=turn.meter.totals).model_dump_json()

    def _active_turn(self) -> TurnStream:
        if self._turn is None:
            raise ProviderError("No turn is running.")
        return self._turn

    def _bridged(self, tool: ToolSpec) -> sdk.SdkMcpTool[Any]:
        async def handle(args: Json) -> Json:
            outcome = await self._active_turn().run_server_tool(tool.name, args)
            return {"content": [{"type": "text", "text": outcome.text}], "is_error": not outcome.succeeded}

        return sdk.SdkMcpTool(tool.name, tool.description, tool.parameters, handle)

    async def _judge(self, hook: Any, tool_use_id: str | None, context: sdk.HookContext) -> sdk.HookJSONOutput:
        refusal = await self._active_turn().judge(
            hook["tool_use_id"], hook["tool_name"], hook["tool_input"], hook["cwd"]
        )
        return {
            "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny" if refusal else "allow",
                "permissionDecisionReason": refusal or "",
            }
        }

    async def _confirm(self, name: str, args: Json, context: sdk.ToolPermissionContext) -> sdk.PermissionResult:
        """Claude Code asks about some calls even after the hook has allowed them."""
        if self._active_turn().was_allowed(context.tool_use_id or ""):
            return sdk.PermissionResultAllow()
        return sdk.PermissionResultDeny(message="The call could not be checked, so it was refused.")

    async def _before_compaction(self, *_: object) -> sdk.HookJSONOutput:
        await self._active_turn().host.before_compaction()
        return {}


def erase_session(chat_id: uuid.UUID) -> None:
    with suppress(FileNotFoundError):
        sdk.delete_session(str(chat_id))


async def _await_mcp_servers(client: sdk.ClaudeSDKClient, setup: Setup) -> None:
    """Claude Code would go on without a declared server, and say nothing."""
    for name in setup.config.mcp_servers:
        status = "pending"
        while status == "pending":  # it gives up on a silent server by itself
            await asyncio.sleep(MCP_POLL_SECONDS)
            servers = (await client.get_mcp_status())["mcpServers"]
            status = next((server["status"] for server in servers if server["name"] == name), "failed")
        if status != "connected":
            raise McpServerDown(name)


async def _read_result(client: sdk.ClaudeSDKClient, turn: TurnStream | None) -> sdk.ResultMessage:
    result = None
    async for message in client.receive_response():
        if turn:
            turn.read(message)
        if isinstance(message, sdk.ResultMessage):
            result = message
    if result is None:
        raise ProviderError("Claude Code stopped in the middle of its answer.")
    return result


async def _pass_steers_on(client: sdk.ClaudeSDKClient, turn: TurnStream) -> None:
    while True:
        steer, native_id = await turn.host.steers.get(), str(uuid.uuid4())
        turn.unread_steers[native_id] = steer.id
        await client.query(_user_message([steer.text], uuid=native_id))


async def _user_message(parts: list[Part], **fields: str) -> AsyncIterator[Json]:
    content = parts[0] if len(parts) == 1 and isinstance(parts[0], str) else [_block(part) for part in parts]
    yield {"type": "user", "message": {"role": "user", "content": content}, "parent_tool_use_id": None, **fields}


def _block(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image", "source": {"type": "base64", "media_type": part.media_type, "data": part.base64}}
