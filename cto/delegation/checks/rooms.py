"""The checkouts of one run. Each is handed out as its setup left it, whatever an earlier check did there."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.sandbox import agent_files
from adeproj.sandbox.run_folder import RunFolder
from cto.delegation.checks import checkout, setup
from cto.delegation.checks.bench import Bench
from cto.delegation.checks.checkout import Tree
from cto.delegation.checks.processes import Run, execute, to_its_end
from cto.delegation.checks.room import Room

logger = logging.getLogger(__name__)


class SetupFailed(Exception):
    def __init__(self, tree: Tree, run: Run) -> None:
        self.tree, self.run = tree, run


class Rooms:
    """One room is in use at a time, and always at the same path, since what a setup installs may record it."""

    def __init__(self, bench: Bench, *, keeps_copies: bool) -> None:
        """A copy spares the next check the setup."""
        self.bench, self._keeps_copies = bench, keeps_copies
        self._run_folder: RunFolder | None = None
        self._copies: dict[Tree, Path] = {}
        self._failed_setups: dict[Tree, Run] = {}

    async def empty(self) -> Room:
        return await to_its_end(asyncio.to_thread(self._empty))

    async def holding(self, tree: Tree) -> Room:
        if tree in self._failed_setups:
            raise SetupFailed(tree, self._failed_setups[tree])
        room = await self.empty()
        folder = room.checkout.parent
        if tree in self._copies:
            await self._copy(self._copies[tree], folder)
            return room
        await checkout.check_out(self.bench, tree, room.checkout)
        if not (run := await _set_up_aloud(room, tree.commit)):
            return room
        if not run.passed:
            self._failed_setups[tree] = run
            raise SetupFailed(tree, run)
        if self._keeps_copies:
            await self._copy(folder, copy := folder.with_name(f"copy-{hash(tree):x}"))
            self._copies[tree] = copy
        return room

    async def run(self, tree: Tree, command: str) -> Run:
        return await (await self.holding(tree)).run_check(command)

    def remove(self) -> None:
        try:
            if self._run_folder:
                self._run_folder.remove()
        except OSError:  # the results stand, and a later run finds the folder abandoned
            logger.exception("The checks' folder could not be removed")

    def _empty(self) -> Room:
        if not self._run_folder:
            self._run_folder = RunFolder(self.bench.launcher.state_dir.resolve() / "checks")
            self._run_folder.remove_abandoned()
        agent_files.remove(self._run_folder.path, "room")
        room = Room(self.bench, self._run_folder.path / "room/checkout", self._run_folder.path / "room/home")
        for folder in (room.checkout, room.home):
            folder.mkdir(parents=True)
        return room

    async def _copy(self, source: Path, target: Path) -> None:
        """cp follows no link, keeps the times that build tools go by, and can be cancelled."""
        command = ["cp", "-a", f"{source}/.", str(target)]
        run = await execute(self.bench.launcher, command, cwd=source, seconds=checkout.SECONDS)
        if not run.passed:
            raise Refusal(f"The checkout can't be copied: {shorten(run.output, 200) or f'cp {run.ending}'}")


@asynccontextmanager
async def open_rooms(bench: Bench, *, keeps_copies: bool) -> AsyncIterator[Rooms]:
    rooms = Rooms(bench, keeps_copies=keeps_copies)
    try:
        yield rooms
    finally:
        # It can take a second, which no result should wait for.
        threading.Thread(target=rooms.remove, name="remove-rooms").start()


async def _set_up_aloud(room: Room, commit: str) -> Run | None:
    """Run the setup, and mark its part of the live output."""
    show = room.bench.on_output if room.bench.setup_command else None
    if show:
        show(f"[First, the setup: {room.bench.setup_command}]\n".encode())
    run = await setup.set_up(room, commit)
    if show:
        show(b"\n[The setup has ended.]\n")
    return run
