"""From stored events to the neutral transcript that a model is given."""

from collections.abc import Iterable

from django.db.models import QuerySet

from adeproj.chat.models import Session, Turn
from adeproj.chat.surfaces import surface_of
from adeproj.chat.tools import clipped
from adeproj.core.wire import Json
from adeproj.providers.transcript import AssistantMessage, Message, ToolUse, UserMessage

NO_RESULT = "Interrupted before it returned. It may or may not have taken effect."
# Some chat templates insist that the two sides alternate, so a turn always ends with the assistant's.
_UNFINISHED: dict[str, str] = {
    Turn.Status.INTERRUPTED: "[This turn was interrupted.]",
    Turn.Status.FAILED: "[This turn failed.]",
}


def fold(events: Iterable[Json]) -> list[AssistantMessage]:
    """A turn's events as messages. A call that has no result reads as interrupted."""
    messages: list[AssistantMessage] = []
    uses: dict[str, ToolUse] = {}
    answered = True
    for event in events:
        if event["type"] in ("text", "tool_call") and answered:
            messages.append(AssistantMessage())
            answered = False
        match event:
            case {"type": "text", "text": text}:
                messages[-1].text += text
            case {"type": "tool_call", "itemId": item_id, "tool": tool, "args": args}:
                uses[item_id] = ToolUse(id=item_id, tool=tool, args=args, result=NO_RESULT, status="interrupted")
                messages[-1].tool_uses.append(uses[item_id])
            case {"type": "tool_result", "itemId": item_id, "result": result, "status": status}:
                uses[item_id].result, uses[item_id].status = result, status
                answered = True
    return [message for message in messages if message.text.strip() or message.tool_uses]


def answer_so_far(turn: Turn) -> list[AssistantMessage]:
    return fold(turn.events.values_list("body", flat=True))


def answer_of(turn: Turn) -> list[AssistantMessage]:
    return [AssistantMessage.model_validate(message) for message in turn.answer]


def past_turns(session: Session, *, since: int) -> QuerySet[Turn]:
    turns = session.turns.filter(kind=Turn.Kind.MESSAGE, status__in=Turn.RAN, position__gte=since)
    return turns.select_related("author")


def exchange(session: Session, turn: Turn, answer: list[AssistantMessage], result_limit: int) -> list[Message]:
    """One turn as messages. Its tool results may be clipped again, since the window may have shrunk."""
    for message in answer:
        for use in message.tool_uses:
            use.result = clipped(use.result, result_limit, use.id)
    if not answer or answer[-1].tool_uses:
        answer = [*answer, AssistantMessage(text=_UNFINISHED.get(turn.status, "[No further answer.]"))]
    elif turn.status in _UNFINISHED:
        answer[-1].text += f"\n{_UNFINISHED[turn.status]}"
    return [UserMessage(text=surface_of(session).prompt_for(session, turn)), *answer]


def exchanges_in_context(session: Session, result_limit: int) -> dict[int, list[Message]]:
    """The turns that the model still sees, by position."""
    return {
        turn.position: exchange(session, turn, answer_of(turn), result_limit)
        for turn in past_turns(session, since=session.context_from)
    }
