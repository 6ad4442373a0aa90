"""Running one claimed turn to its outcome."""

import asyncio
import logging
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from adeproj.chat import (
    confining,
    context,
    declined_docs,
    host_settings,
    leases,
    logins,
    model_access,
    searchable,
    warm,
)
from adeproj.chat.attachments import files, showing
from adeproj.chat.budget import Budget
from adeproj.chat.events import Error, SystemNotice
from adeproj.chat.host import TurnHost
from adeproj.chat.lifecycle import Outcome
from adeproj.chat.models import Turn
from adeproj.chat.surfaces import surface_of
from adeproj.chat.writer import Stream
from adeproj.core.errors import Refusal
from adeproj.core.loop import in_db
from adeproj.core.secret_mask import SecretMask
from adeproj.environments import hidden_files
from adeproj.providers import runtimes
from adeproj.providers.errors import CannotSeeImages, ContextOverflow, ProviderBusy
from adeproj.providers.protocol import Conversation, Credentials, Setup, TurnRequest
from adeproj.providers.sandboxed import converse
from adeproj.sandbox.provision import Provision
from adeproj.walls import consent

logger = logging.getLogger(__name__)

OVERFLOW_RETRIES = 2
BUSY_WAITS = (1, 4, 15, 30, 60)
LONGEST_WAIT = 120
INDEX_AFTER_SECONDS = 1


