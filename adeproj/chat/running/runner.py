"""Running one claimed turn to its outcome."""

import asyncio
import logging
from contextlib import suppress

from adeproj.chat.attachments import files, showing
from adeproj.chat.context import host_settings, logins, model_access, sandboxing
from adeproj.chat.context.budget import Budget
from adeproj.chat.inputs import declined_docs
from adeproj.chat.models import Turn
from adeproj.chat.running import assembly, fallback, warm
from adeproj.chat.running.host import TurnHost
from adeproj.chat.running.lifecycle import Outcome
from adeproj.chat.running.retries import RETRIES_BEFORE_FALLBACK, Retries
from adeproj.chat.running.writer import Stream
from adeproj.chat.surfaces import surface_of
from adeproj.chat.transcript.events import Error, SystemNotice
from adeproj.chat.turns import leases, searchable
from adeproj.chat.usage.estimates import TokenEstimator
from adeproj.core.background.loop import in_db, in_thread
from adeproj.core.errors import Refusal
from adeproj.core.masking.values import SecretMask
from adeproj.environments import hidden_files
from adeproj.providers import runtimes
from adeproj.providers.errors import (
    AnswerRefused,
    CannotSeeImages,
    ContextOverflow,
    ModelNotReady,
    ProviderBusy,
    ProviderError,
    QuotaExhausted,
    ServerDown,
)
from adeproj.providers.protocol import Conversation, Credentials, ModelInfo, Selection, Setup, TurnRequest
from adeproj.providers.sandboxing.sandboxed import converse
from adeproj.sandbox.provision import Provision
from adeproj.search import rebuilding
from adeproj.walls.judge import consent

logger = logging.getLogger(__name__)

