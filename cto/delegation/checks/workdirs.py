"""The checkouts of one run. Each is handed out as its setup left it, whatever an earlier check did there."""

import asyncio
import logging
import subprocess
import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.run_folder import RunFolder
from adeproj.sandbox.probe import system_program
from cto.delegation.checks import checkout, setup
from cto.delegation.checks.checkout import Tree
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.processes import Run, execute, to_its_end
from cto.delegation.checks.workdir import Workdir

logger = logging.getLogger(__name__)


class SetupFailed(Exception):
    def __init__(self, tree: Tree, run: Run) -> None:
        self.tree, self.run = tree, run


class Workdirs:
    """One workdir is in use at a time, and always at the same path, since what a setup installs may record it."""

    def __init__(self, context: CheckContext, *, keeps_copies: bool) -> None:
        """A copy spares the next check the setup."""
        self.context, self._keeps_copies = context, keeps_copies
        self._run_folder: RunFolder | None = None
        self._copies: dict[Tree, Path] = {}
        self._failed_setups: dict[Tree, Run] = {}
        self._discarding: threading.Thread | None = None

    async def empty(self) -> Workdir:
        return await to_its_end(asyncio.to_thread(self._empty))

    async def holding(self, tree: Tree) -> Workdir:
        if tree in self._failed_setups:
            raise SetupFailed(tree, self._failed_setups[tree])
        workdir = await self.empty()
        folder = workdir.checkout.parent
        if tree in self._copies:
            await self._copy(self._copies[tree], folder)
            return workdir
        await checkout.check_out(self.context, tree, workdir.checkout)
        if not (run := await _set_up_aloud(workdir, tree.commit)):
            return workdir
        if not run.passed:
            self._failed_setups[tree] = run
            raise SetupFailed(tree, run)
        if self._keeps_copies:
            await self._copy(folder, copy := folder.with_name(f"copy-{hash(tree):x}"))
            self._copies[tree] = copy
        return workdir

    async def run(self, tree: Tree, command: str) -> Run:
        return await (await self.holding(tree)).run_check(command)

    def remove(self) -> None:
        try:
            if self._run_folder:
                self._wait_for_discarding()
                _remove_quickly(self._run_folder.path.iterdir())
                self._run_folder.remove()
        except OSError:  # the results stand, and a later run finds the folder abandoned
            logger.exception("The checks' folder could not be removed")

    def _empty(self) -> Workdir:
        if not self._run_folder:
            self._run_folder = RunFolder(self.context.launcher.state_dir.resolve() / "checks")
            self._run_folder.remove_abandoned()
        self._discard_room(self._run_folder.path)
        workdir = Workdir(self.context, self._run_folder.path / "room/checkout", self._run_folder.path / "room/home")
        for folder in (workdir.checkout, workdir.home):
            folder.mkdir(parents=True)
        return workdir

    def _discard_room(self, run_folder: Path) -> None:
        """Move the last workdir out of the way. It is deleted while the next is filled."""
        if (room := run_folder / "room").exists():
            self._wait_for_discarding()  # so that no more than one lies about
            agent_files.remove(run_folder, "discarded")
            discarded = room.rename(run_folder / "discarded")
            self._discarding = threading.Thread(target=_remove_quickly, args=([discarded],), name="remove-workdir")
            self._discarding.start()

    def _wait_for_discarding(self) -> None:
        if self._discarding:
            self._discarding.join()

    async def _copy(self, source: Path, target: Path) -> None:
        """cp follows no link, keeps the times that build tools go by, and can be cancelled."""
        command = ["cp", "-a", f"{source}/.", str(target)]
        run = await execute(self.context.launcher, command, cwd=source, seconds=checkout.SECONDS)
        if not run.passed:
            raise Refusal(f"The checkout can't be copied: {shorten(run.output, 200) or f'cp {run.ending}'}")


@asynccontextmanager
async def open_workdirs(context: CheckContext, *, keeps_copies: bool) -> AsyncIterator[Workdirs]:
    workdirs = Workdirs(context, keeps_copies=keeps_copies)
    try:
        yield workdirs
    finally:
        # It can take a second, which no result should wait for.
        threading.Thread(target=workdirs.remove, name="remove-workdirs").start()


def _remove_quickly(folders: Iterable[Path]) -> None:
    """Delete what rm can, which follows no link. On a busy server, Python would wait for the interpreter at each file.

    It leaves read-only folders, so `agent_files.remove` has to follow.
    """
    if program := system_program("rm"):
        with suppress(OSError):
            subprocess.run([program, "-rf", "--", *folders], env={}, stdin=DEVNULL, stderr=DEVNULL, check=False)


async def _set_up_aloud(workdir: Workdir, commit: str) -> Run | None:
    """Run the setup, and mark its part of the live output."""
    show = workdir.context.on_output if workdir.context.setup_command else None
    if show:
        show(f"[First, the setup: {workdir.context.setup_command}]\n".encode())
    run = await setup.set_up(workdir, commit)
    if show:
        show(b"\n[The setup has ended.]\n")
    return run
