"""The judge, which sees every tool call that a runtime asks about, before it runs."""

import os
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from adeproj.core.wire import Json
from adeproj.providers.protocol import Effect
from adeproj.walls.git import remotes
from adeproj.walls.judge.tool_names import read_tool
from adeproj.walls.policy import FROZEN
from adeproj.walls.shell.reader import read_command
from adeproj.walls.shell.reading import OUTWARD, Finding, Push, Scene

SCRATCH = Path("/tmp")
PUSH_ALONE = (
    "Nothing was run. The server does the pushing, so run `git push` as a command of its own, "
    "after the rest, or call gitPush."
)


@dataclass(frozen=True, kw_only=True)
class Attempt:
    tool: str
    args: Json
    effect: Effect
    workspace: Path
    writable: bool
    read_only: tuple[Path, ...]
    hidden: tuple[Path, ...]
    sandboxed: bool
    frozen: bool
    own_remotes: tuple[str, ...]
    in_project: bool = True
    readable: tuple[Path, ...] = ()
    """Folders within the hidden ones that may be read."""


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["allow", "ask", "hold", "deny"]
    """A person can lift `ask` for a whole session. `hold` needs a yes each time, whatever the chat's settings."""
    reason: str = ""
    rule: str = "ordinary"
    push: Push | None = None
    """The command does not run, and the server takes this to the governor in its place."""


def judge(attempt: Attempt) -> Verdict:
    verdict = _judge_paths(attempt)
    if verdict.outcome != "allow":
        return verdict
    if attempt.effect.kind == "command":
        return _judge_command(attempt)
    return _judge_other_tool(attempt) if attempt.effect.kind == "other" else verdict


def _judge_paths(attempt: Attempt) -> Verdict:
    targets = [path.resolve() for path in attempt.effect.paths]
    if attempt.effect.kind == "read":
        targets = [target for target in targets if not any(map(target.is_relative_to, attempt.readable))]
    outside = [target for target in targets if not target.is_relative_to(attempt.workspace.resolve())]
    is_an_enclave = _holding_any(attempt.hidden, [attempt.workspace.resolve()])  # as a personal chat's workspace is
    if folder := _holding_any(attempt.hidden, outside if is_an_enclave else targets):
        return Verdict("deny", f"{folder} is closed to agents.", "closed-folder")
    if attempt.effect.kind != "write":
        # A search goes down into every folder below its path.
        if above := _holding_any(tuple(outside), [folder.resolve() for folder in attempt.hidden]):
            reason = f"{above} holds a folder that is closed to agents. Name a narrower path."
            return Verdict("deny", reason, "closed-folder")
        return Verdict("allow")
    if folder := _holding_any(attempt.read_only if attempt.writable else (attempt.workspace,), targets):
        return Verdict("deny", f"{folder} is read-only to agents.", "read-only")
    if not (named := ", ".join(str(path) for path in outside if not _is_scratch(attempt, path))):
        return Verdict("allow")
    if attempt.sandboxed:  # a yes would not make it work
        return Verdict("deny", f"{named} is outside the workspace, where the sandbox allows no write.", "write-outside")
    return Verdict("hold", f"It writes to {named}, outside the workspace.", "write-outside")


def _judge_command(attempt: Attempt) -> Verdict:
    def is_own(remote: str) -> bool:
        if not attempt.in_project:
            return False
        url = remotes.configured(attempt.workspace).get(remote, remote)
        return remotes.is_own(url, attempt.own_remotes, attempt.workspace)

    scene = Scene(
        workspace=attempt.workspace,
        home=Path.home(),
        is_scratch=lambda path: _is_scratch(attempt, path),
        is_own_repository=is_own,
        has_foreign_remote=lambda: not (attempt.in_project and all(map(is_own, remotes.configured(attempt.workspace)))),
    )
    reading = read_command(attempt.effect.command, scene)
    if not (attempt.writable or attempt.sandboxed):
        reading.findings += _changes_to_workspace(attempt, scene)
    if attempt.sandboxed and not attempt.writable and any(each.rule == "discard-work" for each in reading.findings):
        return Verdict("deny", f"{attempt.workspace} is read-only to this chat.", "read-only")
    if not reading.pushes:
        return _held(attempt, reading.findings) if reading.findings else Verdict("allow")
    if not attempt.in_project:
        return Verdict("deny", "Only a project's chats can push. Ask the person to do it.", "server-pushes")
    if reading.findings or reading.does_more or len(reading.pushes) > 1:
        return Verdict("deny", PUSH_ALONE, "server-pushes")
    return Verdict("allow", rule="server-pushes", push=reading.pushes[0])


def _changes_to_workspace(attempt: Attempt, scene: Scene) -> list[Finding]:
    """With no sandbox to keep it read-only, it is read as a folder outside the lane."""
    command = f"cd {shlex.quote(str(attempt.workspace))}\n{attempt.effect.command}"
    findings = read_command(command, replace(scene, workspace=Path(os.devnull))).findings
    return [finding for finding in findings if finding.rule in ("write-outside", "delete-outside")]


def _judge_other_tool(attempt: Attempt) -> Verdict:
    reading = read_tool(attempt.tool, attempt.args)
    if isinstance(reading, Finding):
        return _held(attempt, [reading])
    if reading == "unknown" and "_" in attempt.tool:  # so runtimes join an MCP server's name to its tool's
        return Verdict("deny", FROZEN, "freeze") if attempt.frozen else Verdict("ask", rule="unknown-tool")
    return Verdict("allow")


def _held(attempt: Attempt, findings: list[Finding]) -> Verdict:
    first = min(findings, key=lambda finding: finding.rule not in OUTWARD)
    if attempt.frozen and first.rule in OUTWARD:
        return Verdict("deny", FROZEN, "freeze")
    return Verdict("hold", " ".join(dict.fromkeys(finding.reason for finding in findings)), first.rule)


def _is_scratch(attempt: Attempt, path: Path) -> bool:
    """A sandbox has a /tmp of its own. A path that the server can see there was meant for the real one."""
    return attempt.sandboxed and path.is_relative_to(SCRATCH) and not os.path.lexists(path)


def _holding_any(folders: tuple[Path, ...], targets: list[Path]) -> Path | None:
    return next((folder for folder in folders for target in targets if target.is_relative_to(folder.resolve())), None)
