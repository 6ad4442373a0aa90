"""Running a program to its end, and work that a cancellation must wait for."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from adeproj.sandbox.launcher import Launcher
from cto.delegation.checks.findings import LEFT_OUT, without_ansi

KEPT_OF_EACH_END = 512 * 1024
NOT_FOUND = 127
T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    status: int | None
    """None if it was stopped."""
    output: str
    limit: float
    refused: tuple[str, ...] = ()
    """The hosts that the sandbox kept it from."""

    @property
    def passed(self) -> bool:
        return self.status == 0

    @property
    def ending(self) -> str:
        return f"was stopped after {self.limit:g} s" if self.status is None else f"exited with status {self.status}"


def shell(command: str) -> list[str]:
    return [shutil.which("bash") or "/bin/sh", "-c", command]


async def execute(
    launcher: Launcher,
    command: Sequence[str],
    *,
    cwd: Path,
    seconds: float,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    on_output: Callable[[bytes], None] | None = None,
) -> Run:
    output, was_cut, status = bytearray(), False, None
    async with launcher.running(Path(command[0]), command[1:], cwd=cwd, env=env, merge_stderr=True) as process:
        assert process.stdin and process.stdout
        process.stdin.write(stdin)
        process.stdin.close()
        try:
            async with asyncio.timeout(seconds):
                while chunk := await process.stdout.read(65536):
                    output += chunk
                    if on_output:
                        on_output(chunk)
                    if len(output) > 2 * KEPT_OF_EACH_END:
                        del output[KEPT_OF_EACH_END:-KEPT_OF_EACH_END]
                        was_cut = True
                status = await process.wait()
        except TimeoutError:
            pass
    if was_cut:
        output[KEPT_OF_EACH_END:KEPT_OF_EACH_END] = LEFT_OUT.encode()
    return Run(status, without_ansi(output.decode(errors="replace")), seconds)


async def to_its_end(work: Awaitable[T]) -> T:
    """A thread can't be cancelled, and must not outlast the folder that it works in."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    finally:
        await asyncio.wait([task])
