"""Setting a worker's lane up before its first turn."""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path, PurePath

from django.db import transaction

from adeproj.chat.context import sandboxing
from adeproj.chat.turns import queue
from adeproj.core.background import jobs
from adeproj.core.errors import Refusal
from adeproj.environments import cache, hidden_files
from adeproj.projects.git import git
from adeproj.projects.lanes import folders, made_files, reading
from adeproj.projects.lanes import services as lanes
from adeproj.projects.models import Lane, Project
from adeproj.projects.topics import announce_project
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.plain_files import open_folder
from cto.delegation.checks import checkout, setup
from cto.delegation.checks.checkout import Tree
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.findings import fit_to_show
from cto.delegation.checks.processes import Run
from cto.delegation.checks.workdir import Workdir
from cto.delegation.checks.workdirs import open_workdirs
from cto.delegation.environment.services import base_commit_of
from cto.delegation.models import Delegation, WorkSettings
from cto.delegation.verification import checker, contexts

KEPT_OF_OUTPUT = 3000
_LOCKFILES = ("poetry.lock", "uv.lock", "Cargo.lock", "package-lock.json", "pnpm-lock.yaml", "yarn.lock")


def set_up(delegation: Delegation, claim: jobs.Claim) -> None:
    """Run the setup, and let the worker start. If it fails, the worker is told, since its task may be to mend that."""
    lane, problem = delegation.lane, ""
    try:
        with jobs.faults_as_refusals():
            problem = _problem_of_setting_up(delegation, claim)
    except Refusal as refusal:
        problem = str(refusal)
    with claim.holding():
        Delegation.objects.filter(pk=delegation.pk).update(
            needs_setup=False, setup_is_lost=False, setup_problem=problem
        )
        transaction.on_commit(lambda: queue.wake_worker(delegation.pk))
        announce_project(lane.project_id)


def set_up_again(project: Project, **signal: object) -> None:
    """Have the open lanes of a moved project set up anew, since what was installed in them names the old path."""
    still_open = Delegation.objects.filter(lane__project=project, lane__deleted_at=None, lane__landed_at=None)
    for delegation in still_open if WorkSettings.of(project.pk).setup_command else ():
        jobs.make_due(Delegation, delegation.pk, needs_setup=True)


def note_lost_setup(lane: Lane, **signal: object) -> None:
    """Have a lane whose folder was made again set up before a worker's next turn."""
    lane.delegations.update(setup_is_lost=True)


def drop_downloads(lane: Lane, **signal: object) -> None:
    """Free the copies of the cache that a lane's workers had, once its folder is gone."""
    for key in lane.delegations.values_list("pk", flat=True):
        with suppress(OSError):
            cache.remove_downloads(sandboxing.home_folder(key))


def _problem_of_setting_up(delegation: Delegation, claim: jobs.Claim) -> str:
    lane, head = delegation.lane, reading.head_of(delegation.lane)
    lanes.complete(folders.restore(lane))
    context = contexts.context_for(
        lane.project, delegation.asked_by, commit=head, base=base_commit_of(lane.project) or head
    )
    home = sandboxing.home_folder(delegation.pk)
    for folder in (home.parent, home):
        folder.mkdir(0o700, exist_ok=True)
    for name in context.installed:
        activation = agent_files.read(lane.folder, f"{name}/bin/activate", 2**16)
        if activation and os.fsencode(lane.folder) not in activation:  # a virtual environment can't be moved
            _clear_away(lane.folder, name)
    before = untracked_in(lane.folder)
    hidden = hidden_files.hidden_in(lane.folder, context.copied_files)
    setting_up = hidden_files.Activity(time.time(), arguments=None)
    with made_files.recording(lane.folder):
        run = claim.wait_for(_run(Workdir(context, lane.folder, home, hidden=hidden)))
        hidden_files.note_work(lane.folder, hidden, [setting_up])
        keep_out_of_commits(lane.folder, untracked_in(lane.folder) - before)
    if not run or run.passed:
        return ""
    checker.ask_about_hosts(lane.project, delegation.asked_by, run.refused)
    output = fit_to_show(run.output, context.provision.mask)
    return f"The setup command {run.ending}. Its output ends:\n{output[-KEPT_OF_OUTPUT:]}"


async def _run(lane: Workdir) -> Run | None:
    context = lane.context
    failed = await _fill_cache(context)
    if failed and failed.status is None and context.commit == context.base:  # it would hang again
        return failed
    return await setup.set_up(lane, context.commit)


async def _fill_cache(context: CheckContext) -> Run | None:
    """Set the base branch up in a checkout of its own, if its lockfiles have changed. Return the run if it fails."""
    assert context.cache
    key = await setup.key_of(context, context.base)
    if not context.setup_command or context.cache.key() == key:
        return None
    async with setup.claim_of(context.cache), open_workdirs(context, keeps_copies=False) as workdirs:
        if context.cache.key() == key:  # another lane was first
            return None
        workdir = await workdirs.empty()
        await checkout.check_out(context, Tree(context.base), workdir.checkout)
        if (run := await setup.set_up(workdir, context.base)) and not run.passed:
            return run
        await setup.save(workdir, context.base)
    return None


def _clear_away(folder: Path, name: str) -> None:
    """Remove an installed folder. If it holds anything that no setup made, it is only set aside."""
    if not any(path.startswith(f"{name}/") for path in made_files.others_in(folder)):
        agent_files.remove(folder, name)
        return
    installed = PurePath(name)
    aside = installed.with_name(f"{installed.name}-old-{uuid.uuid4().hex[:6]}")
    with open_folder(folder, installed.parent) as parent:
        os.rename(installed.name, aside.name, src_dir_fd=parent, dst_dir_fd=parent)
    agent_files.write(folder, f"{aside}/.gitignore", b"*\n")


def untracked_in(folder: Path) -> set[str]:
    """A folder of which git tracks nothing is named as a whole, with a slash."""
    listed = git(folder, "ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory", "-z")
    return set(filter(None, listed.split("\0")))


def keep_out_of_commits(folder: Path, made: set[str]) -> None:
    """Where the repository does not ignore what a setup makes, `git add -A` would take it in."""
    for name in made:
        if Path(name).name in _LOCKFILES:
            agent_files.remove(folder, name)
        elif name.endswith(("venv/", "node_modules/", ".egg-info/", "__pycache__/")):
            agent_files.write(folder, f"{name}.gitignore", b"*\n")
