"""A chat's own rules for tool calls: a preset or a policy. The walls apply whatever these say."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from adeproj.core.wire import Args
from adeproj.providers.protocol import Effect
from adeproj.walls.judge.calls import Verdict

PermissionMode = Annotated[
    Literal["default", "plan", "edit", "full-auto"],
    BeforeValidator(lambda mode: "full-auto" if mode == "always-allow" else mode),
]
PLAN_MODE = "This chat is in plan mode. Only read, then offer your plan with proposePlan."

# What is written here is later run as a command, by git, an agent program, a shell or an editor.
TOOL_SETTINGS = frozenset(
    (
        *(".git", ".githooks", ".husky", ".envrc", ".vscode", ".mcp.json", "opencode.json", "opencode.jsonc"),
        *(".agents", ".claude", ".codex", ".cursor", ".factory", ".opencode", ".pi"),
    )
)

_Pattern = Annotated[str, StringConstraints(pattern=r"^([\w.:-]+\*?|\*)$")]


def _absolute(path: Path) -> Path:
    if not path.is_absolute():
        raise ValueError("must be an absolute path")
    return path


class Policy(Args):
    """Names ignore case, a final `*` matches any ending, and an MCP tool is `mcp:SERVER:TOOL`."""

    allowed_tools: list[_Pattern] = Field(default_factory=list)
    denied_tools: list[_Pattern] = Field(default_factory=list)
    auto_approve_mcp_servers: list[_Pattern] = Field(default_factory=list)
    sandbox_root: Annotated[Path, AfterValidator(_absolute)] | None = None
    """Calls whose paths all lie under it are allowed."""
    fallback: Literal["ask", "deny"]

    def decide(self, tool: str, effect: Effect) -> Verdict:
        if _matches(tool, self.denied_tools):
            return Verdict("deny", f"This chat's policy denies {tool}.")
        allowed = [*self.allowed_tools, *(f"mcp:{server}:*" for server in self.auto_approve_mcp_servers)]
        if effect.kind == "server" or _matches(tool, allowed):
            return Verdict("allow")
        if self.sandbox_root and effect.paths:
            if stays_within(self.sandbox_root, effect):
                return Verdict("allow")
        elif effect.kind == "read" and self.fallback == "ask":
            return Verdict("allow")
        return (
            Verdict("ask") if self.fallback == "ask" else Verdict("deny", f"This chat's policy does not allow {tool}.")
        )


def decide_by_mode(mode: str, effect: Effect, workspace: Path) -> Verdict:
    if mode == "full-auto" or effect.kind in ("server", "read"):
        return Verdict("allow")
    if mode == "plan" and effect.kind != "command":  # some runtimes read and search only through their shell
        return Verdict("deny", PLAN_MODE)
    edits_freely = mode == "edit" and effect.kind == "write" and effect.paths and stays_within(workspace, effect)
    return Verdict("allow" if edits_freely else "ask")


def stays_within(root: Path, effect: Effect) -> bool:
    """Tell whether a call's paths all lie under a folder, and it writes none of the settings that tools run."""
    if not all(path.resolve().is_relative_to(root.resolve()) for path in effect.paths):
        return False
    return effect.kind != "write" or not any(_is_tool_setting(root, path) for path in effect.paths)


def _is_tool_setting(root: Path, path: Path) -> bool:
    """By the name that it was given or by where it lands, since either may be a link."""
    named = path.relative_to(root).parts if path.is_relative_to(root) else ()
    return any(part.casefold() in TOOL_SETTINGS for part in (*named, *path.resolve().relative_to(root.resolve()).parts))


def _matches(tool: str, patterns: list[str]) -> bool:
    name = _canonical(tool)
    return any(
        name.startswith(_canonical(pattern[:-1])) if pattern.endswith("*") else name == _canonical(pattern)
        for pattern in patterns
    )


def _canonical(name: str) -> str:
    """Runtimes spell an MCP tool `mcp__SERVER__TOOL`, and turn various characters of each part into underscores."""
    parts = name.split("__" if name.lower().startswith("mcp__") else ":", 2)
    return ":".join(re.sub(r"[^A-Za-z0-9]", "_", part) for part in parts).lower()
