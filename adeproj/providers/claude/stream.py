"""One turn of Claude Code's output, as our events."""

import claude_agent_sdk as sdk

from adeproj.core.text import shorten
from adeproj.core.wire import Json
from adeproj.providers.errors import ContextOverflow, ModelNotReady, ProviderError
from adeproj.providers.events import Reasoning, Text, ToolCall, ToolResult, Usage, new_item_id
from adeproj.providers.protocol import Host

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class TurnStream:
    def __init__(self, host: Host, toolset: str) -> None:
        self.host = host
        self._own_prefix = f"mcp__{toolset}__"
        self._calls: dict[str, ToolCall] = {}
        self._item_id = new_item_id()
        self._streamed_message = ""
        self._usage: Json = {}

    def call(self, tool_use_id: str, name: str, args: Json) -> ToolCall:
        """A call is heard of twice, from the stream and from the hook, in either order. It is announced once."""
        if tool_use_id not in self._calls:
            self._calls[tool_use_id] = ToolCall(tool=name.removeprefix(self._own_prefix), args=args)
            self.host.emit(self._calls[tool_use_id])
        return self._calls[tool_use_id]

    def read(self, message: sdk.Message) -> None:
        match message:
            case sdk.StreamEvent(parent_tool_use_id=None):
                self._read_delta(message.event)
            case sdk.AssistantMessage(error=None):
                # After a broken stream the program asks again without streaming.
                unheard = message.parent_tool_use_id is None and message.message_id != self._streamed_message
                for block in message.content:
                    if isinstance(block, sdk.ToolUseBlock):
                        self.call(block.id, block.name, block.input)
                    elif isinstance(block, sdk.TextBlock) and unheard:
                        self.host.emit(Text(item_id=new_item_id(), text=block.text))
            case sdk.UserMessage(content=list(blocks)):
                for block in blocks:
                    if isinstance(block, sdk.ToolResultBlock) and block.tool_use_id in self._calls:
                        self._read_result(block)

    def _read_delta(self, event: Json) -> None:
        match event:
            case {"type": "message_start", "message": message}:
                self._streamed_message, self._usage = message["id"], dict(message.get("usage") or {})
            case {"type": "content_block_start"}:
                self._item_id = new_item_id()
            case {"delta": {"type": "text_delta", "text": text}} if text:
                self.host.emit(Text(item_id=self._item_id, text=text))
            case {"delta": {"type": "thinking_delta", "thinking": text}} if text:
                self.host.emit(Reasoning(item_id=self._item_id, text=text))
            case {"type": "message_delta", "usage": dict(final)}:
                usage = self._usage | {name: count for name, count in final.items() if count}
                read = sum(usage.get(name) or 0 for name in _INPUT_COUNTS)
                self.host.emit(Usage(input_tokens=read, output_tokens=usage.get("output_tokens") or 0))

    def _read_result(self, block: sdk.ToolResultBlock) -> None:
        call, content = self._calls[block.tool_use_id], block.content or ""
        if isinstance(content, list):
            content = "\n".join(part.get("text") or f"[{part.get('type')}]" for part in content)
        status = "failed" if block.is_error else "completed"
        self.host.emit(ToolResult(item_id=call.item_id, tool=call.tool, result=content, status=status))


def raise_if_failed(result: sdk.ResultMessage) -> None:
    """An API error has the subtype `success`, so only `is_error` tells."""
    if not result.is_error:
        return
    detail = shorten(result.result or "; ".join(result.errors or []) or result.subtype, 500)
    if "prompt is too long" in detail.lower():
        raise ContextOverflow(detail)
    if result.api_error_status in (401, 403) or "/login" in detail:
        raise ModelNotReady("Claude Code's key or login was refused. Log in again, or save a valid key in Settings.")
    raise ProviderError(f"Claude Code could not answer: {detail}")
