"""One turn of Codex's notifications and requests, as our events."""

import asyncio
import shlex
from contextlib import suppress
from pathlib import Path

from adeproj.core.wire import Json
from adeproj.providers.calls import CallBook, command_effect, mcp_tool_name, paths_in, perform_server_tool
from adeproj.providers.codex import failures
from adeproj.providers.errors import AnswerRefused, ProviderBusy, ProviderError
from adeproj.providers.events import ContextUse, Reasoning, Retrying, SteerRead, Text, Usage, new_item_id
from adeproj.providers.protocol import Effect, Host, Setup, ToolOutcome

LONGEST_WAIT = 120
"""In seconds. Codex waits for as long as the vendor asks, and does not say how long that is."""


class TurnStream:
    def __init__(self, host: Host, setup: Setup, tokens_so_far: Json) -> None:
        self.host = host
        self.ended: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self.flushes: list[asyncio.Task[None]] = []
        self.unread_steers: set[str] = set()
        self._cwd, self._fast, self._tokens = setup.cwd, setup.selection.fast_mode, tokens_so_far
        self._calls = CallBook(host)
        self._effects: dict[str, Effect] = {}
        self._unjudged_mcp_calls: dict[str, Json] = {}
        self._item_ids: dict[str, str] = {}
        self._limits: Json = {}
        self._owes_tokens = True
        """A request has begun since Codex last reported any."""
        self._patience: asyncio.TimerHandle | None = None

    def read(self, method: str, params: Json) -> None:
        if method.startswith("item/") and self._patience:
            self._patience.cancel()
        match method:
            case "item/agentMessage/delta":
                self.host.emit(Text(item_id=self._item_id(params["itemId"]), text=params["delta"]))
            case "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta":
                self.host.emit(Reasoning(item_id=self._item_id(params["itemId"]), text=params["delta"]))
            case "item/started":
                self._owes_tokens = True
                self._begin(params["item"])
            case "item/completed":
                self._complete(params["item"])
            case "thread/tokenUsage/updated":
                self._count(params["tokenUsage"])
            case "turn/completed" if not self.ended.done():
                self.ended.set_result(params["turn"])
            case "account/rateLimits/updated":
                self._limits = params["rateLimits"]
            case "error" if params["willRetry"]:
                self._retry(params["error"])

    def failure(self, ended: Json) -> ProviderError:
        return failures.of_error(ended.get("error") or {"message": f"The turn was {ended['status']}."}, self._limits)

    def account_for_stop(self) -> None:
        """Count the request that was cut off, of which Codex reports nothing."""
        if self._owes_tokens:
            self._owes_tokens = False
            self.host.emit(Usage(estimated=True, fast=self._fast))

    async def answer(self, method: str, params: Json) -> Json:
        match method, params:
            case "item/tool/call", {"tool": tool, "arguments": args}:
                outcome = await perform_server_tool(self.host, tool, args if isinstance(args, dict) else {})
                return {"success": outcome.succeeded, "contentItems": [{"type": "inputText", "text": outcome.text}]}
            case "item/commandExecution/requestApproval", {"itemId": native_id, "command": str()}:
                native_id = params.get("approvalId") or native_id
                self._announce_command(native_id, params)
                return {"decision": await self._decide(native_id)}
            case "item/fileChange/requestApproval", {"itemId": native_id}:
                return {"decision": await self._decide(native_id)}
            case "mcpServer/elicitation/request", {"_meta": {"codex_approval_kind": "mcp_tool_call"} as asked}:
                native_id = self._mcp_call_meant(params["serverName"], asked)
                return {"action": await self._decide(native_id), "content": None}
            case "item/tool/requestUserInput", _:
                return {"answers": {each["id"]: {"answers": ["Use askUser."]} for each in params["questions"]}}
        raise ProviderError(f"{method} is not supported.")

    def _retry(self, error: Json) -> None:
        """Only a notice: under a login, Codex goes from WebSockets to HTTPS once these retries have run out."""
        failure = failures.of_error(error, self._limits)
        if self._item_ids or isinstance(failure, AnswerRefused):
            self.account_for_stop()
        if isinstance(failure, AnswerRefused):  # it would go on, with the turn in sight
            self._abandon(error)
            return
        reason = str(failure) if isinstance(failure, ProviderBusy) else "Codex's request failed"
        self.host.emit(Retrying(reason=reason, discarded_items=list(self._item_ids.values())))
        self._item_ids.clear()
        if self._patience:
            self._patience.cancel()
        if failures.status_of(error) in (429, 503):
            self._patience = asyncio.get_running_loop().call_later(LONGEST_WAIT, self._abandon, error)

    def _abandon(self, error: Json) -> None:
        if not self.ended.done():
            self.ended.set_result({"status": "abandoned", "error": error})

    async def _decide(self, native_id: str) -> str:
        return "accept" if await self._calls.allows(native_id, self._effects[native_id]) else "decline"

    def _mcp_call_meant(self, server: str, asked: Json) -> str:
        """The request names no item."""
        for native_id, item in self._unjudged_mcp_calls.items():
            same_tool = item["server"] == server and item["tool"] == asked.get("tool_name", item["tool"])
            if same_tool and (item["arguments"] or {}) == (asked.get("tool_params") or {}):
                del self._unjudged_mcp_calls[native_id]
                return native_id
        raise ProviderError("Codex asked about a call that it had not announced.")

    def _item_id(self, native_id: str) -> str:
        return self._item_ids.setdefault(native_id, new_item_id())

    def _announce(self, native_id: str, tool: str, args: Json, effect: Effect) -> None:
        self._calls.announce(native_id, tool, args)
        self._effects[native_id] = effect

    def _announce_command(self, native_id: str, item: Json) -> None:
        command, elsewhere = _script_of(item["command"]), item["cwd"] != str(self._cwd)
        args = {"command": command} | ({"cwd": item["cwd"]} if elsewhere else {})
        self._announce(native_id, "bash", args, command_effect(command, Path(item["cwd"]), self._cwd))

    def _begin(self, item: Json) -> None:
        match item["type"]:
            case "commandExecution":
                self._announce_command(item["id"], item)
            case "fileChange":
                changes = item["changes"]
                names = [name for change in changes for name in (change["path"], change["kind"].get("move_path"))]
                self._announce(item["id"], "edit", {"changes": changes}, Effect("write", paths_in(self._cwd, *names)))
            case "mcpToolCall":
                self._unjudged_mcp_calls[item["id"]] = item
                tool = mcp_tool_name(item["server"], item["tool"])
                self._announce(item["id"], tool, item["arguments"] or {}, Effect("other"))
            case "imageView":
                self._calls.announce(item["id"], "view_image", {"path": item["path"]})
            case "userMessage" if item["clientId"] in self.unread_steers:
                self.unread_steers.remove(item["clientId"])
                self.host.emit(SteerRead(steer_id=item["clientId"]))
            case "contextCompaction":
                self.flushes.append(asyncio.create_task(self.host.before_compaction()))

    def _complete(self, item: Json) -> None:
        if item["type"] in ("agentMessage", "reasoning"):
            if not self._item_ids.pop(item["id"], None) and item.get("text"):  # it came whole
                self.host.emit(Text(item_id=new_item_id(), text=item["text"]))
        else:
            self._unjudged_mcp_calls.pop(item["id"], None)
            self._calls.finish(
                item["id"], ToolOutcome(_result_of(item), item.get("status", "completed") == "completed")
            )

    def _count(self, usage: Json) -> None:
        """By the thread's totals, because it repeats its last request's figures."""
        new = {name: max(count - self._tokens.get(name, 0), 0) for name, count in usage["total"].items()}
        self._tokens.update(usage["total"])
        if new["inputTokens"] or new["outputTokens"]:
            self._owes_tokens = False
            cached = {
                "cache_read_tokens": new["cachedInputTokens"],
                "cache_write_tokens": new.get("cacheWriteInputTokens", 0),
            }
            self.host.emit(
                Usage(input_tokens=new["inputTokens"], output_tokens=new["outputTokens"], fast=self._fast, **cached)
            )
            self.host.emit(ContextUse(tokens=usage["last"]["totalTokens"]))


def _script_of(command: str) -> str:
    """Codex wraps what the model wrote in a call of the system's shell."""
    with suppress(ValueError):
        match shlex.split(command):
            case [shell, "-lc" | "-c", script] if shell.removeprefix("/usr") in ("/bin/bash", "/bin/zsh", "/bin/sh"):
                return script
    return command


def _result_of(item: Json) -> str:
    match item:
        case {"type": "commandExecution", "aggregatedOutput": output, "exitCode": status}:
            return (output or "") + (f"\n[Exit status {status}.]" if status else "")
        case {"error": {"message": str(message)}}:
            return message
        case {"result": {"content": content}}:
            return "\n".join(part.get("text") or f"[{part.get('type')}]" for part in content)
    return str(item.get("status", "completed"))