class TurnRun:
    def __init__(self, stream: Stream, pool: warm.WarmConversations) -> None:
        self.lease = stream.lease
        self.host = TurnHost(stream, self._stop_for_cap)
        self._stream, self._warm = stream, pool
        self._turn, self._session = self.lease.turn, self.lease.turn.session
        self._resume_token = self.lease.resume_token
        self._conversation: Conversation | None = None
        self._started_with: object = None
        self._window: int | None = None
        self._with_images = showing.has_images(self._turn) or self._session.blind_model != self._session.selection.model
        self._interrupted = Outcome(status="interrupted")
        self._work = asyncio.create_task(self._perform())

    def interrupt(self, notice: SystemNotice | None = None) -> None:
        if not self._work.cancelling():  # a second cancellation would cut the runtime's own cleanup short
            self._interrupted.events = [notice] if notice else []
            self._work.cancel()

    async def outcome(self) -> Outcome:
        outcome = await self._ending()
        outcome.context_tokens, outcome.context_window = self.host.context_tokens, self._window
        if conversation := self._conversation:
            outcome.resume_token = conversation.resume_token
            # Closing the runtime is the one sure way to end all that a cut-off turn started.
            if not outcome.resume_token or (outcome.status != "completed" and self.host.ran_programs):
                await warm.close(conversation)
            else:
                await self._warm.put_back(self._session.id, self._started_with, conversation)
        return outcome

    async def _ending(self) -> Outcome:
        try:
            try:
                await self._work
            finally:
                self.host.finish()
                await self._stream.flush()
        except (asyncio.CancelledError, leases.LeaseLost):
            return self._interrupted
        except Refusal as refusal:
            return Outcome(status="failed", events=[Error(message=str(refusal), error_info=refusal.code)])
        except Exception:
            logger.exception("Turn %s failed", self._turn.id)
            error = Error(message="The server failed during this turn. Its log has the details.", error_info="internal")
            return Outcome(status="failed", events=[error])
        return Outcome(status="completed")

    def _stop_for_cap(self) -> None:
        if not self._work.cancelling():  # a turn that a person has stopped stays stopped
            self._interrupted.to_be_continued = True
            self.interrupt()

    async def _perform(self) -> None:
        selection = self._session.selection
        switched = selection != self._session.bound_selection
        if (switched and not await in_db(context.switch_model, self.lease, selection)) or self._turn.fresh_runtime:
            self._resume_token = ""
            await self._warm.discard(self._session.id)
        if self._turn.kind == Turn.Kind.COMPACT:
            await in_db(context.compact, self.lease, "manual")
        elif self._turn.kind == Turn.Kind.RESET:
            for runtime in await runtimes.load_all():
                await asyncio.to_thread(runtime.erase_copy, self._session.id)
            await asyncio.to_thread(confining.erase_home, self._session.id)
        elif self._turn.kind == Turn.Kind.MESSAGE:
            indexing = asyncio.create_task(self._index_if_long())
            try:
                await self._answer()
            finally:
                indexing.cancel()

    async def _index_if_long(self) -> None:
        """So that the message can be found while it is answered. The first token does not wait for that."""

        def take_in() -> None:
            with suppress(leases.LeaseLost), leases.holding(self.lease) as session:
                searchable.take_in(session, self._turn)

        await asyncio.sleep(INDEX_AFTER_SECONDS)
        if surface_of(self._session).search_scope(self._session):
            await in_db(take_in)

    async def _answer(self) -> None:
        selection = self._session.selection
        credentials, limits = await in_db(self._admitted)
        runtime = await runtimes.load(selection.provider)
        self._window = (await runtimes.describe(selection, credentials)).context_window
        budget = Budget(self._window)
        if self._session.blind_model and showing.has_images(self._turn):
            await in_db(context.note_blindness, self.lease, "")
        current, compacted = await in_db(context.prepare, self.lease, budget, with_images=self._with_images)
        self._resume_token = "" if compacted else self._resume_token
        await files.put_in_home(self._session.id)
        own_keys = await asyncio.to_thread(runtime.own_keys) if runtime.program() else []
        self.host.hide(SecretMask([*limits.provision.secrets.values(), *own_keys]))
        provision = limits.provision if current.briefing.workspace.writable else Provision()
        provision = provision.for_agent_program() if runtime.program() else provision
        launcher = model_access.launcher(self._session)
        # A warm runtime's sandbox would still show the old folder of a lane that was made again.
        self._started_with = (selection.provider, provision, current.briefing.workspace.inode)
        conversation = await self._warm.take(self._session.id, self._started_with)
        self._conversation = conversation = conversation or converse(runtime, launcher.providing(provision))
        overflows = waits = 0
        while True:
            finished_calls = self.host.finished_calls
            try:
                return await self._attempt(conversation, current, budget, credentials, limits)
            except ContextOverflow as error:
                overflows += 1
                budget = await self._make_room(error, overflows, current, budget)
            except CannotSeeImages:
                if not self._with_images:
                    raise
                self._with_images = False
                await in_db(context.note_blindness, self.lease, selection.model)
            except ProviderBusy as error:
                waits = 1 if self.host.finished_calls > finished_calls else waits + 1
                await self._wait_out(error, waits)
            current, self._resume_token = await self._load(budget), ""
            self.host.offer_unread_steers_again()

    async def _load(self, budget: Budget) -> context.Context:
        return await in_db(context.load, self.lease, budget, with_images=self._with_images)

    async def _make_room(self, error: ContextOverflow, count: int, current: context.Context, budget: Budget) -> Budget:
        if count > OVERFLOW_RETRIES:
            raise ContextOverflow(
                f"This does not fit the window of {self._session.selection.model}, even after compaction. "
                f"Send a shorter message, or choose a model with a larger window. It said: {error}"
            ) from error
        await self._stream.flush()
        await in_db(context.compact, self.lease, "overflow", tokens=current.tokens)
        # If dropping the history was not enough, memory and tool results shrink too.
        return budget if count == 1 else Budget(min(budget.window_tokens, current.tokens) // 2)

    async def _wait_out(self, error: ProviderBusy, count: int) -> None:
        seconds = BUSY_WAITS[min(count, len(BUSY_WAITS)) - 1] if error.retry_after is None else error.retry_after
        if count > len(BUSY_WAITS) or seconds > LONGEST_WAIT:
            when = f"in {seconds / 60:.0f} minutes" if seconds > LONGEST_WAIT else "later"
            raise ProviderBusy(f"{error}. Try again {when}, or switch to another model.") from error
        message = f"{error}. Retry {count} of {len(BUSY_WAITS)} follows in {seconds:.0f} s."
        retry_at = timezone.now() + timedelta(seconds=seconds)
        self._stream.put(SystemNotice(notice_kind="retry", message=message, retry_at=retry_at))
        await self._stream.flush()
        await asyncio.sleep(seconds)

    async def _attempt(
        self,
        conversation: Conversation,
        current: context.Context,
        budget: Budget,
        credentials: Credentials,
        limits: confining.Limits,
    ) -> None:
        self.host.briefing = briefing = current.briefing
        self.host.budget = budget
        confinement = await asyncio.to_thread(
            confining.confinement_of, briefing.workspace, limits, home_of=self._session, config=briefing.config
        )
        setup = Setup(
            chat_id=self._session.id,
            selection=self._session.selection,
            credentials=credentials,
            context_window=budget.window_tokens,
            confinement=confinement,
            system_prompt=briefing.system_prompt,
            toolset=f"ade-{self._session.surface}",
            tools=[tool.spec for tool in briefing.tools],
            config=briefing.config,
            repository_docs=briefing.repository_docs,
        )
        request = TurnRequest(
            setup=setup,
            history=current.history,
            prompt=current.prompt,
            images=current.images,
            resume_token=self._resume_token,
        )
        try:
            await conversation.run(request, self.host)
        finally:
            if self.host.ran_programs and confinement.writable and confinement.has_repository:
                work = (confinement.workspace, confinement.hidden, list(self.host.activities.values()))
                await asyncio.to_thread(hidden_files.note_work, *work)

    def _admitted(self) -> tuple[Credentials, confining.Limits]:
        """The author may have lost their role while the message waited."""
        assert self._turn.author is not None
        surface_of(self._session).check_author(self._session, self._turn.author)
        loads_hooks = host_settings.plain_settings(self._session).loads("project")
        consent.check_runtime(self._session.selection.provider, self._turn.author, loads_hooks=loads_hooks)
        declined_docs.check(self._session)
        credentials = model_access.credentials()
        logins.check(self._turn.author, self._session.selection, credentials)
        limits = confining.limits_of(self._session.project_id, self._turn.author, self.host.host_refused)
        return credentials, limits
