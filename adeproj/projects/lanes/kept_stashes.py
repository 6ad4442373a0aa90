"""Refs for the entries of a lane's own stash, of which the project's `git gc` knows nothing."""

from pathlib import Path

from adeproj.projects.git import commit_of, git
from adeproj.projects.models import Lane
from adeproj.sandbox.git import lane_settings
from adeproj.sandbox.git.repository import Repository


def keep(lane: Lane) -> None:
    """Give each entry a ref, which stays until the lane is deleted."""
    root = Path(lane.project.root)
    repository = Repository.of(lane.folder)
    stashed = set(lane_settings.stashed_commits(repository)) if repository else set()
    for commit in stashed - _kept(lane) if stashed else ():
        if commit_of(root, commit):
            git(root, "update-ref", "--no-deref", f"{_prefix(lane)}{commit}", commit, writes="refs")


def release(lane: Lane) -> None:
    for commit in _kept(lane):
        git(Path(lane.project.root), "update-ref", "--no-deref", "-d", f"{_prefix(lane)}{commit}", writes="refs")


def _prefix(lane: Lane) -> str:
    return f"refs/ade-stashes/{lane.pk}/"


def _kept(lane: Lane) -> set[str]:
    return set(git(Path(lane.project.root), "for-each-ref", "--format=%(objectname)", _prefix(lane)).split())
