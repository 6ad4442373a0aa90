"""One chat's shell on the `api` runtime. It stays open for as long as a command has left something running in it."""

import asyncio
import json
import shutil
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from pydantic import ValidationError

from adeproj.core.text import shorten
from adeproj.core.wire import Wire
from adeproj.providers.api.tools import shell_process
from adeproj.providers.protocol import ToolOutcome
from adeproj.sandbox.launcher import Launcher

GRACE_SECONDS = 30
"""Beyond a command's own limit, for the sandbox to start and the shell to answer."""
LONGEST_NOTICE = 1000
MOST_NOTICES = 20
ENDED_EARLIER = "[The shell had ended since the last command, and with it all that ran in the background.]"
ENDED = "[The shell ended, and with it all that ran in the background.]"


class _Result(Wire):
    status: int | None
    """None if it ran out of time."""
    output: str
    log: str | None
    has_background: bool


class Shell:
    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self._resources = AsyncExitStack()
        self._process: asyncio.subprocess.Process | None = None
        self._cwd: Path | None = None

    @property
    def is_open(self) -> bool:
        return self._process is not None

    async def run(self, command: str, cwd: Path, seconds: int) -> ToolOutcome:
        notices: list[str] = []
        if self._process and (self._process.returncode is not None or cwd != self._cwd):
            notices.append(ENDED_EARLIER)
            await self.close()
        result = None
        try:
            async with asyncio.timeout(seconds + GRACE_SECONDS):
                result = await self._ask(command, cwd, seconds, notices)
        except TimeoutError:
            notices.append(f"[Stopped after {seconds} s.]")
        finally:
            if not (result and result.has_background):
                await self.close()
        text = "\n".join([*notices, _described(result, seconds) if result else ENDED])
        return ToolOutcome(text, succeeded=result is not None and result.status == 0)

    async def close(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
        self._process = None
        await self._resources.aclose()

    async def _ask(self, command: str, cwd: Path, seconds: int, notices: list[str]) -> _Result | None:
        """Return the result, or None if the shell ends first. What the sandbox itself says is added to `notices`."""
        if self._process is None:
            arguments = ["-I", "-S", shell_process.__file__]
            starting = self.launcher.running(Path(sys.executable), arguments, cwd=cwd, merge_stderr=True)
            self._process = await self._resources.enter_async_context(starting)
            self._cwd = cwd
        assert self._process.stdin and self._process.stdout
        request = {"command": [shutil.which("bash") or "sh", "-c", command], "seconds": seconds}
        self._process.stdin.write(f"{json.dumps(request)}\n".encode())
        async for line in self._process.stdout:
            with suppress(ValidationError):
                return _Result.model_validate_json(line)
            notices.append(shorten(line.decode(errors="replace"), LONGEST_NOTICE))
            del notices[:-MOST_NOTICES]
        return None


def _described(result: _Result, seconds: int) -> str:
    text = result.output
    if result.status is None:
        text += f"\n[Stopped after {seconds} s.]"
    elif result.status:
        text += f"\n[Exit status {result.status}.]"
    if result.log and result.has_background:
        text += f"\n[A process goes on in the background. Its further output goes to {result.log}.]"
    return text or "(No output.)"