OVERFLOW_RETRIES = 2
INDEX_AFTER_SECONDS = 1
_current_scopes: set[str] = set()
_UNAVAILABLE = (ProviderBusy, QuotaExhausted, ServerDown)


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
        self._with_images = True
        self._has_begun = False
        self._has_fallback = False
        """The model that may still take over."""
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
            error = Error(message=str(refusal), error_info=refusal.code)
            return Outcome(status="failed", events=[error], refused=isinstance(refusal, AnswerRefused))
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
        if not await self._bind_model() or self._turn.fresh_runtime:
            self._resume_token = ""
            await self._warm.discard(self._session.id)
        if self._turn.kind == Turn.Kind.COMPACT:
            await in_db(assembly.compact, self.lease, "manual")
        elif self._turn.kind == Turn.Kind.RESET:
            for runtime in await runtimes.load_all():
                await asyncio.to_thread(runtime.erase_copy, self._session.id)
            await asyncio.to_thread(sandboxing.erase_home, self._session.id)
        elif self._turn.kind == Turn.Kind.MESSAGE:
            indexing = asyncio.create_task(self._index_if_long())
            try:
                await self._answer()
            finally:
                indexing.cancel()

    async def _bind_model(self) -> bool:
        """Switch if that is due, as from the fallback. Tell whether the runtime's own session is still of use."""
        session, notice = self._session, None
        if session.is_on_fallback:
            return True
        if session.fallback_until:
            notice = SystemNotice(notice_kind="model_switch", message=f"Back on {session.selection.model}.")
            await in_db(fallback.end, self.lease)
            session.fallback_until = None
        if session.selection == session.bound_selection:
            return True
        session.bound_model = session.chosen_model
        return await in_db(assembly.switch_model, self.lease, session.selection, notice)

    async def _index_if_long(self) -> None:
        """So that the message can be found while it is answered. The first token does not wait for that."""

        def take_in() -> None:
            with suppress(leases.LeaseLost), leases.holding(self.lease) as session:
                searchable.take_in(session, self._turn)

        await asyncio.sleep(INDEX_AFTER_SECONDS)
        await in_db(take_in)

    async def _answer(self) -> None:
        """Answer on the bound model. If that is down or out of quota, go on with the project's fallback."""
        if self._session.blind_model and showing.has_images(self._turn):
            await in_db(assembly.note_blindness, self.lease, "")
        try:
            try:
                await self._answer_on_bound_model()
            except _UNAVAILABLE as error:
                if not (
                    selection := await in_db(self._named_fallback)
                ):  # read anew, since an owner may have changed it
                    raise
                await self._fall_back(selection, error)
                await self._answer_on_bound_model()
        except (*_UNAVAILABLE, ModelNotReady):
            if self._session.fallback_until:  # the chat's own model may be the first to recover
                await in_db(fallback.end, self.lease)
            raise

    async def _fall_back(self, selection: Selection, error: ProviderError) -> None:
        try:
            credentials = await in_db(self._admitted_to, selection)
            await runtimes.describe(selection, credentials)
        except Refusal as refusal:
            error.args = (f"{error} The fallback, {selection.model}, can't take over: {refusal}",)
            raise error from refusal
        await self._start_answer_over()
        self._session.fallback_until = await in_db(fallback.begin, self.lease, selection, error)
        self._session.bound_model = selection.dump()
        self._resume_token, self.host.context_tokens = "", 0
        if conversation := self._conversation:
            self._conversation = None
            await warm.close(conversation)

    async def _start_answer_over(self) -> None:
        if self.host.has_begun_answer:
            await self.host.announce_retry("The answer so far is set aside.")
        await self._stream.flush()

    async def _answer_on_bound_model(self) -> None:
        selection = self._session.bound_selection
        credentials, limits = await in_db(self._admitted)
        runtime = await runtimes.load(selection.provider)
        retries = Retries(self.host, has_fallback=self._has_fallback)
        info = await self._describe(credentials, retries)
        self._window = info.context_window
        budget = Budget(self._window)
        if not info.calls_tools:
            await in_db(assembly.note_lack_of_tools, self.lease, selection.model)
        current = await self._first_context(budget)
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
        overflows = 0
        while True:
            try:
                return await self._attempt(conversation, current, budget, credentials, limits)
            except ContextOverflow as error:
                overflows += 1
                budget = await self._make_room(error, overflows, current, budget)
            except CannotSeeImages:
                if not self._with_images:
                    raise
                self._with_images = False
                await in_db(assembly.note_blindness, self.lease, selection.model)
            except ProviderBusy as error:
                await retries.wait(error)
            current, self._resume_token = await self._load(budget), ""
            self.host.offer_unread_steers_again()

    async def _describe(self, credentials: Credentials, retries: Retries) -> ModelInfo:
        while True:
            try:
                return await runtimes.describe_for_turn(self._session.bound_selection, credentials)
            except ServerDown as error:
                if not error.may_pass:
                    raise
                await retries.wait(ProviderBusy("The local server is not ready"))

    async def _first_context(self, budget: Budget) -> assembly.Context:
        """Return what the bound model is first given. A fallback is also given what the turn has done so far."""
        is_blind = self._session.blind_model == self._session.bound_selection.model
        self._with_images = showing.has_images(self._turn) or not is_blind
        if self._has_begun:
            self.host.offer_unread_steers_again()
            return await in_db(assembly.hand_over, self.lease, budget, with_images=self._with_images)
        self._has_begun = True
        if self._session.project_id or self._session.context_from:
            await _await_index(searchable.scope_of(self._session))
        current, compacted = await in_db(assembly.prepare, self.lease, budget, with_images=self._with_images)
        self._resume_token = "" if compacted else self._resume_token
        return current

    async def _load(self, budget: Budget) -> assembly.Context:
        return await in_db(assembly.load, self.lease, budget, with_images=self._with_images)

    async def _make_room(self, error: ContextOverflow, count: int, current: assembly.Context, budget: Budget) -> Budget:
        if count > OVERFLOW_RETRIES:
            selection = self._session.bound_selection
            raise ContextOverflow(
                f"This does not fit the window of {selection.model}, even after compaction. "
                f"Send a shorter message, or {runtimes.how_to_widen(selection)}. The reason given: {error}"
            ) from error
        await self._start_answer_over()
        await in_db(assembly.compact, self.lease, "overflow", tokens=current.tokens)
        # If dropping the history was not enough, memory and tool results shrink too.
        return budget if count == 1 else Budget(min(budget.window_tokens, current.tokens) // 2)

    async def _attempt(
        self,
        conversation: Conversation,
        current: assembly.Context,
        budget: Budget,
        credentials: Credentials,
        limits: sandboxing.Limits,
    ) -> None:
        self.host.briefing = briefing = current.briefing
        self.host.budget = budget
        self.host.estimator = TokenEstimator(current.tokens)
        assert self._window, "the model has been described"
        if not current.runtime_compacts and current.text_tokens > self._window:
            raise ContextOverflow.before_sending(current.text_tokens, self._window)
        confinement = await asyncio.to_thread(
            sandboxing.confinement_of, briefing.workspace, limits, home_of=self._session, config=briefing.config
        )
        setup = Setup(
            chat_id=self._session.id,
            selection=self._session.bound_selection,
            credentials=credentials,
            context_window=self._window,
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
            most_retries=RETRIES_BEFORE_FALLBACK if self._has_fallback else None,
        )
        try:
            await conversation.run(request, self.host)
        finally:
            if self.host.ran_programs and confinement.writable and confinement.has_repository:
                work = (confinement.workspace, confinement.hidden, list(self.host.activities.values()))
                await asyncio.to_thread(hidden_files.note_work, *work)

    def _admitted(self) -> tuple[Credentials, sandboxing.Limits]:
        """Check that the turn may run, and look up what it runs with. The author may have lost their role by now."""
        assert self._turn.author is not None
        surface_of(self._session).check_author(self._session, self._turn.author)
        credentials = self._admitted_to(self._session.bound_selection)
        declined_docs.check(self._session)
        self._has_fallback = False
        with suppress(Refusal):  # one that can't take over must not cost the turn its retries
            if selection := self._named_fallback():
                self._admitted_to(selection)
                self._has_fallback = True
        limits = sandboxing.limits_of(self._session.project_id, self._turn.author, self.host.host_refused)
        return credentials, limits

    def _named_fallback(self) -> Selection | None:
        return None if self._session.fallback_until else fallback.for_chat(self._session)

    def _admitted_to(self, selection: Selection) -> Credentials:
        """Check that this chat and the turn's author may use a model."""
        assert self._turn.author is not None
        host_settings.check_runtime(self._session, selection.provider)
        loads_hooks = host_settings.plain_settings(self._session).loads("project")
        consent.check_runtime(selection.provider, self._turn.author, loads_hooks=loads_hooks)
        credentials = model_access.credentials()
        logins.check(self._turn.author, selection, credentials)
        return credentials


async def _await_index(scope: str) -> None:
    """Wait for an index that is being built anew, as after an upgrade, without taking one of the database threads."""
    if scope not in _current_scopes:
        try:
            await in_thread(rebuilding.ensure, scope)
            _current_scopes.add(scope)
        except Exception:  # the turn goes on without recall
            logger.exception("The index %s could not be built", scope)
