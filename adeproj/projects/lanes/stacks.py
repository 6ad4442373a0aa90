"""Lanes that were made on another lane's branch."""

from pathlib import Path

from django.db.models import QuerySet

from adeproj.core.errors import Conflict, Refusal
from adeproj.projects.git import commit_of, git, is_ancestor
from adeproj.projects.lanes import changing, folders, reading, services
from adeproj.projects.models import Lane
from adeproj.sandbox.repository import LANE_BRANCHES, branches_of


class CannotFollow(Conflict):
    """The lane's own commits, which begin after `start`, conflict with `onto` in these files."""

    def __init__(self, start: str, onto: str, files: list[str]) -> None:
        super().__init__(f"It conflicts with the lane on which it was made, in {', '.join(files)}.")
        self.start = start
        self.onto = onto
        self.files = files


def parent_of(lane: Lane) -> Lane | None:
    """Return the lane on whose branch this one stands. It may have been deleted."""
    if not lane.base_branch.startswith(LANE_BRANCHES):
        return None
    key = lane.base_branch.removeprefix(LANE_BRANCHES).partition("/")[0]
    return lane.project.lanes.filter(is_primary=False, path__endswith=f"-{key}").exclude(pk=lane.pk).last()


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


def inherits_commits(lane: Lane) -> bool:
    """Return whether a lane stands on commits of its parent that have not landed."""
    parent = parent_of(lane)
    root = Path(lane.project.root)
    if not parent or is_ancestor(root, lane.base_commit, reading.tip_of(root, target_of(lane))):
        return False
    return not _has_landed_beneath(lane, parent, lane.base_commit, "")


def follow(lane: Lane) -> None:
    """Move a lane onto its parent's latest commit or, once the parent has landed, onto the parent's own base.

    The caller has seen to it that no chat is at work in the lane.
    """
    if not (parent := parent_of(lane)):
        return
    root = Path(lane.project.root)
    start = reading.fork_point(lane, reading.head_of(lane))
    parents_tip = commit_of(root, f"refs/heads/{lane.base_branch}")
    if _has_landed_beneath(lane, parent, start, parents_tip):
        onto = reading.tip_of(root, parent.base_branch)
        if not is_ancestor(root, start, onto):  # the parent was squashed or rebased on its way
            _rebase(lane, start, onto)
        _stand_on(lane, parent.base_branch)
    elif not parents_tip:
        _stand_on(lane, parent.base_branch)
    elif parents_tip != lane.base_commit:
        if start != parents_tip:
            _rebase(lane, start, parents_tip)
        services.update(lane, base_commit=parents_tip)


def _has_landed_beneath(lane: Lane, parent: Lane, start: str, parents_tip: str) -> bool:
    root = Path(lane.project.root)
    if landed := reading.landed_commit_of(parent):
        stands_on_more = start != landed and is_ancestor(root, landed, start)
        is_news = parent.landed_at is not None and parent.landed_at > lane.created_at
        return not stands_on_more and (is_news or parents_tip in ("", landed))
    # A person may have merged it with git.
    has_commits = parents_tip not in ("", parent.base_commit) and parents_tip == start
    return has_commits and is_ancestor(root, parents_tip, reading.tip_of(root, parent.base_branch))


def _stand_on(lane: Lane, branch: str) -> None:
    root = Path(lane.project.root)
    tip = reading.tip_of(root, branch)
    fork = git(root, "merge-base", reading.head_of(lane), tip) if tip else lane.base_commit
    services.update(lane, base_branch=branch, base_commit=fork)
    follow(lane)  # that may be another lane's branch


def _rebase(lane: Lane, start: str, onto: str) -> None:
    folders.restore(lane)
    folder = lane.folder
    with services.repository_lock(lane.project):
        has_edits = any(change.state != "??" for change in reading.changes_in(folder))
        if has_edits or reading.operation_in(folder) or not reading.current_branch(folder):
            raise Conflict("It has uncommitted changes, or a git step under way.")
        try:
            changing.move_onto(folder, start, onto)
        except Refusal:
            conflicts = reading.conflict_state(folder).conflicts
            if reading.operation_in(folder):
                changing.abort(folder, "rebase")
            if conflicts:
                raise CannotFollow(start, onto, conflicts) from None
            raise
