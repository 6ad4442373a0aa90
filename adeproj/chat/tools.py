"""Tools that the server runs for a model. Each is a small typed function; validation and errors are handled here."""

import inspect
import json
import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, get_type_hints

from django.db import transaction
from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Attachment, Event, ToolOutput, Turn
from adeproj.chat.transcript.events import QuestionRequest
from adeproj.core.errors import NotFound, Refusal
from adeproj.core.text import head, size, storable
from adeproj.core.wire import Args, Json
from adeproj.projects.access import Member, admit
from adeproj.providers.events import new_item_id
from adeproj.providers.protocol import ToolOutcome, ToolSpec

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ToolContext:
    turn: Turn
    budget: Budget

    def member(self, least_role: Role = Role.MEMBER) -> Member:
        """A tool has the rights of the turn's author, as they are now."""
        assert self.turn.author is not None
        return replace(admit(self.turn.author, self.turn.session.project_id, least_role), turn_id=self.turn.id)


@dataclass(frozen=True)
class AfterCommit:
    """Slow work that gives a tool's result. It runs in no transaction, on a thread of its own."""

    work: Callable[[], Json]


ToolFunction = Callable[[ToolContext, Any], Json | QuestionRequest | AfterCommit]
"""It gives its result, or a question whose answer will be the result."""


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    args: type[Args]
    function: ToolFunction
    acts: bool
    """It changes something beyond the server, so a chat's own rules apply to it."""


def tool(name: str, *, acts: bool = False) -> Callable[[ToolFunction], Tool]:
    """The function's docstring is what the model is told."""

    def build(function: ToolFunction) -> Tool:
        args: type[Args] = get_type_hints(function)["args"]
        return Tool(ToolSpec.of(name, inspect.getdoc(function) or "", args), args, function, acts)

    return build


def run_tool(
    tools: Iterable[Tool], context: ToolContext, name: str, args: Json
) -> ToolOutcome | QuestionRequest | AfterCommit:
    by_name = {candidate.spec.name: candidate for candidate in tools}
    try:
        if name not in by_name:
            raise NotFound(f"There is no tool {name!r}. There are: {', '.join(by_name)}.")
        with transaction.atomic():
            returned = by_name[name].function(context, by_name[name].args.parse(storable(args)))
    except Exception as error:
        return _failure(context, error)
    return _outcome(context, {"success": True, **returned}) if isinstance(returned, dict) else returned


def run_after_commit(context: ToolContext, later: AfterCommit) -> ToolOutcome:
    try:
        return _outcome(context, {"success": True, **later.work()})
    except Exception as error:
        return _failure(context, error)


def _failure(context: ToolContext, error: Exception) -> ToolOutcome:
    if isinstance(error, Refusal):
        return _outcome(context, {"success": False, "error": str(error)})
    logger.error("A tool failed in turn %s", context.turn.id, exc_info=error)
    return _outcome(context, {"success": False, "error": "The tool failed on the server."})


def _outcome(context: ToolContext, result: Json) -> ToolOutcome:
    text = json.dumps(result, ensure_ascii=False)
    return ToolOutcome(stash_if_long(context.turn, text, context.budget.tool_result), bool(result["success"]))


def stash_if_long(turn: Turn, text: str, limit: int) -> str:
    if size(text) <= limit:
        return text
    return clipped(text, limit, ToolOutput.objects.create(id=new_item_id(), turn=turn, text=storable(text)).id)


def clipped(text: str, limit: int, output_id: str) -> str:
    """The start of a result and a pointer to the rest, together within the limit."""
    if size(text) <= limit:
        return text
    start = head(text, limit - 160)
    pointer = json.dumps({"id": output_id, "offset": len(start)})
    return f"{start}\n[Clipped, of {len(text)} characters. For the rest, call readToolOutput with {pointer}]"


class ReadToolOutput(Args):
    id: str
    offset: int = Field(0, ge=0)


@tool("readToolOutput")
def read_tool_output(context: ToolContext, args: ReadToolOutput) -> Json:
    """Read on in a tool result or an attached file that was clipped."""
    session_id = context.turn.session_id
    if output := ToolOutput.objects.filter(id=args.id, turn__session_id=session_id).first():
        whole = output.text
    elif event := Event.objects.filter(session_id=session_id, item_id=args.id, type="tool_result").first():
        whole = event.body["result"]
    elif re.fullmatch("[0-9a-f]{32}", args.id) and (
        file := Attachment.objects.filter(session=session_id, pk=args.id).only("text").first()
    ):
        whole = file.text
    else:
        raise NotFound("This chat has no tool result with that id.")
    text = head(whole[args.offset :], context.budget.tool_result // 2 - 64)  # JSON's escapes can double it
    end = args.offset + len(text)
    return {"text": text, "nextOffset": end if end < len(whole) else None}
