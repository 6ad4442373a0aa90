from itertools import islice
from typing import Literal

from pydantic import AwareDatetime, Field

from adeproj.accounts.roles import Role
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.models import Turn
from adeproj.chat.sessions.callers import Caller, chat_command
from adeproj.chat.sessions.services import session_in
from adeproj.chat.turns import history, messages
from adeproj.core.text import clip, shorten
from adeproj.core.wire import Timestamp, Wire
from adeproj.projects.access import Member, project_command
from adeproj.providers.transcript import AssistantMessage, Message

LONGEST_TEXT, LONGEST_CALL = 4000, 300
SUBAGENT_TOOLS = ("Agent", "Task")  # Claude Code's. The other runtimes' subagents are off.


class GetTranscript(OfSession):
    limit: int = Field(20, ge=1, le=500)


class Read(OfSession):
    limit: int = Field(100, ge=1, le=10_000)
    since: AwareDatetime | None = None


class Conversation(Wire):
    entries: list[messages.Said]
    has_earlier: bool


class Entry(Wire):
    role: Literal["user", "assistant", "tool"]
    text: str


class Transcript(Wire):
    entries: list[Entry]
    has_earlier: bool


class Subagent(Wire):
    item_id: str
    kind: str
    description: str
    status: str
    started_at: Timestamp


class Subagents(Wire):
    subagents: list[Subagent]


@chat_command("read", Role.VIEWER, people_only=True)
def read(caller: Caller, args: Read) -> Conversation:
    """A chat's latest messages and answers, whole."""
    latest = list(islice(messages.newest_first(caller.chat(args.session_id), args.since), args.limit + 1))
    return Conversation(entries=latest[: args.limit][::-1], has_earlier=len(latest) > args.limit)


@project_command("chat.getTranscript", Role.VIEWER)
def get_transcript(member: Member, args: GetTranscript) -> Transcript:
    """A chat's latest messages and tool calls, shortened."""
    session, entries = session_in(member.project, args.session_id), list[Entry]()
    turns = session.turns.filter(kind=Turn.Kind.MESSAGE, status__in=(*Turn.RAN, Turn.Status.RUNNING))
    for turn in turns.reverse()[: args.limit + 1]:
        answer = history.answer_now(session, turn)
        asked = Entry(role="user", text=clip(turn.text, LONGEST_TEXT))
        entries[:0] = [asked, *(entry for message in answer for entry in _entries_of(message))]
    return Transcript(entries=entries[-args.limit :], has_earlier=len(entries) > args.limit)


@project_command("chat.listSubagents", Role.VIEWER)
def list_subagents(member: Member, args: OfSession) -> Subagents:
    """The subagents that a chat has started."""
    events = session_in(member.project, args.session_id).events.filter(body__tool__in=SUBAGENT_TOOLS)
    endings = dict(events.filter(type="tool_result").values_list("item_id", "body__status"))
    return Subagents(
        subagents=[
            Subagent(
                item_id=call.item_id,
                kind=str(call.body["args"].get("subagent_type", "")),
                description=str(call.body["args"].get("description", "")),
                status=endings.get(call.item_id) or ("interrupted" if call.turn.ended_at else "running"),
                started_at=call.created_at,
            )
            for call in events.filter(type="tool_call").select_related("turn")
        ]
    )


def _entries_of(message: Message) -> list[Entry]:
    if not isinstance(message, AssistantMessage):
        return [Entry(role="user", text=clip(message.text, LONGEST_TEXT))]
    said = [Entry(role="assistant", text=clip(message.text, LONGEST_TEXT))] if message.text.strip() else []
    calls = (
        f"{use.tool} {shorten(str(use.args), LONGEST_CALL)} → {shorten(use.result, LONGEST_CALL)}"
        for use in message.tool_uses
    )
    return [*said, *(Entry(role="tool", text=call) for call in calls)]
