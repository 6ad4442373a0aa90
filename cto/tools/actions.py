"""Commands as tools. They run with the rights that the turn's author has at that moment."""

from dataclasses import replace
from functools import cache

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.chat.tools import AfterCommit, Tool, ToolContext, tool
from adeproj.commands import catalog
from adeproj.commands.dispatch import transaction_for
from adeproj.commands.registry import COMMANDS, Command
from adeproj.core.errors import Forbidden, NotFound
from adeproj.core.text import size
from adeproj.core.wire import Args, Json
from adeproj.providers.protocol import ToolSpec

TOO_MANY = "Give a prefix, such as `git.`, to see what they do."
AS_IN_SPAWN_CHAT = {
    "description": "As in spawnChat",
    "items": {"additionalProperties": True, "type": "object"},
    "type": "array",
}


class ListActions(Args):
    prefix: str = ""
    """A whole name gives its schema"""


class RunAction(Args):
    action: str
    args: Json = Field(default_factory=dict)


@tool("listActions")
def list_actions(context: ToolContext, args: ListActions) -> Json:
    """What runAction can do: lanes, git, chats, pull requests, tests, memory and more."""
    if not (commands := catalog.for_agents(args.prefix)):
        raise NotFound(f"No action begins with {args.prefix!r}.")
    if (first := commands[0]).name == args.prefix:
        spec = ToolSpec.of(first.name, first.description, first.args)
        return {"action": spec.name, "description": spec.description, "args": spec.parameters}
    if size(text := catalog.as_text(commands)) > 0.9 * context.budget.tool_result:
        return {"note": TOO_MANY, "actions": " ".join(command.name for command in commands)}
    return {"actions": text}


@tool("runAction")
def run_action(context: ToolContext, args: RunAction) -> AfterCommit:
    """Run one of listActions' actions."""
    if not (command := COMMANDS.get(args.action)):
        raise NotFound(f"There is no action {args.action!r}. listActions gives those that there are.")
    return _run(context, command, command.args.parse(args.args) if command.for_agents else Args())


@cache
def tool_for(name: str, action: str) -> Tool:
    command = COMMANDS[action]
    spec = ToolSpec.of(name, command.description, command.args)
    if name != "spawnChat":
        spec = replace(spec, parameters=_abridged(spec.parameters))
    return Tool(spec, command.args, lambda context, args: _run(context, command, args), acts=False)


def _abridged(schema: Json) -> Json:
    """Return a schema without what spawnChat's says already, or what no agent can use. Every request carries it."""
    parts = schema.get("$defs", {})
    for holder in (schema, *parts.values()):
        properties = holder.get("properties", {})
        properties.pop("attachments", None)
        if "checks" in properties:
            properties["checks"] = AS_IN_SPAWN_CHAT
    kept = {name: part for name, part in parts.items() if name not in ("Attached", "Check", "Step")}
    return {key: value for key, value in (schema | {"$defs": kept}).items() if key != "$defs" or kept}


def _run(context: ToolContext, command: Command, args: Args) -> AfterCommit:
    if not command.for_agents:
        raise Forbidden(f"Only a person may use {command.name}.")

    def work() -> Json:
        member = context.member(Role(command.least_role))
        with transaction_for(command):
            return command.handler(member, args).model_dump(mode="json", exclude_none=True)

    return AfterCommit(work)
