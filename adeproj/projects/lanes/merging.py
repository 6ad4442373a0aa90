"""Merges that are worked out with no work tree, so that a conflict never reaches one."""

from dataclasses import dataclass
from pathlib import Path

from django.dispatch import Signal
from django.utils import timezone

from adeproj.core.errors import Conflict
from adeproj.projects.clones import lfs, partial, replacing, submodules
from adeproj.projects.clones.clone import Clone
from adeproj.projects.clones.following import submodules_following
from adeproj.projects.git import GitError, commit_of, git, is_ancestor
from adeproj.projects.lanes import reading, services
from adeproj.projects.models import Lane

landed = Signal()
"""With `lane`."""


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


def merge_of(lane: Lane, commit: str) -> tuple[str, str]:
    """The commit of its base branch now, and after a local merge. No branch is moved."""
    root = Path(lane.project.root)
    if not (tip := commit_of(root, f"refs/heads/{lane.base_branch}")):
        raise Conflict(f"The branch {lane.base_branch} is gone.")
    merged = _merged(lane, tip, commit)
    partial.fetch_commits(root, merged)
    if git(root, "diff", "--name-only", tip, merged, "--", ".ade"):
        raise Conflict("It changes .ade, where the server keeps memory and lanes. Merge it yourself.")
    lfs.check_change(root, tip, merged)
    submodules.check_change(root, tip, merged)
    return tip, merged


def merge_locally(lane: Lane, commit: str) -> None:
    """Into its base branch. Where that is checked out, a file with changes of its own stops it."""
    root, ref = Path(lane.project.root), f"refs/heads/{lane.base_branch}"
    with services.repository_lock(lane.project):
        if operation := reading.operation_in(root):  # to abort it would put the branch back
            raise Conflict(f"A {operation} is under way in the primary lane. Finish or abort it first.")
        fork, (tip, merged) = reading.fork_point(lane, commit), merge_of(lane, commit)
        if reading.current_branch(root) == lane.base_branch:
            replacing.check_move(Clone.at(root), merged, since=tip)
            # A submodule with edits of the user's stays where it is, as after their own merge.
            with submodules_following(root, must_follow=False):
                _fast_forward(root, tip, merged)
        elif elsewhere := git(root, "for-each-ref", "--format=%(worktreepath)", ref):
            raise Conflict(f"{lane.base_branch} is checked out at {elsewhere}, which the server does not change.")
        else:
            git(root, "update-ref", "--no-deref", ref, merged, tip, writes="refs")
    record_landing(lane, commit, fork=fork, merged=merged)


def record_landing(lane: Lane, commit: str, *, fork: str, merged: str) -> None:
    services.update(lane, landed_commit=commit, base_commit=fork, merge_commit=merged, landed_at=timezone.now())
    landed.send(Lane, lane=lane)


def _fast_forward(root: Path, tip: str, merged: str) -> None:
    try:
        git(root, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", merged, writes="checkout")
    except GitError:
        touched = git(root, "diff", "--name-only", "--no-renames", "-z", tip, merged, "--").split("\0")
        if clashes := ", ".join(change.path for change in reading.changes_in(root) if change.path in touched):
            raise Conflict(
                f"The project's folder has uncommitted changes to {clashes}. Commit or stash them, and approve again."
            ) from None
        raise


def _merged(lane: Lane, tip: str, commit: str) -> str:
    root = Path(lane.project.root)
    if is_ancestor(root, commit, tip):
        return tip
    if is_ancestor(root, tip, commit):
        return commit
    trial = try_merge(root, tip, commit)
    if trial.conflicts:
        raise Conflict(f"It conflicts with {lane.base_branch} in {', '.join(trial.conflicts)}. Have it rebased first.")
    return git(root, "commit-tree", "-p", tip, "-p", commit, "-m", f"Merge {lane.name}", trial.tree, writes="checkout")
