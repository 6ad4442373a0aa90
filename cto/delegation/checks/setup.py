"""Setting a checkout up: the cache, the copied files, and then the project's setup command."""

import asyncio
import shlex
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.environments import build_backends, lockfiles, restore
from adeproj.environments.cache import Cache
from adeproj.sandbox import agent_files
from adeproj.sandbox.probe import sandbox_problem
from adeproj.sandbox.provision import Provision
from cto.delegation.checks.bench import Bench
from cto.delegation.checks.processes import Run, shell, to_its_end
from cto.delegation.checks.room import Room

SNAPSHOT = Path("/run/ade/snapshot")
COMPILE_SECONDS = 60
POLL_SECONDS = 0.1


async def set_up(room: Room, commit: str, *, from_cache: bool = True) -> Run | None:
    """Run the setup command, if there is one. It always runs, since it may build the commit's own code."""
    bench = room.bench
    for name, content in bench.copied_files.items():
        await to_its_end(asyncio.to_thread(_add_file, room.checkout, name, content))
    if not bench.setup_command:
        return None
    if bench.cache and from_cache:
        return await _run_from_cache(room, bench.cache, await key_of(bench, commit))
    return await room.run_shell(bench.setup_command)


async def key_of(bench: Bench, commit: str) -> str:
    """Return what a snapshot must have been made from, for its installed folders to fit this commit."""
    settings = [bench.setup_command, bench.installed, bench.provision.variables]
    return await asyncio.to_thread(lockfiles.fingerprint, bench.repository, commit, settings)


@asynccontextmanager
async def claim_of(cache: Cache) -> AsyncIterator[None]:
    """Wait until nobody else writes the cache."""
    while True:
        with cache.claiming() as is_ours:
            if is_ours:
                yield
                return
        await asyncio.sleep(POLL_SECONDS)


async def save(room: Room, commit: str) -> None:
    """Put what the setup left into the cache. The caller holds its claim, and the commit is the base branch's."""
    bench = room.bench
    assert bench.cache
    await _compile_build_backends(room)
    copies_own_code = await asyncio.to_thread(lockfiles.installs_copies, bench.repository, commit)
    saving = (await key_of(bench, commit), room.home, room.checkout, () if copies_own_code else bench.installed)
    await to_its_end(asyncio.to_thread(bench.cache.save, *saving))


async def _run_from_cache(room: Room, cache: Cache, key: str) -> Run:
    """Copy what fits of the cache and run the setup command, both in one sandbox."""
    command = room.bench.setup_command
    with cache.reading() as snapshot:
        plan = snapshot and snapshot.plan_for(key, room.checkout)
        if not (snapshot and plan and (plan.downloads or plan.installed)):
            return await room.run_shell(command)
        place = snapshot.folder if await asyncio.to_thread(sandbox_problem) else SNAPSHOT
        restoring = [sys.executable, "-I", "-S", restore.__file__, str(place)]
        lent = replace(room, borrowed={**room.borrowed, SNAPSHOT: snapshot.folder})
        run = await lent.run_shell(command, through=restoring, stdin=plan.model_dump_json().encode())
    if not run.passed and run.output.startswith(restore.FAILURE):
        raise Refusal(shorten(run.output, 340))
    return run


async def _compile_build_backends(room: Room) -> None:
    """Give the cache their bytecode. It only saves time, so a failure is passed over."""
    quiet = replace(room, bench=replace(room.bench, provision=Provision(), on_output=None))
    for venv in (Path(name) for name in room.bench.installed if Path(name).name == ".venv"):
        if folders := await asyncio.to_thread(build_backends.unpacked_for, room.checkout / venv.parent, room.home):
            python = shlex.quote(str(room.checkout / venv / "bin/python"))
            options = shlex.join(["-qq", "-j0", "-x", "/tests?/", *map(str, folders)])
            await quiet.run(shell(f"cd && {python} -I -m compileall {options}"), seconds=COMPILE_SECONDS)


def _add_file(checkout: Path, name: str, content: bytes) -> None:
    """A file that is there already is the commit's own, or has been changed in the lane."""
    if not (checkout / name).exists():
        agent_files.write(checkout, name, content)
