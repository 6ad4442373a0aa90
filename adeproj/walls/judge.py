"""The judge, which sees every tool call of every runtime before it runs.

It knows the paths that file tools write. It does not read shell commands, so it is best-effort.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from adeproj.core.wire import Json


@dataclass(frozen=True, kw_only=True)
class Attempt:
    tool: str
    args: Json
    writes: Path | None
    workspace: Path
    read_only: tuple[Path, ...]


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["allow", "ask", "deny"]
    reason: str = ""


def judge(attempt: Attempt) -> Verdict:
    if attempt.writes is None:
        return Verdict("allow")
    target = attempt.writes.resolve()
    for folder in attempt.read_only:
        if target.is_relative_to(folder.resolve()):
            return Verdict("deny", f"{folder} is read-only to agents.")
    if not target.is_relative_to(attempt.workspace.resolve()):
        return Verdict("ask", f"Write to {target}, outside the project")
    return Verdict("allow")
