"""Clearing a landed lane's folder away, and making a missing one again from its branch."""

import os
import uuid
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.dispatch import Signal

from adeproj.core.errors import Conflict, Refusal
from adeproj.projects.clones import lfs
from adeproj.projects.clones.clone import repository_at
from adeproj.projects.git import git
from adeproj.projects.lanes import kept_stashes, reading, services
from adeproj.projects.lanes.checkouts import Checkouts
from adeproj.projects.lanes.unsaved import unsaved_in
from adeproj.projects.models import Lane
from adeproj.projects.topics import announce_project
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.plain_files import open_folder
from adeproj.sandbox.git.repository import LANES

KEPT_RECORDS = "ade-lost-worktrees"
"""The folder in `.git` for git's records of a vanished worktree that may hold a submodule's commits."""
restored = Signal()
"""With `lane`, whose folder has been made again and lacks what a setup installs."""
cleared = Signal()
"""With `lane`."""


def restore(lane: Lane) -> Lane:
    """Make the lane's folder again if it is missing, and return the lane."""
    if lane.is_primary or lane.deleted_at or _is_whole(lane) or not lane.project.has_folder:
        return lane
    with services.file_lock(lane.pk):
        if _is_whole(lane):
            return lane
        root = Path(lane.project.root)
        if not (branch := Checkouts(root).branch_of(lane)):
            raise Conflict(f"The folder of the lane {lane} is gone, and so is its branch.")
        if lane.folder.is_dir() and any(lane.folder.iterdir()):
            if not _unfinished_mark(lane).exists():
                raise Conflict(f"{lane.path} is no git checkout any more. Move it away, and the server makes it again.")
            _rename(root, lane.folder.name, f".unfinished-{uuid.uuid4().hex[:6]}-{lane.folder.name}")
        if elsewhere := _checked_out_elsewhere(lane, branch):
            raise Conflict(f"The folder of the lane {lane} is gone, and its branch is checked out at {elsewhere}.")
        _check_out_again(lane, branch)
    announce_project(lane.project_id)
    return lane


def clear_away(lane: Lane, is_in_use: Callable[[Lane], bool]) -> None:
    """Remove the folder of a lane that has landed, unless anything would be lost with it. Its branches stay."""
    root = Path(lane.project.root)
    aside = f".cleared-{lane.folder.name}"
    with services.file_lock(lane.pk):
        if reading.has_checkout(lane) and not is_in_use(lane) and _holds_nothing_more(lane):
            _rename(root, lane.folder.name, aside)
            if is_in_use(lane):  # a message that comes any later finds the folder gone, and has it made again
                _rename(root, aside, lane.folder.name)
                return
            _drop_gits_record(lane)
            cleared.send(Lane, lane=lane)
            announce_project(lane.project_id)
    agent_files.remove(root, str(LANES / aside))


def _checked_out_elsewhere(lane: Lane, branch: str) -> str:
    place = git(Path(lane.project.root), "for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")
    return "" if place == lane.path else place


def _check_out_again(lane: Lane, branch: str) -> None:
    _unfinished_mark(lane).touch()
    try:
        _drop_gits_record(lane)
        services.check_out(lane, branch)
    except (Refusal, OSError):
        agent_files.remove(Path(lane.project.root), str(LANES / lane.folder.name))
        _unfinished_mark(lane).unlink()
        raise
    restored.send(Lane, lane=lane)
    _unfinished_mark(lane).unlink()


def _holds_nothing_more(lane: Lane) -> bool:
    if reading.head_of(lane) != reading.landed_commit_of(lane) or reading.operation_in(lane.folder):
        return False
    # It must come back on the same branch.
    if list(reading.own_branches(lane)) != [f"refs/heads/{reading.current_branch(lane.folder)}"]:
        return False
    kept_stashes.keep(lane)
    return not unsaved_in(lane)


def _drop_gits_record(lane: Lane) -> None:
    repository = repository_at(Path(lane.project.root))
    name = f"worktrees/{lane.folder.name}"
    with services.repository_lock(lane.project):
        lfs.collect(repository)
        if any((repository.common / name).glob("modules/**/objects/??/*")):
            (repository.common / KEPT_RECORDS).mkdir(exist_ok=True)
            (repository.common / name).rename(repository.common / KEPT_RECORDS / f"{lane.folder.name}-{uuid.uuid4()}")
        agent_files.remove(repository.common, name)


def _is_whole(lane: Lane) -> bool:
    return reading.has_checkout(lane) and not _unfinished_mark(lane).exists()


def _unfinished_mark(lane: Lane) -> Path:
    """After a crash, it tells a half-filled folder from one whose files somebody has deleted."""
    return settings.ADE_HOME / "locks" / f"{lane.pk}.unfinished"


def _rename(root: Path, name: str, to: str) -> None:
    with open_folder(root, LANES) as parent:
        os.rename(name, to, src_dir_fd=parent, dst_dir_fd=parent)
