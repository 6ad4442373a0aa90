"""A working folder and a home, in which each command gets a sandbox of its own."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.environments.impostors import published_copy_in
from adeproj.sandbox import services
from adeproj.sandbox.confined import Sandbox, search_path
from adeproj.sandbox.confinement import CannotConfine, Confinement, Needs
from adeproj.sandbox.filesystem import toolchains
from adeproj.sandbox.probe import sandbox_problem
from adeproj.walls import refused_hosts
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.processes import Run, execute, shell, to_its_end


@dataclass(frozen=True)
class Workdir:
    context: CheckContext
    checkout: Path
    home: Path
    borrowed: Mapping[Path, Path] = field(default_factory=dict)
    hidden: tuple[Path, ...] = ()

    async def run_shell(self, command: str, *, through: Sequence[str] = (), stdin: bytes = b"") -> Run:
        """Run a command line. `through` is a program that runs first, and is given the shell as its arguments."""
        run = await self.run([*through, *shell(command)], seconds=self.context.seconds, stdin=stdin)
        output = run.output.replace(f"{self.checkout}/", "")  # a path that no reader can open
        note = f"\n[{refused_hosts.explain(run.refused)}]" if run.refused and not run.passed else ""
        return replace(run, output=output + note)

    async def run_check(self, command: str) -> Run:
        """Run a command whose result is to say something about the checkout's own code."""
        run = await self.run_shell(command)
        if package := await to_its_end(asyncio.to_thread(published_copy_in, self.checkout)):
            raise Refusal(
                f"The published {package} was installed in the place of the checkout's own code, so the tests prove "
                "nothing. If its version comes from git's tags, `git fetch --tags --unshallow` may mend that."
            )
        return run

    async def run(
        self, command: Sequence[str], *, seconds: float, stdin: bytes = b"", needs: Needs | None = None
    ) -> Run:
        context, launcher = self.context, self.context.launcher.providing(self.context.provision)
        start = partial(execute, cwd=self.checkout, seconds=seconds, stdin=stdin, on_output=context.on_output)
        if await asyncio.to_thread(sandbox_problem):
            if context.provision.services:
                raise Refusal(services.NEEDS_SANDBOX)
            env = {**toolchains.manager_variables(), "HOME": str(self.home), "PATH": search_path(self.home)}
            return await start(launcher, command, env=env)
        confinement = Confinement(
            workspace=self.checkout,
            writable=True,
            home=self.home,
            borrowed=self.borrowed,
            hidden=self.hidden,
            other_workspaces=(context.repository, *context.other_workspaces),
            allowlist=context.allowlist,
        )
        sandbox, earlier = Sandbox(launcher, confinement, needs or Needs()), context.allowlist.refused.copy()
        try:
            run = await start(sandbox, command)
        finally:
            await to_its_end(sandbox.close())
        if run.status == 1 and run.output.startswith("bwrap: "):  # or it would pass for a red test
            raise CannotConfine(f"The sandbox did not start: {shorten(run.output, 200)}")
        return replace(run, refused=tuple(context.allowlist.refused - earlier)[: refused_hosts.MOST_HELD])
