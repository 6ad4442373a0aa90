"""A working folder and a home, in which each command gets a sandbox of its own."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from adeproj.core.text import shorten
from adeproj.sandbox import agent_files, toolchains
from adeproj.sandbox.confined import Sandbox
from adeproj.sandbox.confinement import CannotConfine, Confinement, Needs
from adeproj.sandbox.probe import sandbox_problem
from cto.delegation.checks.bench import Bench
from cto.delegation.checks.processes import Run, execute, shell, to_its_end


@dataclass(frozen=True)
class Room:
    bench: Bench
    folder: Path

    @property
    def checkout(self) -> Path:
        return self.folder / "checkout"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    def remove(self) -> None:
        agent_files.remove(self.folder.parent, self.folder.name)

    def make_empty(self) -> None:
        self.remove()
        for folder in (self.checkout, self.home):
            folder.mkdir(parents=True)

    async def run_shell(self, command: str) -> Run:
        run = await self.run(shell(command), seconds=self.bench.seconds)
        return replace(run, output=run.output.replace(f"{self.checkout}/", ""))  # a path that no reader can open

    async def run(
        self, command: Sequence[str], *, seconds: float, stdin: bytes = b"", needs: Needs | None = None
    ) -> Run:
        bench = self.bench
        if await asyncio.to_thread(sandbox_problem):
            env = {**toolchains.manager_variables(), "HOME": str(self.home)}
            return await execute(bench.launcher, command, cwd=self.checkout, seconds=seconds, env=env, stdin=stdin)
        confinement = Confinement(
            workspace=self.checkout,
            writable=True,
            home=self.home,
            other_workspaces=(bench.repository, *bench.other_workspaces),
            allowlist=bench.allowlist,
        )
        sandbox = Sandbox(bench.launcher, confinement, needs or Needs())
        try:
            run = await execute(sandbox, command, cwd=self.checkout, seconds=seconds, stdin=stdin)
        finally:
            await to_its_end(sandbox.close())
        if run.status == 1 and run.output.startswith("bwrap: "):  # or it would pass for a red test
            raise CannotConfine(f"The sandbox did not start: {shorten(run.output, 200)}")
        return run
