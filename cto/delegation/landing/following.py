"""Keeping a lane that was made on another lane on top of it, until both have landed."""

from datetime import timedelta
from pathlib import Path

from django.core.cache import cache
from django.db import transaction

from adeproj.core.background import jobs
from adeproj.core.errors import Refusal
from adeproj.projects.lanes import reading, services, stacks
from adeproj.projects.models import Lane
from adeproj.sandbox.git.repository import LANE_BRANCHES
from adeproj.walls import drafts
from cto.delegation import reports, work_status
from cto.delegation.landing import entries, sending_back
from cto.delegation.models import Delegation, Landing, LandingQueue

WHILE_STACKED = timedelta(seconds=30)
CONFLICT_SECONDS = 86_400
CANNOT_FOLLOW = "It can't follow the lane on which it was made."


def follow_for(delegation: Delegation) -> bool:
    """Move a worker's lane along with the lane beneath it, and return whether that has changed its commit."""
    lane = delegation.lane
    if not _may_follow(lane) or work_status.worker_in(lane) != delegation or work_status.is_busy(delegation):
        return False
    base_branch = lane.base_branch
    try:
        head = reading.head_of(lane)
        _follow(lane)
    except stacks.CannotFollow as conflict:
        _send_back_once(delegation, sending_back.about_parent(conflict), str(conflict))
        return False
    except (Refusal, OSError) as error:
        _raise_hand_once(delegation, f"{CANNOT_FOLLOW} {error}")
        return False
    if delegation.problem.startswith(CANNOT_FOLLOW):
        reports.lower_hand(delegation)
    has_moved = reading.head_of(lane) != head
    has_new_base = lane.base_branch != base_branch
    # A pull request gets its new base when the lane is verified.
    if work_status.latest_proof(delegation) and (has_moved or (has_new_base and lane.pull_requests.exists())):
        delegation.recheck = True
        delegation.save(update_fields=("recheck",))
    if has_new_base:
        entries.wake(lane.project_id, stacks.target_of(lane))
    return has_moved


def follow_without_workers(queue: LandingQueue) -> None:
    """Move the stacked lanes that have no worker. One that can't be moved cleanly is left to its people."""
    stacked = services.lanes_of(queue.project).filter(base_branch__startswith=LANE_BRANCHES, delegations=None)
    for lane in stacked:
        if stacks.target_of(lane) == queue.branch and _may_follow(lane) and not work_status.is_open(lane):
            try:
                _follow(lane)
            except (Refusal, OSError) as error:
                _give_up_landing(lane, error)


def look_again(lane: Lane) -> timedelta | None:
    """Return when to look at the lane beneath again, since a person's commit there tells the server nothing."""
    return WHILE_STACKED if not lane.deleted_at and stacks.parent_of(lane) else None


def wake_children(lane: Lane, **signal: object) -> None:
    for child in stacks.children_of(lane):
        if worker := work_status.worker_in(child):
            jobs.make_due(Delegation, worker.pk)
        else:
            entries.wake(lane.project_id, stacks.target_of(child))


def after_verdict(delegation: Delegation, **signal: object) -> None:
    transaction.on_commit(lambda: wake_children(delegation.lane))


def _give_up_landing(lane: Lane, error: Exception) -> None:
    """Withdraw the lane's queued landing, unless its parent has yet to land, after which it may not need to move."""
    parent = stacks.parent_of(lane)
    if isinstance(error, stacks.CannotFollow) or (
        parent and reading.landed_commit_of(parent) and stacks.awaited_by(lane)
    ):
        for landing in lane.landings.filter(status=Landing.Status.WAITING).select_related("draft"):
            if landing.draft:
                drafts.withdraw(landing.draft, f"{CANNOT_FOLLOW} {error}")


def _follow(lane: Lane) -> None:
    """Move the lane, but don't repeat a rebase that has just met a conflict, since each try rewrites its files."""
    root = Path(lane.project.root)
    tips = (reading.tip_of(root, branch) for branch in (lane.base_branch, stacks.target_of(lane)))
    key = f"cannot-follow:{reading.head_of(lane)}:{':'.join(tips)}"
    if known := cache.get(key):
        raise stacks.CannotFollow(*known)
    try:
        stacks.follow(lane)
    except stacks.CannotFollow as conflict:
        cache.set(key, (conflict.start, conflict.onto, conflict.files), CONFLICT_SECONDS)
        raise


def _may_follow(lane: Lane) -> bool:
    parent = stacks.parent_of(lane)
    if not parent or lane.deleted_at or lane.project.is_removed:
        return False
    return not (work_status.is_in_use(lane) or work_status.is_in_use(parent))


@transaction.atomic
def _send_back_once(delegation: Delegation, message: str, conflict: str) -> None:
    if work_status.messages_of(delegation).filter(origin=work_status.FAILURE, text=message).exists():
        _raise_hand_once(delegation, f"{CANNOT_FOLLOW} {conflict}")
    elif obstacle := sending_back.send_back(delegation, message):
        _raise_hand_once(delegation, f"{CANNOT_FOLLOW} {conflict} {obstacle}")


def _raise_hand_once(delegation: Delegation, problem: str) -> None:
    if delegation.problem != problem:
        reports.raise_hand(delegation, problem)
