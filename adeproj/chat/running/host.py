"""The server's side of a running turn."""

import asyncio
import json
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from adeproj.chat import tools
from adeproj.chat.context.budget import Budget
from adeproj.chat.inputs import outward, requests, screening
from adeproj.chat.models import PendingInput
from adeproj.chat.running import assembly
from adeproj.chat.running.cap_watch import CapWatch
from adeproj.chat.running.writer import Stream
from adeproj.chat.surfaces import Briefing
from adeproj.chat.transcript.events import ApprovalRequest, QuestionRequest, SystemNotice
from adeproj.chat.transcript.masked_events import MaskedEvents
from adeproj.chat.usage.estimates import TokenEstimator
from adeproj.core.background.loop import in_db, in_thread
from adeproj.core.errors import Refusal
from adeproj.core.masking.values import SecretMask
from adeproj.environments.hidden_files import Activity
from adeproj.providers.events import ContextUse, Retrying, RuntimeEvent, SteerRead, Text, ToolCall, ToolResult
from adeproj.providers.protocol import Effect, Steer, ToolOutcome
from adeproj.walls import refused_hosts

logger = logging.getLogger(__name__)

OWNER_IS_ASKED = (
    "An owner has been asked to allow it, and you will be told what they decide. Don't look for a way round."
)


