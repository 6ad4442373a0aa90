"""Work that waits until other work has landed, and then starts from what has landed."""

from collections.abc import Sequence
from pathlib import Path
from uuid import UUID

from django.db import transaction

from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, InvalidArgument, NotFound, Refusal
from adeproj.projects.git import commit_of, is_ancestor
from adeproj.projects.lanes import folders, reading, services, stacks
from adeproj.projects.lanes.status import LaneStatus
from adeproj.projects.models import Lane, Project
from adeproj.projects.topics import announce_project
from adeproj.walls.git import transport
from adeproj.walls.policy import policy_of
from cto.delegation import reports, work_status
from cto.delegation.models import Delegation
from cto.delegation.records import WorkRecords

CANNOT_START = "It can't start."


def find(project: Project, session_ids: Sequence[UUID]) -> list[Delegation]:
    """Return the workers that a caller names in `after`. Refuse any that could never be waited for."""
    found = list(Delegation.objects.filter(lane__project=project, pk__in=session_ids).select_related("lane__project"))
    if missing := set(session_ids) - {each.pk for each in found}:
        raise NotFound(f"after: this project has no worker {min(missing)}. listChats gives those that it has.")
    if len(branches := {stacks.target_of(each.lane) for each in found}) > 1:
        raise InvalidArgument(f"after: that work lands on different branches: {', '.join(sorted(branches))}.")
    status = LaneStatus(project)
    for each in found:
        if each.lane.deleted_at and not has_landed(each, status):
            raise Conflict(f"after: the lane of {reports.quoted(str(each))} was deleted, so it can't land.")
    return found


def check_lane(lane: Lane, earlier: Sequence[Delegation]) -> None:
    """Refuse a lane that could not take in the earlier work, or on which that work may itself depend."""
    if earlier and (lane.delegations.exists() or stacks.children_of(lane).exists()):
        raise InvalidArgument(f"The lane {lane} has other work, for which `after` may wait. Leave laneId out.")
    if earlier and (target := stacks.target_of(earlier[0].lane)) != lane.base_branch:
        raise InvalidArgument(
            f"The work in `after` lands on {target}, which is not this lane's base. Leave laneId out."
        )


def has_landed(delegation: Delegation, status: LaneStatus, records: WorkRecords | None = None) -> bool:
    """Return whether the base branch has this worker's work. What its lane landed before it began doesn't count."""
    lane = delegation.lane
    if lane.landed_at and lane.landed_at > delegation.created_at and status.has_landed(lane):
        return True
    proof = (records or WorkRecords([delegation])).latest_proof(delegation)
    if proof is None or proof.commit == proof.base:
        return False
    if not lane.deleted_at:
        return work_status.is_landed(lane, status.head_of(lane), proof, status)
    # A person may have merged it with git, and then deleted its lane.
    return status.is_readable and status.has_taken_in(status.tip_of(lane.base_branch), proof.commit)


def release(delegation: Delegation, claim: jobs.Claim) -> bool:
    """Move the lane to its base and unblock the worker, if all that it waits for has landed. Return whether it has."""
    lane = delegation.lane
    if lane.deleted_at or lane.project.is_removed:
        return False
    status = LaneStatus(lane.project)
    earlier = list(delegation.after.select_related("lane__project", "session"))
    unlanded = [each for each in earlier if not has_landed(each, status)]
    if lost := next((each for each in unlanded if each.lane.deleted_at), None):
        _tell_once(delegation, f"It waits for {reports.quoted(str(lost))}, whose lane was deleted before it landed.")
    elif lost := next((each for each in unlanded if each.is_called_off), None):
        _tell_once(delegation, f"It waits for {reports.quoted(str(lost))}, which its plan has cancelled or replaced.")
    if unlanded:
        return False
    try:
        start = _move_to_base(
            lane, [each.lane.merge_commit for each in earlier if reading.was_merged_on_github(each.lane)]
        )
    except (Refusal, OSError) as error:
        _tell_once(delegation, f"Its lane could not take in what has landed. {error}")
        return False
    if delegation.problem.startswith(CANNOT_START):
        reports.lower_hand(delegation)
    with claim.holding():
        Delegation.objects.filter(pk=delegation.pk).update(is_blocked=False, start_commit=start)
        announce_project(lane.project_id)
    delegation.refresh_from_db()
    return True


@transaction.atomic
def stop_waiting(delegation: Delegation) -> None:
    """Let a worker start from the base as it is now."""
    if not delegation.is_blocked:
        raise Conflict("That worker waits for no other work.")
    delegation.after.clear()
    jobs.make_due(Delegation, delegation.pk)
    announce_project(delegation.lane.project_id)


def wake_dependents(lane: Lane, **signal: object) -> None:
    def wake() -> None:
        for key in set(Delegation.objects.filter(after__lane=lane, is_blocked=True).values_list("pk", flat=True)):
            jobs.make_due(Delegation, key)

    transaction.on_commit(wake)


def _move_to_base(lane: Lane, merged_on_github: list[str]) -> str:
    """Rebase a lane on the latest commit of its base, and return the lane's new commit."""
    root = Path(lane.project.root)
    tip = reading.tip_of(root, lane.base_branch)
    if not all(is_ancestor(root, merge, tip) for merge in merged_on_github):
        # The fetch after the merge has failed, or the local branch has commits of its own.
        transport.fetch(policy_of(lane.project_id))
        tip = commit_of(root, f"refs/remotes/origin/{lane.base_branch}")
        if not all(is_ancestor(root, merge, tip) for merge in merged_on_github):
            raise Conflict(f"origin/{lane.base_branch} lacks a merge that GitHub has reported.")
    if not tip:
        raise Conflict(f"The branch {lane.base_branch} is gone.")
    head = reading.head_of(folders.restore(lane))
    if not is_ancestor(root, tip, head):
        stacks.rebase(lane, reading.fork_point(lane, head), tip)
    services.update(lane, base_commit=tip)
    return reading.head_of(lane)


@transaction.atomic
def _tell_once(delegation: Delegation, cause: str) -> None:
    if delegation.problem == (problem := f"{CANNOT_START} {cause}"):
        return
    reports.raise_hand(delegation, problem)
    lines = [reports.quoted(cause), f"sessionId {delegation.pk}, laneId {delegation.lane_id}."]
    headline = f"Not started: {delegation}."
    reports.wake_cto(delegation.lane.project_id, delegation.asked_by, headline, lines, origin=reports.PLAN)
