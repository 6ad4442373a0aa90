"""What clients and scripts rely on. `.venv/bin/python -m tests.operations.contract` refreshes its snapshot.

It refuses to record a breaking change, unless it is given `--break`.
"""

import json
import os
import re
import sys
from pathlib import Path

import click
import django
from pydantic import TypeAdapter

from adeproj.chat.transcript.events import ChatEvent
from adeproj.cli import main
from adeproj.providers.catalog.vendors import SETTINGS
from tests.operations.compatibility import breaks

ROOT = Path(__file__).parents[2]
SNAPSHOT = Path(__file__).with_name("contract.json")
PACKAGES = ("adeproj", "cto", "linear", "personalchats", "sync")
PROSE = ("title", "description", "default", "discriminator")


def current():
    from adeproj.commands.registry import COMMANDS  # noqa: PLC0415  # these need Django to be set up
    from sync.protocol.frame_schema import schema  # noqa: PLC0415

    shapes = {name: bare(shape) for name, shape in schema()["$defs"].items()}
    results = shapes.pop("ResultsByAction")["properties"]
    sent, received = frames(shapes.pop("FromClient")), frames(shapes.pop("FromServer"))
    calls = [each["properties"] for each in sent["command"].pop("anyOf")]
    args = {each["action"]["const"]: each["args"] for each in calls}
    events = TypeAdapter(ChatEvent).json_schema(mode="serialization", ref_template="event.{model}")
    shapes |= {f"event.{name}": bare(shape) for name, shape in events.pop("$defs").items()}
    contract = {
        "commands": {
            name: {"role": str(each.least_role), "scope": each.scope, "args": args[name], "result": results[name]}
            for name, each in COMMANDS.items()
        },
        "framesFromClient": sent,
        "framesFromServer": received | {"(a chat's event)": bare(events)},
        "cli": dict(command_lines(main, "ade")),
        "environment": dict.fromkeys(variables(), True),
        "shapes": shapes,
    }
    return shortened(json.loads(json.dumps(contract)))


def bare(shape):
    """Without its prose."""
    if isinstance(shape, list):
        return [bare(each) for each in shape]
    if not isinstance(shape, dict):
        return shape
    kept = {key: bare(value) for key, value in shape.items() if key not in PROSE}
    if "properties" in shape:
        kept["properties"] = {name: bare(value) for name, value in shape["properties"].items()}
    if "$ref" in shape:
        kept["$ref"] = shape["$ref"].rpartition("/")[2]
    return kept


def shortened(node):
    """A plain type or a reference is written as its name, and a union as a list."""
    if isinstance(node, list):
        return [shortened(each) for each in node]
    if not isinstance(node, dict):
        return node
    match list(node.items()):
        case [("type" | "$ref", str(name))]:
            return name
        case [("anyOf", list(members))]:
            return shortened(members)
    return {key: shortened(value) for key, value in node.items()}


def frames(union):
    payloads = {each["properties"]["type"]["const"]: each["properties"]["payload"] for each in union.pop("oneOf")}
    return payloads | {"(envelope)": union}


def command_lines(command, name):
    """Each as the schema of an object, whose keys are its flags and its arguments' places."""
    fields, required, places = {}, [], iter(range(1, 100))
    for param in command.params:
        spellings = [f"#{next(places)}"] if isinstance(param, click.Argument) else param.opts + param.secondary_opts
        fields |= dict.fromkeys(spellings, value_of(param))
        required += spellings if param.required else []
    yield name, {"type": "object", "properties": fields, "required": required}
    for word, inner in getattr(command, "commands", {}).items():
        yield from command_lines(inner, f"{name} {word}")


def value_of(param):
    kind = param.type.to_info_dict()
    types = {"Bool": "boolean", "Int": "integer", "IntRange": "integer", "Float": "number", "FloatRange": "number"}
    value = {"type": types.get(kind["param_type"], "string")}
    bounds = {"enum": kind.get("choices"), "minimum": kind.get("min"), "maximum": kind.get("max")}
    value |= {key: bound for key, bound in bounds.items() if bound is not None}
    return {"anyOf": [value, {"type": "array", "items": value}]} if param.multiple or param.nargs == -1 else value


def variables():
    """Those that the docs name and the source still reads."""
    docs = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    source = "".join(file.read_text() for package in PACKAGES for file in (ROOT / package).rglob("*.py"))
    name = r"[A-Z]+(?:_[A-Z]+)+"
    return {*SETTINGS, *set(re.findall(f"`({name})", docs)) & set(re.findall(f'"({name})"', source))}


def as_text(contract):
    """One line for each entry, so that a diff shows what changed."""

    def section(entries):
        compact = {name: json.dumps(entries[name], sort_keys=True, separators=(",", ":")) for name in sorted(entries)}
        return ",\n".join(f'"{name}":{entry}' for name, entry in compact.items())

    return "{" + ",\n".join(f'"{name}":{{\n{section(entries)}\n}}' for name, entries in contract.items()) + "}\n"


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.support.settings"
    django.setup()
    now = current()
    if SNAPSHOT.exists() and "--break" not in sys.argv and (found := breaks(json.loads(SNAPSHOT.read_text()), now)):
        sys.exit("\n".join(found))
    SNAPSHOT.write_text(as_text(now))
