"""Running one claimed turn to its outcome."""

import asyncio
import logging

from adeproj.chat import context, leases, model_access
from adeproj.chat.budget import Budget
from adeproj.chat.events import Error, SystemNotice
from adeproj.chat.host import TurnHost
from adeproj.chat.lifecycle import Outcome
from adeproj.chat.models import Turn
from adeproj.chat.surfaces import surface_of
from adeproj.chat.warm import WarmConversations
from adeproj.chat.writer import Stream
from adeproj.core.errors import Refusal
from adeproj.core.loop import in_db
from adeproj.providers import runtimes
from adeproj.providers.errors import ContextOverflow
from adeproj.providers.events import Usage
from adeproj.providers.protocol import Conversation, Credentials, TurnRequest

logger = logging.getLogger(__name__)

OVERFLOW_RETRIES = 2


class TurnRun:
    def __init__(self, stream: Stream, warm: WarmConversations) -> None:
        self.lease = stream.lease
        self.host: TurnHost | None = None
        self._stream, self._warm = stream, warm
        self._turn, self._session = self.lease.turn, self.lease.turn.session
        self._resume_token = self.lease.resume_token
        self._conversation: Conversation | None = None
        self._usage: list[Usage] = []
        self._notice: SystemNotice | None = None
        self._work = asyncio.create_task(self._perform())

    def interrupt(self, notice: SystemNotice | None = None) -> None:
        if not self._work.cancelling():  # a second cancellation would cut the runtime's own cleanup short
            self._notice = notice
            self._work.cancel()

    async def outcome(self) -> Outcome:
        outcome = Outcome(status="completed")
        try:
            try:
                await self._work
            finally:
                await self._stream.flush()
        except asyncio.CancelledError:
            outcome = Outcome(status="interrupted", events=[self._notice] if self._notice else [])
        except Refusal as refusal:
            outcome = Outcome(status="failed", events=[Error(message=str(refusal), error_info=refusal.code)])
        except leases.LeaseLost:
            outcome = Outcome(status="interrupted")
        except Exception:
            logger.exception("Turn %s failed", self._turn.id)
            error = Error(message="The server failed during this turn. Its log has the details.", error_info="internal")
            outcome = Outcome(status="failed", events=[error])
        if self._usage:
            outcome.context_tokens = self._usage[-1].input_tokens + self._usage[-1].output_tokens
            outcome.usage = Usage(
                input_tokens=sum(usage.input_tokens for usage in self._usage),
                output_tokens=sum(usage.output_tokens for usage in self._usage),
            )
        if self._conversation:
            outcome.resume_token = self._conversation.resume_token
            await self._warm.put_back(self._session.id, self._session.selection.provider, self._conversation)
        return outcome

    async def _perform(self) -> None:
        selection = self._session.selection
        if selection != self._session.bound_selection and not await in_db(context.switch_model, self.lease, selection):
            self._resume_token = ""
            await self._warm.discard(self._session.id)
        if self._turn.kind == Turn.Kind.COMPACT:
            await in_db(context.compact, self.lease, "manual")
            await self._warm.discard(self._session.id)
        elif self._turn.kind == Turn.Kind.MESSAGE:
            await self._answer()

    async def _answer(self) -> None:
        selection = self._session.selection
        credentials = await in_db(self._authorized_credentials)
        runtime = await runtimes.load(selection.provider)
        budget = Budget((await runtime.describe(selection, credentials)).context_window)
        current = await in_db(context.load, self.lease, budget)
        if current.is_past_threshold(budget):
            keep_from = current.first_kept(budget.kept_turns)
            await in_db(context.compact, self.lease, "threshold", keep_from=keep_from, tokens=current.tokens)
            current, self._resume_token = await in_db(context.load, self.lease, budget), ""
        warm = await self._warm.take(self._session.id, selection.provider)
        self._conversation = conversation = warm or runtime.converse(model_access.launcher())
        for retries_left in range(OVERFLOW_RETRIES, -1, -1):
            try:
                await self._attempt(conversation, current, budget, credentials)
                return
            except ContextOverflow as error:
                if not retries_left:
                    raise ContextOverflow(
                        f"This does not fit the window of {selection.model}, even after compaction. "
                        f"Send a shorter message, or choose a model with a larger window. It said: {error}"
                    ) from error
            await self._stream.flush()
            await in_db(context.compact, self.lease, "overflow", tokens=current.tokens)
            if retries_left == 1:  # dropping the history was not enough, so memory and tool results shrink too
                budget = Budget(min(budget.window_tokens, current.tokens) // 2)
            current, self._resume_token = await in_db(context.load, self.lease, budget), ""

    async def _attempt(
        self, conversation: Conversation, current: context.Context, budget: Budget, credentials: Credentials
    ) -> None:
        self.host = TurnHost(self._stream, current.briefing, budget, self._usage)
        request = TurnRequest(
            selection=self._session.selection,
            credentials=credentials,
            cwd=current.briefing.cwd,
            system_prompt=current.briefing.system_prompt,
            history=current.history,
            prompt=current.prompt,
            toolset=f"ade-{self._session.surface}",
            tools=[tool.spec for tool in self.host.tools],
            resume_token=self._resume_token,
        )
        await conversation.run(request, self.host)

    def _authorized_credentials(self) -> Credentials:
        """The author may have lost their role while the message waited."""
        assert self._turn.author is not None
        surface_of(self._session).check_author(self._session, self._turn.author)
        return model_access.credentials()
