"""Merges that are worked out with no work tree, so that a conflict never reaches one."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from adeproj.core.errors import Conflict
from adeproj.projects.clones import lfs, partial, replacing, submodules
from adeproj.projects.clones.clone import Clone
from adeproj.projects.clones.following import submodules_following
from adeproj.projects.git import GitError, commit_of, git, is_ancestor
from adeproj.projects.lanes import reading, services
from adeproj.projects.models import Lane, Project

landed = Signal()
"""With `lane`, in the transaction that records its landing."""
TRIES_TO_PUT_BACK = 10


class MergeConflict(Conflict):
    def __init__(self, files: list[str]) -> None:
        super().__init__(f"It conflicts with its base in {', '.join(files)}.")
        self.files = files


class BaseMoved(Conflict):
    """The branch was left alone, since the merge that was checked no longer fits it."""


@dataclass(frozen=True)
class Trial:
    tree: str
    conflicts: list[str]


def try_merge(root: Path, ours: str, theirs: str) -> Trial:
    partial.fetch_for_merge(root, ours, theirs)
    trial = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
    try:
        output = git(root, *trial, writes="checkout")
    except GitError as error:
        if error.exit_status != 1 or not error.output:
            raise
        output = error.output
    tree, *conflicts = filter(None, output.split("\0"))
    return Trial(tree, conflicts)


def merge_onto(root: Path, tip: str, commit: str, message: str) -> str:
    """Return the commit that a base branch would be at with this one merged into it. No branch is moved."""
    if is_ancestor(root, commit, tip):
        return tip
    merged = commit
    if not is_ancestor(root, tip, commit):
        trial = try_merge(root, tip, commit)
        if trial.conflicts:
            raise MergeConflict(trial.conflicts)
        merged = git(root, "commit-tree", "-p", tip, "-p", commit, "-m", message, trial.tree, writes="checkout")
    partial.fetch_commits(root, merged)
    return merged


def check_local_landing(root: Path, tip: str, merged: str) -> None:
    """Refuse a merge that the project's own folder could not take."""
    if git(root, "diff", "--name-only", tip, merged, "--", ".ade"):
        raise Conflict("It changes .ade, where the server keeps memory and lanes. Merge it yourself.")
    lfs.check_change(root, tip, merged)
    submodules.check_change(root, tip, merged)


def local_tip(root: Path, branch: str) -> str:
    if not (tip := commit_of(root, f"refs/heads/{branch}")):
        raise Conflict(f"The branch {branch} is gone.")
    return tip


def move_branch(project: Project, branch: str, *, tip: str, merged: str) -> None:
    """Move a branch that is still at `tip`. Where it is checked out, a file with changes of its own stops that."""
    root = Path(project.root)
    with services.repository_lock(project):
        if local_tip(root, branch) != tip:
            raise BaseMoved(f"{branch} has moved on.")
        if operation := reading.operation_in(root):  # to abort it would put the branch back
            raise Conflict(f"A {operation} is under way in the primary lane. Finish or abort it first.")
        try:
            _move(root, branch, tip, merged)
        except GitError as error:
            if local_tip(root, branch) != tip or ".lock" in str(error):  # somebody's own git got there first
                raise BaseMoved(f"Another git command was changing {branch}, or has left a lock file behind.") from None
            raise


@transaction.atomic
def record_landing(lane: Lane, commit: str, *, fork: str, merged: str) -> None:
    services.update(lane, landed_commit=commit, base_commit=fork, merge_commit=merged, landed_at=timezone.now())
    landed.send(Lane, lane=lane)


def _move(root: Path, branch: str, tip: str, merged: str) -> None:
    ref = f"refs/heads/{branch}"
    if reading.current_branch(root) == branch:
        replacing.check_move(Clone.at(root), merged, since=tip)
        # A submodule with edits of the user's stays where it is, as after their own merge.
        with submodules_following(root, must_follow=False):
            _fast_forward(root, tip, merged)
    elif elsewhere := git(root, "for-each-ref", "--format=%(worktreepath)", ref):
        raise Conflict(f"{branch} is checked out at {elsewhere}, which the server does not change.")
    else:
        git(root, "update-ref", "--no-deref", ref, merged, tip, writes="refs")


def _fast_forward(root: Path, tip: str, merged: str) -> None:
    try:
        git(root, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", merged, writes="checkout")
    except GitError as error:
        if "update_ref failed" in str(error):  # git has written the files, which the next commit would take along
            _put_files_back(root, merged)
            raise
        touched = git(root, "diff", "--name-only", "--no-renames", "-z", tip, merged, "--").split("\0")
        clashes = ", ".join(change.path for change in reading.changes_in(root) if change.path in touched)
        if clashes and commit_of(root, "HEAD") == tip:
            raise Conflict(
                f"The project's folder has uncommitted changes to {clashes}. Commit or stash them, and approve again."
            ) from None
        raise


def _put_files_back(root: Path, merged: str) -> None:
    """Undo what a merge wrote, and leave other changes alone. The command that beat it may still hold the index."""
    for _ in range(TRIES_TO_PUT_BACK):
        with suppress(GitError):
            git(root, "read-tree", "-m", "-u", merged, "HEAD", writes="checkout")
            return
        time.sleep(0.2)
