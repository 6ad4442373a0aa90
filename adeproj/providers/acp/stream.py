"""One turn of an ACP agent's updates and permission requests, as our events."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from acp import schema

from adeproj.core.wire import Json
from adeproj.providers.acp.adaptation import Adaptation
from adeproj.providers.calls import CallBook, command_effect, mcp_tool_name, paths_in
from adeproj.providers.events import ContextUse, Reasoning, Text, new_item_id
from adeproj.providers.protocol import Effect, Host, Setup, ToolOutcome

INPUT_SECONDS = 5
CallUpdate = schema.ToolCallStart | schema.ToolCallUpdate
_NAMES_BY_KIND = {"execute": "bash", "search": "grep", "fetch": "webfetch"}


@dataclass
class _Call:
    """What has been heard of one call. Later updates may reword its title, so the first names it."""

    title: str
    kind: str = "other"
    args: Json = field(default_factory=dict)
    sent_input: bool = False
    locations: list[str] = field(default_factory=list)
    output: str = ""
    running: asyncio.Event = field(default_factory=asyncio.Event)
    allowed: bool | None = None


class TurnStream:
    def __init__(self, host: Host, setup: Setup, adaptation: Adaptation) -> None:
        self.host = host
        self._setup, self._adaptation = setup, adaptation
        self._book = CallBook(host)
        self._calls: dict[str, _Call] = {}
        self._speaking: tuple[object, ...] = ()
        self._item_id = ""

    def read(self, update: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if text:
                self.host.emit(Text(item_id=self._item_for(Text, update.message_id), text=text))
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)) if text:
                self.host.emit(Reasoning(item_id=self._item_for(Reasoning, update.message_id), text=text))
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._read_call(update)
            case schema.UsageUpdate(used=tokens) if tokens:
                self.host.emit(ContextUse(tokens=tokens))

    @property
    def is_empty(self) -> bool:
        return not (self._item_id or self._calls)

    async def allows(self, update: schema.ToolCallUpdate) -> bool:
        native_id, call = update.tool_call_id, self._heard(update)
        if self._is_ours(call):
            return True  # the lease asks the judge
        if self._adaptation.sends_input_before_running:
            with suppress(TimeoutError):
                await asyncio.wait_for(call.running.wait(), INPUT_SECONDS)
        if call.allowed is None:
            self._book.announce(native_id, self._name(call), call.args)
            call.allowed = await self._book.allows(native_id, self._effect(call))
        return call.allowed

    def _item_for(self, *speaker: object) -> str:
        if speaker != self._speaking:
            self._speaking, self._item_id = speaker, new_item_id()
        return self._item_id

    def _read_call(self, update: CallUpdate) -> None:
        if update.tool_call_id not in self._calls:
            self._speaking = ()
        call = self._heard(update)
        if update.status in (None, "pending") or self._is_ours(call):
            return
        call.running.set()
        self._book.announce(update.tool_call_id, self._name(call), call.args)
        if update.status != "in_progress":
            self._book.finish(update.tool_call_id, ToolOutcome(call.output, update.status == "completed"))

    def _heard(self, update: CallUpdate) -> _Call:
        call = self._calls.setdefault(update.tool_call_id, _Call(update.name or update.title or "tool"))
        if call.kind == "other":
            call.kind = update.kind or "other"
        if isinstance(update.raw_input, dict) and update.raw_input and not call.running.is_set():
            call.args, call.sent_input = update.raw_input, True
        elif call.kind == "execute" and update.title and not (call.sent_input or call.running.is_set()):
            call.args = {"command": update.title}  # an agent that sends no input puts the command here
        parts: list[Any] = update.content or []
        named = [
            *(place.path for place in update.locations or []),
            *(part.path for part in parts if part.type == "diff"),
        ]
        call.locations = list(dict.fromkeys([*call.locations, *named]))
        said = [part.content.text for part in parts if part.type == "content" and part.content.type == "text"]
        call.output = "\n".join(said) or (update.raw_output if isinstance(update.raw_output, str) else call.output)
        match update.field_meta:
            case {"terminal_output": {"data": str(printed)}}:
                call.output += printed
        return call

    def _is_ours(self, call: _Call) -> bool:
        tool = self._tool_of(self._setup.toolset, call)
        return any(tool == spec.name for spec in self._setup.tools)

    def _tool_of(self, server: str, call: _Call) -> str | None:
        """Agents join a server's name and a tool's in different ways."""
        pattern = rf"(?:mcp[\W_]+)?{re.sub('[-_]', '[-_]', server)}[\W_]+(\S+)"
        found = re.fullmatch(pattern, call.title) if call.kind == "other" else None
        return found[1] if found else None

    def _name(self, call: _Call) -> str:
        for server in sorted(self._setup.config.mcp_servers, key=len, reverse=True):
            if tool := self._tool_of(server, call):
                return mcp_tool_name(server, tool)
        if call.kind != "execute" and re.fullmatch(r"[\w-]{1,64}", call.title):
            return call.title
        return _NAMES_BY_KIND.get(call.kind, call.kind)

    def _effect(self, call: _Call) -> Effect:
        paths = paths_in(self._setup.cwd, *call.locations)
        if call.kind == "execute":
            folder, *_ = paths_in(self._setup.cwd, call.args.get("workdir"), call.args.get("cwd"), ".")
            return command_effect(str(call.args.get("command", call.title)), folder, self._setup.cwd)
        if call.kind in ("edit", "delete", "move"):
            return Effect("write", paths)
        return Effect("read", paths or (self._setup.cwd,)) if call.kind in ("read", "search") else Effect("other")
