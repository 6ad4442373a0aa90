"""The server's side of a running turn."""

import asyncio
import logging
from pathlib import Path

from django.conf import settings

from adeproj.chat import context, inputs, tools
from adeproj.chat.budget import Budget
from adeproj.chat.events import ApprovalRequest
from adeproj.chat.models import PendingInput
from adeproj.chat.surfaces import Briefing
from adeproj.chat.writer import Stream
from adeproj.core.loop import in_db
from adeproj.core.wire import Json
from adeproj.providers.events import RuntimeEvent, ToolCall, Usage
from adeproj.providers.protocol import ToolOutcome
from adeproj.walls.judge import Attempt, judge

logger = logging.getLogger(__name__)


class TurnHost:
    def __init__(self, stream: Stream, briefing: Briefing, budget: Budget, usage: list[Usage]) -> None:
        self.tools = [*briefing.tools, tools.read_tool_output]
        self.awaited: dict[str, asyncio.Future[str]] = {}
        """Approvals by item id. The worker resolves each with its status."""
        self._stream, self._lease = stream, stream.lease
        self._briefing, self._budget, self._usage = briefing, budget, usage

    def emit(self, event: RuntimeEvent) -> None:
        if isinstance(event, Usage):
            self._usage.append(event)
        else:
            self._stream.put(event)

    async def judge(self, call: ToolCall, *, writes: Path | None = None) -> str | None:
        await self._stream.flush()  # the call is on record, under a good lease, before it can have any effect
        read_only = (settings.ADE_HOME, *self._briefing.read_only)
        attempt = Attempt(
            tool=call.tool, args=call.args, writes=writes, workspace=self._briefing.cwd, read_only=read_only
        )
        try:
            verdict = await in_db(judge, attempt)
        except Exception:
            logger.exception("The judge failed in turn %s", self._lease.turn.id)
            return "The call could not be checked, so it was refused."
        if verdict.outcome == "ask":
            return None if await self._approved(call, verdict.reason) else "A person declined this call."
        return verdict.reason if verdict.outcome == "deny" else None

    async def run_tool(self, name: str, args: Json) -> ToolOutcome:
        return await in_db(tools.run_tool, self.tools, tools.ToolContext(self._lease.turn, self._budget), name, args)

    async def before_compaction(self) -> None:
        await self._stream.flush()
        await in_db(context.compact, self._lease, "runtime")

    async def _approved(self, call: ToolCall, description: str) -> bool:
        self.awaited[call.item_id] = asyncio.get_running_loop().create_future()
        request = ApprovalRequest(item_id=call.item_id, kind="tool_call", description=description)
        await in_db(inputs.ask_approval, self._lease, request)
        return await self.awaited[call.item_id] == PendingInput.Status.ACCEPTED
