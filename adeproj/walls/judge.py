"""The judge, which sees every tool call that a runtime asks about, before it runs.

It knows the paths that file tools name. It does not read shell commands, so it is best-effort.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from adeproj.core.wire import Json
from adeproj.providers.protocol import Effect


@dataclass(frozen=True, kw_only=True)
class Attempt:
    tool: str
    args: Json
    effect: Effect
    workspace: Path
    read_only: tuple[Path, ...]
    hidden: tuple[Path, ...]


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["allow", "ask", "deny"]
    reason: str = ""


def judge(attempt: Attempt) -> Verdict:
    targets = [path.resolve() for path in attempt.effect.paths]
    if folder := _holding_any(attempt.hidden, targets):
        return Verdict("deny", f"{folder} is closed to agents.")
    outside = [target for target in targets if not target.is_relative_to(attempt.workspace.resolve())]
    if attempt.effect.kind != "write":
        # A search goes down into every folder below its path.
        if above := _holding_any(tuple(outside), [folder.resolve() for folder in attempt.hidden]):
            return Verdict("deny", f"{above} holds a folder that is closed to agents. Name a narrower path.")
        return Verdict("allow")
    if folder := _holding_any(attempt.read_only, targets):
        return Verdict("deny", f"{folder} is read-only to agents.")
    if outside:
        return Verdict("ask", f"Write to {', '.join(map(str, outside))}, outside the project")
    return Verdict("allow")


def _holding_any(folders: tuple[Path, ...], targets: list[Path]) -> Path | None:
    return next((folder for folder in folders for target in targets if target.is_relative_to(folder.resolve())), None)
