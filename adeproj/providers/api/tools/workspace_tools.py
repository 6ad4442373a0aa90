"""The tools that agent programs bring along, for models that come without one. Each call runs under the launcher."""

import asyncio
import sys
from abc import abstractmethod
from pathlib import Path

from pydantic import Field

from adeproj.core.wire import Args
from adeproj.providers.api.tools import file_operations
from adeproj.providers.api.tools.shell import Shell
from adeproj.providers.api.tools.shell_process import CHUNK, Output
from adeproj.providers.calls import paths_in
from adeproj.providers.protocol import Effect, ToolOutcome, ToolSpec
from adeproj.sandbox.launcher import Launcher

FILE_SECONDS = 60


class WorkspaceCall(Args):
    """A subclass's docstring is what the model is told."""

    @abstractmethod
    def effect(self, cwd: Path) -> Effect: ...

    @abstractmethod
    async def run(self, shell: Shell, cwd: Path) -> ToolOutcome: ...


class _FileCall(WorkspaceCall):
    path: str = Field(min_length=1, pattern=r"^[^\x00]+$")

    def effect(self, cwd: Path) -> Effect:
        return Effect("write", paths_in(cwd, self.path))

    async def run(self, shell: Shell, cwd: Path) -> ToolOutcome:
        request = self.model_copy(update={"path": str(self.effect(cwd).paths[0])}).model_dump_json()
        command = [sys.executable, "-I", "-S", file_operations.__file__, type(self).__name__.lower()]
        status, output = await _execute(shell.launcher, cwd, command, FILE_SECONDS, request.encode())
        return ToolOutcome(output, succeeded=status == 0)


class Read(_FileCall):
    """Read lines of a file, or list a folder."""

    offset: int = Field(1, ge=1)
    limit: int = Field(2000, ge=1)

    def effect(self, cwd: Path) -> Effect:
        return Effect("read", paths_in(cwd, self.path))


class Write(_FileCall):
    """Create a file, or replace all of one."""

    content: str


class Edit(_FileCall):
    """Replace exact text in a file. It must occur once, unless `every` is set."""

    old: str = Field(min_length=1)
    new: str
    every: bool = False


class Grep(WorkspaceCall):
    """Search the files under a path for an extended regular expression. What git ignores is skipped."""

    pattern: str = Field(pattern=r"^[^\x00]+$")
    path: str = Field(".", pattern=r"^[^\x00]+$")

    def effect(self, cwd: Path) -> Effect:
        return Effect("read", paths_in(cwd, self.path))

    async def run(self, shell: Shell, cwd: Path) -> ToolOutcome:
        target = self.effect(cwd).paths[0].resolve()
        start = _start_of_search(target, cwd)
        git = ["git", "-C", str(start), "--literal-pathspecs", "-c", "core.quotePath=false"]
        search = [*git, "-c", "core.fsmonitor=false", "grep", "--no-index"]
        options = ["--exclude-standard", "--no-color", "-nIE", "-e", self.pattern, "--", str(target.relative_to(start))]
        status, output = await _execute(shell.launcher, cwd, search + options, FILE_SECONDS)
        return ToolOutcome(output or "Nothing matches.", succeeded=status in (0, 1))


class Bash(WorkspaceCall):
    """Run a shell command in the working folder. What you start with `&` runs on, for later calls."""

    command: str = Field(pattern=r"^[^\x00]+$", max_length=30_000)
    seconds: int = Field(120, ge=1, le=3600)

    def effect(self, cwd: Path) -> Effect:
        return Effect("command", command=self.command)

    async def run(self, shell: Shell, cwd: Path) -> ToolOutcome:
        return await shell.run(self.command, cwd, self.seconds)


CALLS: dict[str, type[WorkspaceCall]] = {"read": Read, "write": Write, "edit": Edit, "grep": Grep, "bash": Bash}
_SPECS = [ToolSpec.of(name, call.__doc__ or "", call) for name, call in CALLS.items()]


def specs_for(*, writable: bool) -> list[ToolSpec]:
    return [spec for spec in _SPECS if writable or CALLS[spec.name] not in (Write, Edit)]


def _start_of_search(target: Path, cwd: Path) -> Path:
    """git searches only below the folder that it runs in."""
    if target.is_relative_to(cwd.resolve()):
        return cwd.resolve()
    return target if target.is_dir() else target.parent


async def _execute(
    launcher: Launcher, cwd: Path, command: list[str], seconds: float, stdin: bytes = b""
) -> tuple[int | None, str]:
    """The exit status, if it exited in time, and the output with its middle left out if it is too long."""
    output, note, status = Output(), "", None
    async with launcher.running(Path(command[0]), command[1:], cwd=cwd, merge_stderr=True) as process:
        assert process.stdin and process.stdout
        process.stdin.write(stdin)
        process.stdin.close()
        try:
            async with asyncio.timeout(seconds):
                while chunk := await process.stdout.read(CHUNK):
                    output.add(chunk)
                status = await process.wait()
        except TimeoutError:
            note = f"\n[Stopped after {seconds} s.]"
    return status, f"{output}{note}"
