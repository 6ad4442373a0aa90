"""The tools of `/mcp`. Each is a command. None decides a draft or answers a card, which only people do."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from mcp import types

from adeproj.accounts.models import User
from adeproj.commands.dispatch import dispatch, dispatch_unless_repeated
from adeproj.commands.registry import COMMANDS
from adeproj.core.errors import InvalidArgument, Refusal
from adeproj.core.wire import Json
from adeproj.projects.access import projects_of
from adeproj.providers.protocol import ToolSpec
from sync.mcp import results

PROJECT = {"type": "string", "description": "Its name, folder or id. It may be left out if you have only one."}


@dataclass(frozen=True)
class _Tool:
    action: str
    description: str
    fixed_args: Json = field(default_factory=dict)
    compact: Callable[[Json, str], Json] | None = None
    """Takes the command's result and the project's id, and returns what a model needs of it."""
    runs_once: bool = False
    """The same call soon after is taken for a retry. MCP has no id that a retry keeps."""


TOOLS = {
    "listProjects": _Tool("projects.list", "The projects that you may use."),
    "searchMemory": _Tool(
        "cto.searchMemory",
        "Search a project's facts and all that was said about it, best first.",
        compact=results.search,
    ),
    "readMemory": _Tool("cto.getMemory", "Read a project's current facts, its thread state and today's journal."),
    "saveMemory": _Tool(
        "cto.saveMemory", "Save one lasting fact, as a sentence that stands alone. Save no secret.", {"via": "agent"}
    ),
    "startWork": _Tool(
        "work.handOver",
        "Hand a task to a coding agent on the team's server. It works on a new branch of the server's checkout, and "
        "the server checks its commit. This returns at once, and the work takes minutes. Give the user the url. "
        "The same call within an hour gives the first reply, so change the title to start the task anew.",
        compact=results.work,
        runs_once=True,
    ),
    "getWork": _Tool(
        "work.get",
        "How one piece of work stands: its stage, its verdict, and whether it waits for a person. Don't poll.",
        compact=results.work,
    ),
    "listWork": _Tool("work.list", "A project's work, the latest first.", compact=results.roster),
    "sendEmail": _Tool("walls.draftEmail", "Draft a plain-text email. It is held until a person has approved it."),
    "postMessage": _Tool("walls.draftMessage", "Draft a message for the project's channel. It is held likewise."),
}


def described() -> list[types.Tool]:
    return [_described(name, tool) for name, tool in TOOLS.items()]


def call(user: User, name: str, args: Json) -> types.CallToolResult:
    """Run a tool with the user's rights."""
    try:
        if name not in TOOLS:
            raise InvalidArgument(f"There is no tool {name!r}. There are: {', '.join(TOOLS)}.")
        tool = TOOLS[name]
        wanted = args.pop("project", None)
        project_id = _project_id(user, wanted) if COMMANDS[tool.action].scope == "project" else ""
    except Refusal as refusal:
        return _answer(str(refusal), is_error=True)
    args |= tool.fixed_args
    if tool.runs_once:
        reply = dispatch_unless_repeated(user, tool.action, args, project_id or None).body
    else:
        reply = dispatch(user, tool.action, {"args": args, "projectId": project_id or None}).body
    if not reply["ok"]:
        return _answer(reply["error"]["message"], is_error=True)
    result = tool.compact(reply["result"], project_id) if tool.compact else reply["result"]
    return _answer(json.dumps(result, ensure_ascii=False), is_error=False)


def _answer(text: str, *, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)


def _described(name: str, tool: _Tool) -> types.Tool:
    command = COMMANDS[tool.action]
    schema = ToolSpec.of(name, tool.description, command.args).parameters
    properties = {key: each for key, each in schema["properties"].items() if key not in tool.fixed_args}
    properties |= {"project": PROJECT} if command.scope == "project" else {}
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema=schema | {"properties": properties},
        annotations=types.ToolAnnotations(read_only_hint=command.repeatable, open_world_hint=False),
    )


def _project_id(user: User, wanted: object) -> str:
    projects = list(projects_of(user))
    named = [each for each in projects if not wanted or wanted in (each.name, each.root, str(each.id))]
    if len(named) != 1:
        choices = "; ".join(f"{each.name} at {each.root}" for each in projects) or "none"
        raise InvalidArgument(f"project: name exactly one of yours. They are: {choices}.")
    return str(named[0].id)
