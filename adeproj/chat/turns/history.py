"""From stored events to the neutral transcript that a model is given."""

from collections.abc import Iterable, Mapping

from django.db.models import QuerySet

from adeproj.accounts.models import User
from adeproj.chat.attachments.showing import Shown
from adeproj.chat.models import Session, Turn
from adeproj.chat.surfaces import surface_of
from adeproj.chat.tools import clipped
from adeproj.chat.turns.queue import SCHEDULED
from adeproj.core.wire import Json
from adeproj.providers.transcript import AssistantMessage, Message, ToolUse, UserMessage, from_json

_UNANSWERED: Json = {
    "result": "Interrupted before it returned. It may or may not have taken effect.",
    "status": "interrupted",
}
# These go on the person's side, because small models copy whatever stands on theirs.
_UNFINISHED: dict[str, str] = {
    Turn.Status.INTERRUPTED: "\n[The answer to this message was interrupted.]",
    Turn.Status.FAILED: "\n[The answer to this message failed.]",
}
_SCHEDULED = "\n[This message was scheduled earlier, and is due now. Its author may be away.]"


def fold(events: Iterable[Json], steers: Mapping[str, str]) -> list[Message]:
    """Return a turn's events as messages, with its steers where the model read them.

    A call with no result is interrupted, and text that a retry replaced is left out.
    """
    events = list(events)
    discarded = discarded_in(events)
    messages: list[Message] = []
    uses: dict[str, ToolUse] = {}
    current: AssistantMessage | None = None
    for event in events:
        if event["type"] == "text" and event["itemId"] in discarded:
            continue
        if event["type"] in ("text", "tool_call"):
            if current is None:
                messages.append(current := AssistantMessage())
            if event["type"] == "text":
                current.text += event["text"]
            else:
                use = ToolUse(id=event["itemId"], tool=event["tool"], args=event["args"], **_UNANSWERED)
                current.tool_uses.append(uses.setdefault(use.id, use))
        elif event["type"] == "tool_result":
            uses[event["itemId"]].result, uses[event["itemId"]].status = event["result"], event["status"]
            current = None
        elif event.get("deliveryState") == "inline":
            messages.append(UserMessage(text=steers[event["steerId"]]))
            current = None
    return [message for message in messages if message.text.strip() or tool_uses([message])]


def discarded_in(events: Iterable[Json]) -> set[str]:
    """Return the ids of the text that broke off, and that a retry replaced."""
    return {item_id for event in events for item_id in event.get("discardedItems", ())}


def tool_uses(messages: Iterable[Message]) -> list[ToolUse]:
    return [use for message in messages if isinstance(message, AssistantMessage) for use in message.tool_uses]


def answer_so_far(session: Session, turn: Turn) -> list[Message]:
    steers = {str(steer.id): surface_of(session).prompt_for(session, steer) for steer in turn.with_steers()[1:]}
    return fold(turn.events.values_list("body", flat=True), steers)


def answer_now(session: Session, turn: Turn) -> list[Message]:
    return from_json(turn.answer) if turn.ended_at else answer_so_far(session, turn)


def answer_of(turn: Turn) -> list[AssistantMessage]:
    """What the model said, without the steers."""
    return [message for message in from_json(turn.answer) if isinstance(message, AssistantMessage)]


def past_turns(session: Session, *, since: int) -> QuerySet[Turn]:
    """Return the turns that a model may be told of. A refused one would get every later request refused too."""
    turns = session.turns.filter(kind=Turn.Kind.MESSAGE, status__in=Turn.RAN, position__gte=since, refused=False)
    return turns.select_related("author")


def turns_in_sight(session: Session) -> list[Turn]:
    """With no more than a model is shown of them, since there may be hundreds."""
    shown = ("session", "position", "status", "author", "origin", "text", "attachments", "recalled", "answer")
    turns = list(past_turns(session, since=session.context_from).select_related(None).only(*shown, "created_at"))
    authors = User.objects.in_bulk({turn.author_id for turn in turns} - {None})
    for turn in turns:
        turn.author = authors.get(turn.author_id)
    return turns


def message_of(session: Session, turn: Turn, attached: Shown) -> UserMessage:
    """What was recalled for it stays in the history, since a history that changes misses the vendor's cache."""
    text = turn.recalled + surface_of(session).prompt_for(session, turn) + attached.text
    notes = (_SCHEDULED if turn.origin == SCHEDULED else "") + _UNFINISHED.get(turn.status, "")
    return UserMessage(text=text + notes, images=attached.images)


def exchange(asked: UserMessage, answer: list[Message], result_limit: int) -> list[Message]:
    """One turn as messages. Its tool results may be clipped again, since the window may have shrunk."""
    for use in tool_uses(answer):
        use.result = clipped(use.result, result_limit, use.id)
    if not answer or isinstance(answer[-1], UserMessage) or answer[-1].tool_uses:
        answer = [*answer, AssistantMessage(text="…")]  # some chat templates insist that the two sides alternate
    return [asked, *answer]
