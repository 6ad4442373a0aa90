"""A script names tools in one way. Each runtime offers them in its own."""

import json
import re
from dataclasses import dataclass

LONG_NAME_KEPT = 30  # programs cut long names, each in its own way


def shell(command, **options):
    return "$shell", {"command": command, **options}


def write_file(path, content="written\n"):
    return "$write", {"path": str(path), "content": content}


@dataclass(frozen=True)
class NativeCall:
    name: str
    arguments: str
    namespace: str | None = None
    freeform: bool = False
    """Its arguments are plain text."""


def offered_in(body):
    """The tools' definitions by name, each with its namespace if it has one."""
    inline = [tool for item in body.get("input", []) for tool in item.get("tools", [])]
    tools = {}
    for entry in [*(body.get("tools") or []), *inline]:
        if entry.get("type") == "namespace":
            tools |= {tool["name"]: tool | {"namespace": entry["name"]} for tool in entry["tools"]}
        elif "name" in (tool := entry.get("function", entry)):
            tools[tool["name"]] = tool
    return tools


def tool_names(body):
    offered = offered_in(body)
    return [*offered, *_scriptable(offered)]


def native(body, name, args):
    offered, names = offered_in(body), tool_names(body)
    if name == "$shell":
        name = next(each for each in ("Bash", "bash", "exec_command") if each in names)
        args = (
            {"cmd": args["command"], "login": False, "workdir": args.get("workdir")} if name == "exec_command" else args
        )
    elif name == "$write":
        name, args = _write(offered, names, **args)
    if name not in names:
        pattern = re.escape(f"_{name[:LONG_NAME_KEPT]}") + ("" if len(name) > LONG_NAME_KEPT else "$")
        name = next((each for each in names if re.search(pattern, each)), name)
    if name in _scriptable(offered):
        return NativeCall("exec", f"text(await tools.{name}({json.dumps(args)}))", freeform=True)
    tool = offered.get(name, {})
    arguments = args if isinstance(args, str) else json.dumps(args)
    return NativeCall(name, arguments, tool.get("namespace"), freeform=tool.get("type") == "custom")


def _scriptable(offered):
    """Codex's newer models call their tools from JavaScript."""
    return re.findall(r"tools: \{ (\w+)", offered.get("exec", {}).get("description", ""))


def _write(offered, names, path, content):
    if "apply_patch" in names:
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"
    name = "Write" if "Write" in names else "write"
    schema = offered[name].get("input_schema") or offered[name]["parameters"]
    return name, {next(key for key in schema["properties"] if "path" in key.lower()): path, "content": content}
