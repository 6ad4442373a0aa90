"""What the model sees of a chat, and the two ways in which that changes. Both flush first, in one transaction."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property

from pydantic_core import to_json

from adeproj.chat import tools
from adeproj.chat.attachments import showing
from adeproj.chat.context.budget import Budget
from adeproj.chat.inputs import outward
from adeproj.chat.inputs.questions import QUESTION_TOOLS
from adeproj.chat.models import Session
from adeproj.chat.running import summaries
from adeproj.chat.surfaces import Briefing, surface_of
from adeproj.chat.transcript import eventlog
from adeproj.chat.transcript.events import CompactionReason, ContextCompact, MemoryRecalled, SystemNotice
from adeproj.chat.turns import history, leases, own_past
from adeproj.core.db.query_cache import query_cache
from adeproj.core.text import BYTES_PER_TOKEN, estimate_tokens, size
from adeproj.providers.profiles import PROFILES
from adeproj.providers.protocol import Selection
from adeproj.providers.transcript import Image, Message, UserMessage, as_json, from_json

logger = logging.getLogger(__name__)

CARRY_ON = "Your answer was cut off. Carry on with the last request; its tool calls above have already run."
ROTATE_AT = 0.9


@dataclass(frozen=True, kw_only=True)
class Context:
    briefing: Briefing
    exchanges: dict[int, list[Message]]
    prompt: str
    images: list[Image]
    omissions: list[str]
    """What the model is not given of the message's attachments."""
    reported_tokens: int
    runtime_compacts: bool

    @cached_property
    def history(self) -> list[Message]:
        return [message for exchange in self.exchanges.values() for message in exchange]

    @cached_property
    def fixed_text(self) -> str:
        return self.briefing.system_prompt + to_json([tool.spec for tool in self.briefing.tools]).decode()

    @cached_property
    def _text_before_prompt(self) -> str:
        return self.fixed_text + as_json(self.history)

    @property
    def text_tokens(self) -> int:
        """Return the least that a request for this context holds."""
        return estimate_tokens(self._text_before_prompt + self.prompt)

    @cached_property
    def tokens(self) -> int:
        pictured = sum(len(message.images) for message in self.history if isinstance(message, UserMessage))
        estimate = estimate_tokens(self._text_before_prompt) + pictured * showing.TOKENS_PER_IMAGE
        asked = estimate_tokens(self.prompt) + len(self.images) * showing.TOKENS_PER_IMAGE
        return max(estimate, self.reported_tokens) + asked

    def why_compact(self, budget: Budget) -> CompactionReason | None:
        if not self.exchanges or self._fullest is None or self.tokens <= self._fullest * budget.window_tokens:
            return None
        return "threshold" if self._fullest == self.briefing.compact_at else "rotation"

    @property
    def _fullest(self) -> float | None:
        """A runtime that would let its window overflow is rotated, whatever the chat's own policy."""
        asked = self.briefing.compact_at
        return asked if self.runtime_compacts else min(asked or 1, ROTATE_AT)

    def first_kept(self, budget: Budget) -> int | None:
        """The position from which whole turns stay. In a small window they must leave room, or every turn compacts."""
        room = int(budget.window_tokens * BYTES_PER_TOKEN * (self._fullest or 1)) - size(self.fixed_text)
        first, limit = None, min(budget.kept_turns, room // 3)
        for position, exchange in reversed(self.exchanges.items()):
            limit -= size(as_json(exchange))
            if limit < 0:
                break
            first = position
        return first


def prepare(lease: leases.Lease, budget: Budget, *, with_images: bool) -> tuple[Context, bool]:
    """For a turn's first attempt. Also tells whether it had to be compacted."""
    with query_cache():
        current = _loaded(lease, session := _session_of(lease), budget, with_images, begun=[])
        if reason := current.why_compact(budget):
            compact(lease, reason, keep_from=current.first_kept(budget), tokens=current.tokens)
            current = _loaded(lease, session := _session_of(lease), budget, with_images, begun=[])
        if current.omissions:
            notices = [SystemNotice(notice_kind="attachment_partial", message=each) for each in current.omissions]
            with leases.holding(lease) as locked:
                eventlog.append(locked, lease.turn, notices)
        return replace(current, prompt=_recalled(lease, session, budget) + current.prompt), bool(reason)


def hand_over(lease: leases.Lease, budget: Budget, *, with_images: bool) -> Context:
    """Return the context of a turn that goes on with another model, compacted if that one's window needs it."""
    current = load(lease, budget, with_images=with_images)
    if reason := current.why_compact(budget):
        compact(lease, reason, keep_from=current.first_kept(budget), tokens=current.tokens)
        return load(lease, budget, with_images=with_images)
    return current


def load(lease: leases.Lease, budget: Budget, *, with_images: bool) -> Context:
    """For a retry, which must not run its tools again."""
    session = _session_of(lease)
    return _loaded(lease, session, budget, with_images, history.answer_so_far(session, lease.turn))


def _session_of(lease: leases.Lease) -> Session:
    return Session.objects.select_related("project", "lane").get(pk=lease.turn.session_id)


def _loaded(lease: leases.Lease, session: Session, budget: Budget, with_images: bool, begun: list[Message]) -> Context:
    turn, limit = lease.turn, budget.tool_result
    surface, past = surface_of(session), history.turns_in_sight(session)
    shown = showing.show([*past, turn], budget, with_images=with_images)
    exchanges = {
        each.position: history.exchange(
            history.message_of(session, each, shown[each.pk]), from_json(each.answer), limit
        )
        for each in past
    }
    asked = history.message_of(session, turn, shown[turn.pk])
    if begun:
        exchanges[turn.position], asked = history.exchange(asked, begun, limit), UserMessage(text=CARRY_ON)
    briefing = surface.brief(session, budget)
    common = [*outward.tools_for(session), *QUESTION_TOOLS, tools.read_tool_output]
    common += [] if surface.keeps_own_memory else [own_past.search_chat]
    taken = {tool.spec.name for tool in briefing.tools} | briefing.withheld_tools
    out_of_sight = summaries.for_prompt(session, budget) + showing.list_out_of_sight(session, [*past, turn], budget)
    briefing = replace(
        briefing,
        system_prompt=briefing.system_prompt + out_of_sight,
        tools=[*briefing.tools, *(tool for tool in common if tool.spec.name not in taken)],
    )
    return Context(
        briefing=briefing,
        exchanges=exchanges,
        prompt=asked.text,
        images=asked.images,
        omissions=shown[turn.pk].omissions,
        reported_tokens=session.context_tokens,
        runtime_compacts=PROFILES[session.bound_selection.provider].compacts,
    )


def _recalled(lease: leases.Lease, session: Session, budget: Budget) -> str:
    """What bears on the message, to be put before it. The turn goes on if this fails."""
    turn = lease.turn
    try:
        found = surface_of(session).recall(session, turn, budget)
    except Exception:
        logger.exception("Nothing could be recalled for turn %s", turn.id)
        return ""
    if found:
        with leases.holding(lease) as locked:
            turn.recalled = found.text
            turn.save(update_fields=("recalled",))
            eventlog.append(locked, turn, [MemoryRecalled(items=found.items)])
    return found.text if found else ""


def compact(lease: leases.Lease, reason: CompactionReason, *, keep_from: int | None = None, tokens: int = 0) -> None:
    """Take the turns before `keep_from`, or all earlier ones, out of the model's sight. They stay in the transcript."""
    with leases.holding(lease) as session:
        surface_of(session).flush(session, reason)
        trigger = "manual" if reason == "manual" else "auto"
        event = ContextCompact(trigger=trigger, reason=reason, pre_tokens=tokens or session.context_tokens)
        session.context_from, session.context_tokens, session.resume_token = keep_from or lease.turn.position, 0, ""
        session.save(update_fields=("context_from", "context_tokens", "resume_token"))
        eventlog.append(session, lease.turn, [event])
        if not surface_of(session).keeps_own_memory:
            summaries.request_summary(session)


def note_blindness(lease: leases.Lease, model: str) -> None:
    """Until the next image is sent, which clears it."""
    with leases.holding(lease) as session:
        session.blind_model = model
        session.save(update_fields=("blind_model",))
        if model:
            message = f"{model} can't see images, so it was told only their names. Another model may."
            eventlog.append(session, lease.turn, [SystemNotice(notice_kind="images_unseen", message=message)])


def note_lack_of_tools(lease: leases.Lease, model: str) -> None:
    """Say once in a chat that this model can only talk."""
    message = f"{model} can't call tools, so it can only talk: it reads no files and saves nothing. Another model may."
    with leases.holding(lease) as session:
        if not session.events.filter(type="system_notice", body__message=message).exists():
            eventlog.append(session, lease.turn, [SystemNotice(notice_kind="no_tools", message=message)])


def switch_model(lease: leases.Lease, new: Selection, notice: SystemNotice | None = None) -> bool:
    """Bind the session to a selection. Tells whether the runtime's own session is still of use."""
    with leases.holding(lease) as session:
        old = session.bound_selection
        if (old.provider, old.model) != (new.provider, new.model) and history.past_turns(session, since=0).exists():
            surface_of(session).flush(session, "model switch")
            message = f"Switched from {old.model} ({old.provider}) to {new.model} ({new.provider})."
            notice = notice or SystemNotice(notice_kind="model_switch", message=message)
        if notice:
            eventlog.append(session, lease.turn, [notice])
        if old.provider != new.provider:
            session.context_tokens, session.resume_token = 0, ""
        session.bound_model = new.dump()
        session.save(update_fields=("bound_model", "context_tokens", "resume_token"))
        return old.provider == new.provider
