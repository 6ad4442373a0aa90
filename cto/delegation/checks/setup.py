"""Setting a checkout up: the cache, the copied files, and then the project's setup command."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.environments import lockfiles, restore
from adeproj.environments.cache import Cache
from adeproj.sandbox import agent_files
from adeproj.sandbox.probe import sandbox_problem
from adeproj.sandbox.provision import Provision
from cto.delegation.checks.bench import Bench
from cto.delegation.checks.processes import Run, to_its_end
from cto.delegation.checks.room import Room

SNAPSHOT = Path("/run/ade/snapshot")
COPY_SECONDS = 600
POLL_SECONDS = 0.1


async def set_up(room: Room, commit: str, *, from_cache: bool = True) -> Run | None:
    """Run the setup command, if there is one. It always runs, since it may build the commit's own code."""
    bench = room.bench
    for name, content in bench.copied_files.items():
        await to_its_end(asyncio.to_thread(_add_file, room.checkout, name, content))
    if not bench.setup_command:
        return None
    if bench.cache and from_cache:
        await _restore(room, bench.cache, await key_of(bench, commit))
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
    copies_own_code = await asyncio.to_thread(lockfiles.installs_copies, bench.repository, commit)
    saving = (await key_of(bench, commit), room.home, room.checkout, () if copies_own_code else bench.installed)
    await to_its_end(asyncio.to_thread(bench.cache.save, *saving))


async def _restore(room: Room, cache: Cache, key: str) -> None:
    with cache.reading() as snapshot:
        plan = snapshot and snapshot.plan_for(key, room.checkout)
        if not (snapshot and plan and (plan.downloads or plan.installed)):
            return
        place = snapshot.folder if await asyncio.to_thread(sandbox_problem) else SNAPSHOT
        bare = replace(room.bench, provision=Provision(), on_output=None)
        copying = replace(room, bench=bare, borrowed={SNAPSHOT: snapshot.folder})
        command = [sys.executable, "-I", "-S", restore.__file__, str(place)]
        run = await copying.run(command, seconds=COPY_SECONDS, stdin=plan.model_dump_json().encode())
    if not run.passed:
        raise Refusal(f"The cached downloads can't be copied: {shorten(run.output, 300) or f'cp {run.ending}'}")


def _add_file(checkout: Path, name: str, content: bytes) -> None:
    """A file that is there already is the commit's own, or has been changed in the lane."""
    if not (checkout / name).exists():
        agent_files.write(checkout, name, content)
