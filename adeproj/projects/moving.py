"""Pointing a project at its folder's new place."""

import os
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal

from adeproj.accounts import rights
from adeproj.accounts.models import User
from adeproj.core.errors import Conflict, Forbidden, InvalidArgument
from adeproj.core.system.files import stamp_of, write_atomically
from adeproj.projects.git import commit_of, ignoring, marks
from adeproj.projects.lanes.services import lanes_of, repository_lock
from adeproj.projects.models import Project
from adeproj.projects.search_path import drop_lanes_from_path
from adeproj.projects.topics import announce_project
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.git.repository import LANES, Repository
from adeproj.sandbox.git.writing import without_links

COMMITS_TRIED = 5
moved = Signal()
"""With `project`, once its lanes work in their new place."""


def move_project(project: Project, folder: Path, user: User) -> Project:
    """Point a project and its lanes at a folder. No file is moved. The caller has seen that the user is an owner."""
    root = Path(os.path.realpath(folder))  # `resolve` fails on a loop of links, which would give that loop away
    if not user.is_admin:
        _check_is_same_folder(project, root)
    _check_fits(project, root)
    with transaction.atomic():
        project = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        old_root = Path(project.root)
        project.root = str(root)
        project.save(update_fields=("root",))
        for lane in project.lanes.all():
            if lane.folder.is_relative_to(old_root):
                lane.path = str(root / lane.folder.relative_to(old_root))
                lane.save(update_fields=("path",))
        announce_project(project.pk)
        for user_id in project.memberships.values_list("user", flat=True):
            rights.tell_sockets(user_id)
    with repository_lock(project):
        _relink_lanes(project, old_root)
    marks.mark(project)
    ignoring.ignore_servers_folder(root)
    drop_lanes_from_path()
    moved.send(Project, project=project)
    return project


def moved_to(root: Path) -> Project | None:
    """Return the project whose folder is missing because it is now this one."""
    project = _marked_as(root)
    return project if project and not project.has_folder else None


def _marked_as(root: Path) -> Project | None:
    """A copy that became a project of its own bears two marks, and then neither is believed."""
    marked = list(Project.objects.filter(pk__in=marks.marked_in(root)))
    return marked[0] if len(marked) == 1 else None


def _check_is_same_folder(project: Project, root: Path) -> None:
    """Naming a folder of the host is an admin's power, so an owner can only follow the one that they already have."""
    if project.has_folder and str(root) != project.root:
        raise Forbidden(f"The project's folder is still at {project.root}. Only an admin may point it at another.")
    others = Project.objects.exclude(pk=project.pk).values_list("root", flat=True)
    # In these, an agent could have made a repository that bears the mark.
    written_by_agents = [settings.ADE_HOME.resolve(), *map(Path, others)]
    is_candidate = not any(map(root.is_relative_to, written_by_agents)) and _has_git(root)
    if not (is_candidate and _marked_as(root) == project):
        # One answer for every cause, so that it tells nothing of the host's folders.
        raise Forbidden("This project's own repository was not found there. Check the path, or ask an admin.")


def _check_fits(project: Project, root: Path) -> None:
    if not _has_git(root):
        raise InvalidArgument(f"{root} is not the top folder of a git repository.")
    if Repository.of(root) is None:
        raise InvalidArgument(f"git's links to {root} are broken. Run `git worktree repair` there, then try again.")
    if other := Project.objects.exclude(pk=project.pk).filter(lanes__path=str(root)).first():
        raise Conflict(f"{root} belongs to the project {other.name}.")
    if root.parent.parts[-2:] == LANES.parts:
        raise InvalidArgument(f"{root} is a lane. Name the repository's own folder.")
    if project.pk in marks.marked_in(root):
        return
    known = project.lanes.exclude(base_commit="").values_list("base_commit", flat=True)[:COMMITS_TRIED]
    if known and not any(commit_of(root, commit) for commit in known):
        raise Conflict(f"{root} has none of this project's commits, so it is another repository. Add it as a project.")


def _has_git(folder: Path) -> bool:
    return stamp_of(folder / ".git") is not None


def _relink_lanes(project: Project, old_root: Path) -> None:
    """Not with `git worktree repair`, which after a copy would also rewrite the original's links."""
    repository = Repository.of(Path(project.root))
    assert repository is not None
    for lane in lanes_of(project).filter(is_primary=False):
        pointer = lane.folder / ".git"
        own = repository.common / "worktrees" / lane.folder.name
        if pointer.is_file() and own.is_dir():
            write_atomically(without_links(pointer), f"gitdir: {own}\n", mode=0o644)
            write_atomically(without_links(own / "gitdir"), f"{pointer}\n", mode=0o644)
            if relinked := Repository.of(lane.folder):
                _relink_submodules(relinked, old_root, Path(project.root))


def _relink_submodules(lane: Repository, old_root: Path, root: Path) -> None:
    """A lane's submodules borrow the objects of the project's own."""
    for folder in lane.lanes_submodules():
        name = str(folder.relative_to(lane.own) / "objects/info/alternates")
        store = Path(os.fsdecode(agent_files.read(lane.own, name, 65536) or b"").strip())
        if store.is_relative_to(old_root):
            agent_files.write(lane.own, name, os.fsencode(f"{root / store.relative_to(old_root)}\n"))
