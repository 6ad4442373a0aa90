"""Lanes that were made on another lane's branch."""

from pathlib import Path

from django.db.models import QuerySet

from adeproj.core.errors import Conflict, Refusal
from adeproj.projects.git import commit_of, git, is_ancestor
from adeproj.projects.lanes import changing, folders, reading, services
from adeproj.projects.models import Lane
from adeproj.sandbox.git.repository import LANE_BRANCHES, branches_of


class CannotFollow(Conflict):
    """The lane's own commits, which begin after `start`, conflict with `onto` in these files."""

    def __init__(self, start: str, onto: str, files: list[str]) -> None:
        super().__init__(f"It conflicts with the lane on which it was made, in {', '.join(files)}.")
        self.start = start
        self.onto = onto
        self.files = files


def parent_of(lane: Lane) -> Lane | None:
    """Return the lane on whose branch this one stands. It may have been deleted."""
    if not (ending := parents_ending(lane)):
        return None
    return lane.project.lanes.filter(is_primary=False, path__endswith=ending).exclude(pk=lane.pk).last()


def parents_ending(lane: Lane) -> str:
    """Return how the path of the lane beneath this one ends, or nothing if it stands on no lane's branch."""
    key = lane.base_branch.removeprefix(LANE_BRANCHES).partition("/")[0]
    return f"-{key}" if lane.base_branch.startswith(LANE_BRANCHES) else ""


def children_of(lane: Lane) -> QuerySet[Lane]:
    return services.lanes_of(lane.project).filter(base_branch__startswith=str(branches_of(lane.folder)))


def target_of(lane: Lane) -> str:
    """Return the branch on which the lane lands, which is that of the lowest lane beneath it."""
    parent = parent_of(lane)
    return target_of(parent) if parent else lane.base_branch


def awaited_by(lane: Lane) -> Lane | None:
    """Return the lane beneath this one, if it has commits that must land first."""
    if not (parent := parent_of(lane)):
        return None
    root = Path(lane.project.root)
    target = reading.tip_of(root, target_of(lane))
    beneath = filter(None, (lane.base_commit, commit_of(root, f"refs/heads/{lane.base_branch}")))
    return None if all(is_ancestor(root, commit, target) for commit in beneath) else parent


def start_of(lane: Lane, commit: str, tip: str) -> str:
    """Return the commit after which a landing on a branch at `tip` begins. A parent that lands first is left out."""
    fork = reading.fork_point(lane, commit)
    if awaited_by(lane) or fork == reading.landed_commit_of(lane):
        return fork
    return git(Path(lane.project.root), "merge-base", commit, tip)


def inherits_commits(lane: Lane, commit: str) -> bool:
    """Return whether a landing would bring along a deleted parent's commits, or some that were reset away."""
    root = Path(lane.project.root)
    fork = reading.fork_point(lane, commit)
    if awaited_by(lane) or fork == reading.landed_commit_of(lane):
        return False
    return not reading.has_taken_in(root, reading.tip_of(root, target_of(lane)), fork)


def follow(lane: Lane) -> None:
    """Move a lane onto its parent's latest commit or, once the parent has landed, onto the parent's own base.

    The caller has seen to it that no chat is at work in the lane.
    """
    root = Path(lane.project.root)
    while (parent := parent_of(lane)) and not _is_between_commits(lane):
        start = reading.fork_point(lane, reading.head_of(lane))
        parents_tip = commit_of(root, f"refs/heads/{lane.base_branch}")
        if _has_landed_beneath(lane, parent, start, parents_tip):
            onto = reading.tip_of(root, parent.base_branch)
            if not is_ancestor(root, start, onto):  # the parent was squashed or rebased on its way
                rebase(lane, start, onto)
                start = onto
            services.update(lane, base_branch=parent.base_branch, base_commit=start)
        elif not parents_tip:  # its commits may be nowhere else now, so the lane keeps them
            services.update(lane, base_branch=parent.base_branch, base_commit=start)
        else:
            if start != parents_tip:
                rebase(lane, start, parents_tip)
            if lane.base_commit != parents_tip:
                services.update(lane, base_commit=parents_tip)
            return


def _is_between_commits(lane: Lane) -> bool:
    """Return whether a git step is under way, during which HEAD does not say where the lane's own commits begin."""
    if not reading.has_checkout(lane):
        return False
    return bool(reading.operation_in(lane.folder)) or not reading.current_branch(lane.folder)


def _has_landed_beneath(lane: Lane, parent: Lane, start: str, parents_tip: str) -> bool:
    """Return whether the parent's work on which the lane stands, up to `start`, has reached the parent's base."""
    root = Path(lane.project.root)
    if not (landed := reading.landed_commit_of(parent)):
        # A person may have merged or cherry-picked it.
        has_own_commits = parents_tip == start != parent.base_commit
        return has_own_commits and reading.has_taken_in(root, reading.tip_of(root, parent.base_branch), start)
    if start != landed and is_ancestor(root, landed, start):
        return False  # it stands on later commits
    has_landed_since = parent.landed_at is not None and parent.landed_at > lane.created_at
    return has_landed_since or parents_tip in ("", landed)


def rebase(lane: Lane, start: str, onto: str) -> None:
    """Replay the lane's commits after `start` on another commit. A conflict leaves the lane as it was."""
    folders.restore(lane)
    folder = lane.folder
    with services.repository_lock(lane.project):
        if any(change.state != "??" for change in reading.changes_in(folder)):
            raise Conflict("It has uncommitted changes. Commit or stash them.")
        try:
            changing.move_onto(folder, start, onto)
        except Refusal:
            conflicts = reading.conflict_state(folder).conflicts
            if reading.operation_in(folder):
                changing.abort(folder, "rebase")
            if conflicts:
                raise CannotFollow(start, onto, conflicts) from None
            raise