class TurnHost:
    """It lasts for all of a turn's attempts. Each sets `briefing`, `budget` and `estimator` before it begins."""

    briefing: Briefing
    budget: Budget

    def __init__(self, stream: Stream, on_cap_reached: Callable[[], None]) -> None:
        self.steers: asyncio.Queue[Steer] = asyncio.Queue()
        self.context_tokens = 0
        self.ran_programs = False
        """The runtime called a tool of its own, which may have left a process running."""
        self.activities: dict[str, Activity] = {}
        """Those calls, by their ids."""
        self.finished_calls = 0
        self.estimator = TokenEstimator(0)
        self._last_words: set[str] = set()
        """The text items since the last call or steer, which a retry replaces."""
        self._stream, self._lease, self._on_cap_reached = stream, stream.lease, on_cap_reached
        self._caps = CapWatch(stream, on_cap_reached)
        self._unread: dict[str, Steer] = {}
        self._awaited: dict[str, asyncio.Event] = {}
        self._masked = MaskedEvents(SecretMask())
        self._open_calls: set[str] = set()
        """Those of the runtime's own tools that have no result yet."""
        self._refused: dict[str, bool] = {}
        """The hosts of whose refusal the model has yet to hear, and whether an owner is asked about each."""

    def hide(self, mask: SecretMask) -> None:
        self._masked = MaskedEvents(mask)

    def finish(self) -> None:
        for event in self._masked.release():
            self._stream.put(event)

    async def host_refused(self, host: str) -> None:
        """Ask an owner about a host that a command wanted. What an agent program wants for itself is no matter."""
        if self._open_calls:
            self._refused[host] = await in_db(self._ask_to_allow, host)

    def add_steers(self, steers: list[Steer]) -> None:
        for steer in steers:
            self._unread[steer.id] = steer
            self.steers.put_nowait(steer)

    def offer_unread_steers_again(self) -> None:
        self.steers = asyncio.Queue()
        self.add_steers(list(self._unread.values()))

    def notify_settled(self, item_ids: set[str]) -> None:
        for item_id in item_ids & self._awaited.keys():
            self._awaited[item_id].set()

    async def announce_retry(self, message: str, seconds: float | None = None) -> None:
        """Tell the chat that the attempt has failed, and that the answer which it had begun starts over."""
        self._put_retry(message, seconds, sorted(self._last_words))
        await self._stream.flush()

    @property
    def has_begun_answer(self) -> bool:
        return bool(self._last_words)

    def emit(self, event: RuntimeEvent) -> None:
        event = self.estimator.completed(event)
        if isinstance(event, Retrying):
            self._put_retry(f"{event.reason}. Trying again.", event.seconds, event.discarded_items)
            return
        if isinstance(event, Text):
            self._last_words.add(event.item_id)
        elif isinstance(event, ToolCall | SteerRead):
            self._last_words.clear()
        if isinstance(event, ContextUse):
            self.context_tokens = event.tokens
            return
        if isinstance(event, SteerRead):
            self._unread.pop(event.steer_id, None)
        elif isinstance(event, ToolCall) and all(tool.spec.name != event.tool for tool in self.briefing.tools):
            self.ran_programs = True
            self._open_calls.add(event.item_id)
            arguments = " ".join(map(str, event.args.values()))
            self.activities[event.item_id] = Activity(time.time(), arguments)
        elif isinstance(event, ToolResult):
            self.finished_calls += 1
            self._open_calls.discard(event.item_id)
            if event.item_id in self.activities:
                self.activities[event.item_id].ended = time.time()
            if note := self._take_refusals():  # the program has the result already, so the model hears of it apart
                self.steers.put_nowait(Steer(str(uuid.uuid4()), note))
                event = event.model_copy(update={"result": f"{event.result}\n{note}"})
        for each in self._masked.take(event):
            self._stream.put(each)
        self._caps.see(event)

    async def judge(self, call: ToolCall, effect: Effect) -> ToolOutcome | None:
        await self._stream.flush()  # the call is on record, under a good lease, before it can have any effect
        turn = self._lease.turn
        try:
            if await self._caps.is_reached():  # each call is followed by another request
                self._on_cap_reached()
                return ToolOutcome.refusal("Not run, because a spending cap was reached.")
            screened = await in_db(screening.screen, self._lease, self.briefing, call, effect)
        except Exception:
            logger.exception("The judge failed in turn %s", turn.id)
            with suppress(Exception):  # the database may be what failed
                await in_db(screening.record, turn, call, effect, "judge-failed", "refused")
            return ToolOutcome.refusal("The call could not be checked, so it was refused.")
        if screened.refusal:
            return ToolOutcome.refusal(screened.refusal)
        if screened.card and (request := await self._ask(call, screened.card)).status != PendingInput.Status.ACCEPTED:
            return ToolOutcome.refusal(f"{request.answered_by} declined this call.")
        if screened.push:
            return await in_thread(tools.run_after_commit, self._where, outward.push_for(self._where, screened.push))
        return None

    async def run_tool(self, call: ToolCall) -> ToolOutcome:
        outcome = await in_db(tools.run_tool, self.briefing.tools, self._where, call.tool, call.args)
        if isinstance(outcome, tools.AfterCommit):
            outcome = await in_thread(tools.run_after_commit, self._where, outcome)
        if isinstance(outcome, ToolOutcome):
            return replace(outcome, text=self._masked.mask.apply(outcome.text))
        request = await self._ask(call, outcome.model_copy(update={"item_id": call.item_id}))
        return ToolOutcome(json.dumps({"success": True, **request.answer}, ensure_ascii=False), succeeded=True)

    async def clip(self, text: str) -> str:
        note, text = self._take_refusals(), self._masked.mask.apply(text)
        clipped = await in_db(tools.stash_if_long, self._lease.turn, text, self.budget.tool_result - len(note))
        return f"{clipped}\n{note}" if note else clipped

    async def before_compaction(self) -> None:
        await self._stream.flush()
        await in_db(assembly.compact, self._lease, "runtime")

    @property
    def _where(self) -> tools.ToolContext:
        return tools.ToolContext(self._lease.turn, self.budget)

    def _put_retry(self, message: str, seconds: float | None, discarded: list[str]) -> None:
        self.finish()
        self._last_words.difference_update(discarded)
        retry_at = None if seconds is None else timezone.now() + timedelta(seconds=seconds)
        message = self._masked.mask.apply(message)
        self._stream.put(
            SystemNotice(notice_kind="retry", message=message, retry_at=retry_at, discarded_items=discarded)
        )

    def _ask_to_allow(self, host: str) -> bool:
        with suppress(Refusal):  # a personal chat has no owner to ask
            return refused_hosts.ask_to_allow(self._where.member(), host)
        return False

    def _take_refusals(self) -> str:
        """Return what the model is told of the hosts that were refused since it last heard. Most programs hide that."""
        refused, self._refused = self._refused, {}
        if not refused:
            return ""
        asked = f" {OWNER_IS_ASKED}" if any(refused.values()) else ""
        return f"[From the server: {refused_hosts.explain(list(refused)[: refused_hosts.MOST_HELD])}{asked}]"

    async def _ask(self, call: ToolCall, card: ApprovalRequest | QuestionRequest) -> PendingInput:
        settled = self._awaited[card.item_id] = asyncio.Event()
        shown = type(card).model_validate(self._masked.mask.apply_within(card.dump())) if self._masked.mask else card
        await in_db(requests.ask, self._lease, call, shown)
        await settled.wait()
        return await in_db(requests.take, self._lease, card.item_id)
