"""One chat's shell on the `api` runtime. It stays open for as long as a command has left something running in it."""

import asyncio
import json
import shutil
import sys
from contextlib import AsyncExitStack
from pathlib import Path

from pydantic import ValidationError

from adeproj.core.wire import Wire
from adeproj.providers.api import shell_process
from adeproj.providers.protocol import ToolOutcome
from adeproj.sandbox.launcher import Launcher

GRACE_SECONDS = 30
"""Beyond a command's own limit, for the sandbox to start and the shell to answer."""
ENDED_EARLIER = "[The shell had ended since the last command, and with it all that ran in the background.]\n"
ENDED = "\n[The shell ended, and with it all that ran in the background.]"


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
        notice = ""
        if self._process and (self._process.returncode is not None or cwd != self._cwd):
            notice = ENDED_EARLIER
            await self.close()
        result = None
        try:
            answer = await self._ask(command, cwd, seconds)
            result = _Result.model_validate_json(answer)
        except ValidationError:  # these are the sandbox's own last words, if there are any
            return ToolOutcome(notice + answer.decode(errors="replace").strip() + ENDED, succeeded=False)
        finally:
            if not (result and result.has_background):
                await self.close()
        return ToolOutcome(notice + _described(result, seconds), succeeded=result.status == 0)

    async def close(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
        self._process = None
        await self._resources.aclose()

    async def _ask(self, command: str, cwd: Path, seconds: int) -> bytes:
        if self._process is None:
            arguments = ["-I", "-S", shell_process.__file__]
            starting = self.launcher.running(Path(sys.executable), arguments, cwd=cwd, merge_stderr=True)
            self._process = await self._resources.enter_async_context(starting)
            self._cwd = cwd
        assert self._process.stdin and self._process.stdout
        request = {"command": [shutil.which("bash") or "sh", "-c", command], "seconds": seconds}
        self._process.stdin.write(f"{json.dumps(request)}\n".encode())
        try:
            return await asyncio.wait_for(self._process.stdout.readline(), seconds + GRACE_SECONDS)
        except TimeoutError:
            return f"[Stopped after {seconds} s.]".encode()


def _described(result: _Result, seconds: int) -> str:
    text = result.output
    if result.status is None:
        text += f"\n[Stopped after {seconds} s.]"
    elif result.status:
        text += f"\n[Exit status {result.status}.]"
    if result.log and result.has_background:
        text += f"\n[A process goes on in the background. Its further output goes to {result.log}.]"
    return text or "(No output.)"
