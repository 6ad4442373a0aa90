"""Making, finding and removing lanes."""

import uuid
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone
from django.utils.text import slugify
from filelock import FileLock

from adeproj.core.errors import Conflict, InvalidArgument, NotFound, Refusal
from adeproj.projects.clones import filling, lfs
from adeproj.projects.git import branch_ref, git, ignoring
from adeproj.projects.lanes import kept_stashes, made_files
from adeproj.projects.lanes.reading import checkout_of, current_branch, own_branches, tip_of
from adeproj.projects.models import Lane, Project
from adeproj.projects.topics import announce_project
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.git.repository import LANES, Repository, branches_of
from adeproj.sandbox.git.writing import without_links

WHERE_TO_LOOK = "listLanes gives their ids."
filled = Signal()
"""With a `lane` whose folder is new, and which may not be saved yet. A Refusal keeps it from being made."""
removed = Signal()
"""With `lane`."""


def lanes_of(project: Project) -> QuerySet[Lane]:
    return project.lanes.filter(deleted_at=None)


def find(project: Project, wanted: str | None) -> Lane:
    """By its id or its name. Only a read may leave it out, and gets the primary lane."""
    match = Q(is_primary=True) if not wanted else Q(name=wanted)
    with suppress(ValueError):
        match |= Q(pk=uuid.UUID(wanted or ""))
    found = list(lanes_of(project).filter(match)[:2])
    if len(found) > 1:
        raise InvalidArgument(f"Several lanes are named {wanted!r}. {WHERE_TO_LOOK}")
    if not found:
        raise NotFound(f"This project has no lane {wanted!r}. {WHERE_TO_LOOK}")
    return found[0]


def repository_lock(project: Project) -> FileLock:
    """git fails where it could wait, so the server's own changes to one repository take turns."""
    return file_lock(project.pk)


def file_lock(key: uuid.UUID) -> FileLock:
    """Return a lock that holds across the server's processes."""
    (locks := settings.ADE_HOME / "locks").mkdir(0o700, exist_ok=True)
    return FileLock(locks / f"{key}.lock")


def create(project: Project, name: str, *, description: str = "", base_branch: str | None = None) -> Lane:
    root, key = Path(project.root), uuid.uuid4()
    if not project.has_folder:
        raise Conflict(f"The project's folder is missing from {root}. An owner can point the project at its new place.")
    if (repository := Repository.of(root)) and repository.has_reftable:
        raise Conflict(
            "This repository keeps its branches in a reftable, where a worker can't be kept from moving the others. "
            "Run `git refs migrate --ref-format=files` in it, which needs git 2.46 and no linked worktree."
        )
    slug = slugify(name).replace("_", "-")[:40].strip("-") or "lane"
    folder = root / LANES / f"{slug}-{key.hex[:6]}"
    if not (base_branch := base_branch or current_branch(root)):
        raise Conflict("The primary lane is on no branch, so name the branch to start from.")
    branch_ref(root, base_branch)
    if not (start := tip_of(root, base_branch)):
        raise InvalidArgument(f"There is no branch {base_branch!r} with a commit to start from.")
    lane = Lane(id=key, project=project, name=name, path=str(folder), description=description)
    lane.base_branch, lane.base_commit = base_branch, start
    try:
        check_out(lane, f"{branches_of(folder)}{slug}", start=start)
    except (Refusal, OSError) as error:
        with suppress(Refusal, OSError):
            _remove_worktree(lane)
        raise Conflict(f"No lane could be made. {error}") from None
    lane.save(force_insert=True)
    announce_project(project.pk)
    return lane


def complete(lane: Lane) -> None:
    """Give a lane that lacks them its submodules and the content of its filtered files. Edits are kept."""
    filling.complete_lane(checkout_of(lane))


def update(lane: Lane, **changes: object) -> Lane:
    if lane.is_primary:
        raise InvalidArgument("The primary lane is the project's own folder, so it stays as it is.")
    Lane.objects.filter(pk=lane.pk).update(**changes)
    announce_project(lane.project_id)
    lane.refresh_from_db()
    return lane


def remove(lane: Lane) -> None:
    """With its folder and its branches. The caller has seen to it that nothing is lost without a yes."""
    update(lane, deleted_at=timezone.now())
    _remove_worktree(lane)
    removed.send(Lane, lane=lane)


def check_out(lane: Lane, branch: str, *, start: str | None = None) -> None:
    """Make the lane's folder, on a branch that exists or on a new one at `start`."""
    root, parent = Path(lane.project.root), without_links(lane.folder.parent)
    parent.mkdir(parents=True, exist_ok=True)
    with repository_lock(lane.project):
        ignoring.ignore_servers_folder(root)
        place = ("--no-track", "-b", branch, lane.path, start) if start else (lane.path, branch)
        git(root, "worktree", "add", "--quiet", "--no-checkout", *place, writes="refs", opening=[parent])
    if (repository := Repository.of(lane.folder)) and repository.only_branches:
        # git removes an empty folder of refs, which would take it from under a running sandbox. It skips this name.
        without_links(repository.common / "refs/heads" / repository.only_branches / ".keep.lock").touch()
    filling.fill_lane(lane.folder)
    filled.send(Lane, lane=lane)
    made_files.record_all(lane.folder)


def _remove_worktree(lane: Lane) -> None:
    """Not with `git worktree prune` or `git branch`, which would take other worktrees or rewrite the configuration."""
    root = Path(lane.project.root)
    with repository_lock(lane.project):
        agent_files.remove(root, str(LANES / lane.folder.name))
        if repository := Repository.of(root):
            lfs.collect(repository)  # a person may have merged or tagged its commits
            agent_files.remove(repository.common, f"worktrees/{lane.folder.name}")
            kept_stashes.release(lane)
            for ref in own_branches(lane):
                git(root, "update-ref", "--no-deref", "-d", ref, writes="refs")
            agent_files.remove(repository.common, f"refs/heads/{branches_of(lane.folder)}")
