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
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.probe import sandbox_problem
from adeproj.sandbox.provision import Provision
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.processes import Run, shell, to_its_end
from cto.delegation.checks.workdir import Workdir

SNAPSHOT = Path("/run/ade/snapshot")
COMPILE_SECONDS = 60
POLL_SECONDS = 0.1


async def set_up(workdir: Workdir, commit: str, *, from_cache: bool = True) -> Run | None:
    """Run the setup command, if there is one. It always runs, since it may build the commit's own code."""
    context = workdir.context
    for name, content in context.copied_files.items():
        await to_its_end(asyncio.to_thread(_add_file, workdir.checkout, name, content))
    if not context.setup_command:
        return None
    if context.cache and from_cache:
        return await _run_from_cache(workdir, context.cache, await key_of(context, commit))
    return await workdir.run_shell(context.setup_command)


async def key_of(context: CheckContext, commit: str) -> str:
    """Return what a snapshot must have been made from, for its installed folders to fit this commit."""
    settings = [context.setup_command, context.installed, context.provision.variables]
    return await asyncio.to_thread(lockfiles.fingerprint, context.repository, commit, settings)


@asynccontextmanager
async def claim_of(cache: Cache) -> AsyncIterator[None]:
    """Wait until nobody else writes the cache."""
    while True:
        with cache.claiming() as is_ours:
            if is_ours:
                yield
                return
        await asyncio.sleep(POLL_SECONDS)


async def save(workdir: Workdir, commit: str) -> None:
    """Put what the setup left into the cache. The caller holds its claim, and the commit is the base branch's."""
    context = workdir.context
    assert context.cache
    await _compile_build_backends(workdir)
    copies_own_code = await asyncio.to_thread(lockfiles.installs_copies, context.repository, commit)
    saving = (
        await key_of(context, commit),
        workdir.home,
        workdir.checkout,
        () if copies_own_code else context.installed,
    )
    await to_its_end(asyncio.to_thread(context.cache.save, *saving))


async def _run_from_cache(workdir: Workdir, cache: Cache, key: str) -> Run:
    """Copy what fits of the cache and run the setup command, both in one sandbox."""
    command = workdir.context.setup_command
    with cache.reading() as snapshot:
        plan = snapshot and snapshot.plan_for(key, workdir.checkout)
        if not (snapshot and plan and (plan.downloads or plan.installed)):
            return await workdir.run_shell(command)
        place = snapshot.folder if await asyncio.to_thread(sandbox_problem) else SNAPSHOT
        restoring = [sys.executable, "-I", "-S", restore.__file__, str(place)]
        lent = replace(workdir, borrowed={**workdir.borrowed, SNAPSHOT: snapshot.folder})
        run = await lent.run_shell(command, through=restoring, stdin=plan.model_dump_json().encode())
    if not run.passed and run.output.startswith(restore.FAILURE):
        raise Refusal(shorten(run.output, 340))
    return run


async def _compile_build_backends(workdir: Workdir) -> None:
    """Give the cache their bytecode. It only saves time, so a failure is passed over."""
    quiet = replace(workdir, context=replace(workdir.context, provision=Provision(), on_output=None))
    for venv in (Path(name) for name in workdir.context.installed if Path(name).name == ".venv"):
        if folders := await asyncio.to_thread(
            build_backends.unpacked_for, workdir.checkout / venv.parent, workdir.home
        ):
            python = shlex.quote(str(workdir.checkout / venv / "bin/python"))
            options = shlex.join(["-qq", "-j0", "-x", "/tests?/", *map(str, folders)])
            await quiet.run(shell(f"cd && {python} -I -m compileall {options}"), seconds=COMPILE_SECONDS)


def _add_file(checkout: Path, name: str, content: bytes) -> None:
    """A file that is there already is the commit's own, or has been changed in the lane."""
    if not (checkout / name).exists():
        agent_files.write(checkout, name, content)
