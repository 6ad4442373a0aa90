"""One turn of Claude Code's output, as our events."""

import re
from pathlib import Path

import claude_agent_sdk as sdk

from adeproj.core.text import estimate_tokens
from adeproj.core.wire import Json
from adeproj.providers.calls import SERVER_TOOL, CallBook, command_effect, mcp_tool_name, paths_in
from adeproj.providers.claude import failures
from adeproj.providers.claude.meter import Meter, Totals
from adeproj.providers.errors import AnswerRefused, CannotSeeImages
from adeproj.providers.events import ContextUse, Reasoning, Retrying, SteerRead, Text, ToolCall, Usage, new_item_id
from adeproj.providers.protocol import Effect, Host, ToolOutcome, TurnRequest

WRITING_TOOLS = ("Write", "Edit", "NotebookEdit")
READING_TOOLS = ("Read", "Glob", "Grep")
_IMAGES_LEFT_OUT = re.compile(r"can.t read images|image.{0,40} could not be processed", re.IGNORECASE)


class TurnStream:
    def __init__(self, host: Host, request: TurnRequest, totals: Totals) -> None:
        setup = request.setup
        self.host, self.meter = host, Meter(setup.selection.name, totals)
        self.unread_steers: dict[str, str] = {}
        """Our ids, by the program's."""
        self._own_prefix = mcp_tool_name(setup.toolset, "")
        self._workspace, self._sent_images = setup.cwd, request.has_images
        self._most_retries = request.most_retries
        self._calls = CallBook(host)
        self._allowed: set[str] = set()
        self._due: list[ToolCall] = []
        self._item_id = new_item_id()
        self._streamed_message = ""
        self._request_usage: Json = {}
        """Of the response that is being streamed. Empty once that has ended."""
        self._streamed_text: list[str] = []
        self._unfinished_items: set[str] = set()
        self._error_kind: str | None = None
        self._limit: sdk.RateLimitInfo | None = None

    async def judge(self, native_id: str, name: str, args: Json, cwd: str) -> str | None:
        call = self._announce(native_id, name, args)
        own = name.startswith(self._own_prefix)
        instead = await self.host.judge(call, SERVER_TOOL if own else _effect(name, args, Path(cwd), self._workspace))
        if instead:
            self._calls.finish(native_id, instead)
            return instead.text
        self._allowed.add(native_id)
        self._due += [call] if own else []
        return None

    def was_allowed(self, native_id: str) -> bool:
        return native_id in self._allowed

    async def run_server_tool(self, name: str, args: Json) -> ToolOutcome:
        """The program does not say which call it means, so it is the first of that tool which the judge allowed."""
        due = [call for call in self._due if call.tool == name]
        if not due:
            return ToolOutcome("The call could not be checked, so it was refused.", succeeded=False)
        self._due.remove(call := next((call for call in due if call.args == args), due[0]))
        return await self.host.run_tool(call)

    def read(self, message: sdk.Message) -> None:
        """Raise `ProviderError` if the program is about to go on in a way that is not wanted."""
        if isinstance(message, sdk.AssistantMessage) and message.parent_tool_use_id is None:
            self._error_kind = message.error
            if message.stop_reason == "refusal":
                raise AnswerRefused
        match message:
            case sdk.SystemMessage(subtype="api_retry", data=notice):
                self._retry(str(failures.of_retry(notice, self._most_retries)), notice["retry_delay_ms"] / 1000)
            case sdk.RateLimitEvent(rate_limit_info=limit):
                self._limit = limit
            case sdk.StreamEvent(parent_tool_use_id=None):
                self._read_delta(message.event)
            case sdk.AssistantMessage(error=None):
                self._read_message(message)
            # It goes on without the images. Once the model has answered, they are a tool's and not ours.
            case sdk.AssistantMessage(content=[sdk.TextBlock(text=said)]) if _IMAGES_LEFT_OUT.search(said):
                if self._sent_images and not self._streamed_message:
                    raise CannotSeeImages("The model refused the images that Claude Code sent it.")
            case sdk.UserMessage(uuid=str(native_id)) if native_id in self.unread_steers:
                self._mark_read(native_id)
            case sdk.UserMessage(content=list(blocks)):
                for block in blocks:
                    if isinstance(block, sdk.ToolResultBlock):
                        self._calls.finish(block.tool_use_id, _outcome(block))
            case sdk.ResultMessage():
                for native_id in message.user_message_uuids or []:
                    self._mark_read(native_id)
                self.account_for(message)

    def account_for(self, result: sdk.ResultMessage) -> None:
        self._count_request(estimated=True)  # one that was cut off
        for usage in self.meter.count_rest(result.model_usage or {}):
            self.host.emit(usage)

    def account_for_stop(self) -> None:
        """Count the request that a stop cuts off, even before its first word."""
        if not (self._streamed_message or self._allowed):
            self.host.emit(Usage(estimated=True))
        self._count_request(estimated=True)

    def raise_if_failed(self, result: sdk.ResultMessage) -> None:
        if error := failures.of_result(result, self._error_kind, self._limit):
            raise error

    def _retry(self, reason: str, seconds: float | None = None) -> None:
        self._count_request(estimated=True)
        self.host.emit(Retrying(reason=reason, seconds=seconds, discarded_items=sorted(self._unfinished_items)))
        self._unfinished_items.clear()

    def _notice_broken_stream(self) -> None:
        """It does not announce every retry: another response may simply begin before the last has ended."""
        if self._request_usage:
            self._retry("The answer of Claude Code's model broke off")

    def _count_request(self, *, estimated: bool = False) -> None:
        if self._request_usage:
            if estimated:  # the meter must know, or the program's own estimate would be added to ours
                self._request_usage["output_tokens"] = estimate_tokens("".join(self._streamed_text))
            usage, self._request_usage = self.meter.count_request(self._request_usage), {}
            self.host.emit(usage.model_copy(update={"estimated": estimated}))
            self.host.emit(ContextUse(tokens=usage.input_tokens + usage.output_tokens))

    def _announce(self, native_id: str, name: str, args: Json) -> ToolCall:
        return self._calls.announce(native_id, name.removeprefix(self._own_prefix), args)

    def _mark_read(self, native_id: str) -> None:
        if steer_id := self.unread_steers.pop(native_id, None):
            self.host.emit(SteerRead(steer_id=steer_id))

    def _read_message(self, message: sdk.AssistantMessage) -> None:
        # A subagent is not streamed, and after a broken stream the program asks again without streaming.
        streamed = message.message_id == self._streamed_message
        if streamed:
            self._unfinished_items.clear()
        elif message.parent_tool_use_id is None:
            self._notice_broken_stream()
        for block in message.content:
            if isinstance(block, sdk.ToolUseBlock):
                self._announce(block.id, block.name, block.input)
            elif isinstance(block, sdk.TextBlock) and not streamed and message.parent_tool_use_id is None:
                self.host.emit(Text(item_id=new_item_id(), text=block.text))

    def _read_delta(self, event: Json) -> None:
        match event:
            case {"type": "message_start", "message": message}:
                self._notice_broken_stream()
                self._streamed_text = []
                self._streamed_message, self._request_usage = message["id"], dict(message.get("usage") or {})
            case {"type": "content_block_start"}:
                self._item_id = new_item_id()
            case {"delta": {"type": "text_delta", "text": text}} if text:
                self._unfinished_items.add(self._item_id)
                self._streamed_text.append(text)
                self.host.emit(Text(item_id=self._item_id, text=text))
            case {"delta": {"type": "thinking_delta", "thinking": text}} if text:
                self._streamed_text.append(text)
                self.host.emit(Reasoning(item_id=self._item_id, text=text))
            case {"type": "message_delta", "usage": dict(final)}:
                self._request_usage |= {name: count for name, count in final.items() if count}
                self._count_request()
                if event.get("delta", {}).get("stop_reason") == "refusal":  # it would go on, with the turn in sight
                    raise AnswerRefused


def _effect(tool: str, args: Json, cwd: Path, workspace: Path) -> Effect:
    paths = paths_in(cwd, args.get("file_path"), args.get("notebook_path"), args.get("path"))
    if tool in WRITING_TOOLS:
        return Effect("write", paths)
    if tool in READING_TOOLS:
        return Effect("read", paths or (cwd,))
    return command_effect(str(args.get("command", "")), cwd, workspace) if tool == "Bash" else Effect("other")


def _outcome(block: sdk.ToolResultBlock) -> ToolOutcome:
    content = block.content or ""
    if isinstance(content, list):
        content = "\n".join(part.get("text") or f"[{part.get('type')}]" for part in content)
    return ToolOutcome(content, succeeded=not block.is_error)
