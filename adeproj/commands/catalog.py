"""The commands that the CTO may run, for it and for `ade actions list`."""

from adeproj.commands.registry import COMMANDS, Command


def for_agents(prefix: str = "") -> list[Command]:
    return [each for name, each in sorted(COMMANDS.items()) if each.for_agents and name.startswith(prefix)]


def as_text(commands: list[Command]) -> str:
    return "\n".join(f"{each.name}({', '.join(_arguments(each))}): {_first_line(each)}" for each in commands)


def _arguments(command: Command) -> list[str]:
    fields = sorted(command.args.model_fields.values(), key=lambda field: not field.is_required())
    return [f"{field.alias}{'' if field.is_required() else '?'}" for field in fields]


def _first_line(command: Command) -> str:
    return command.description.partition("\n")[0]
