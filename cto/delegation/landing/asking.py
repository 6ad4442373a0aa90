"""Asking for a lane or a pull request to land."""

from pathlib import Path

from adeproj.core.errors import Conflict
from adeproj.environments.provisions import provision_of
from adeproj.projects.access import Member
from adeproj.projects.git import commit_of
from adeproj.projects.github import pulls
from adeproj.projects.github.client import GitHub
from adeproj.projects.github.merging import Method
from adeproj.projects.lanes import merging, reading, stacks
from adeproj.projects.models import Lane, PullRequest
from adeproj.walls.asking import Answer, ask
from adeproj.walls.models import Draft
from cto.delegation import reports, work_status
from cto.delegation.acts.land import Land
from cto.delegation.landing import doubts, preview
from cto.delegation.models import WorkSettings
from cto.delegation.pull_requests.watching import open_pull_of, take_note


def request(member: Member, act: Land) -> Answer:
    """Hold a landing for a yes, or queue one that needs none. One that is in the queue already stays as it is."""
    approved = Draft.objects.filter(project=member.project, kind=Land.kind, payload__commit=act.commit)
    for draft in approved.filter(status__in=(Draft.Status.APPROVED, Draft.Status.SENDING)):
        if act.outdates(Land.parse(draft.payload)):
            return Answer.of(draft)
    if not (act.lane_id or WorkSettings.of(member.project.pk).test_command):
        _add_doubt(act, doubts.NO_CHECKS)
    if act.change:
        act.change.subject = provision_of(member.project.pk).mask.apply(act.change.subject)
    return ask(member, act)


def of_lane(lane: Lane) -> Land:
    """Return the landing of a lane: through its pull request if it has one, and else by a local merge."""
    if lane.is_primary:
        raise Conflict("The primary lane is where the others land. listLanes gives those.")
    if pull := open_pull_of(lane):
        act = of_pull(GitHub(lane.project_id, pull.repository), pull.number, lane, None)
        if act.lanes_commit:
            at = f"Pull request #{pull.number} is at {act.commit[:10]}, and the lane at {act.lanes_commit[:10]}."
            raise Conflict(f"{at} Push it.")
        return act
    root = Path(lane.project.root)
    act = as_it_stands(lane, merging.local_tip(root, stacks.target_of(lane)))
    assert act.change
    if act.change.conflicts and not work_status.worker_in(lane):
        files = ", ".join(act.change.conflicts)
        raise Conflict(f"It conflicts with {act.into} in {files}. Rebase it, or start work in it that does so.")
    if not (act.change.conflicts or act.change.after):  # so that this is told now, and not after a yes
        tip = merging.local_tip(root, act.into)
        try:
            merging.check_local_landing(root, tip, merging.merge_onto(root, tip, act.commit, lane.name))
        except merging.MergeConflict:  # other work has only just landed
            if not work_status.worker_in(lane):  # the queue would send it back to its worker
                raise
    return act


def as_it_stands(lane: Lane, tip: str) -> Land:
    """Return the landing of a lane's present commit on a base that is at `tip`. GitHub is not asked."""
    commit, into = reading.head_of(lane), stacks.target_of(lane)
    change = preview.change_of(lane, commit, tip)
    if commit == reading.landed_commit_of(lane) or not change.commits:
        raise Conflict(f"The lane {lane} has no commit that {into} lacks.")
    if not change.files:
        raise Conflict(f"The commits of the lane {lane} add up to no change.")
    act = Land(
        title=lane.name,
        commit=commit,
        into=into,
        proof=preview.describe_proof(lane, commit),
        change=change,
        lane_id=lane.pk,
    )
    _add_doubt(act, preview.foreseen_doubt(lane, commit, into, tip))
    return act


def of_pull(github: GitHub, number: int, lane: Lane | None, method: Method | None) -> Land:
    """Return the landing of a pull request, which need not be a lane's."""
    pull = pulls.get(github, number)
    if lane:
        take_note(lane, github.repository, pull)
    if pull.state != PullRequest.State.OPEN:
        raise Conflict(f"Pull request #{number} is {pull.state}.")
    lane = None if lane and lane.deleted_at else lane
    act = Land(
        title=pull.title,
        commit=pull.commit,
        into=pull.base,
        proof=preview.describe_proof(lane, pull.commit),
        lane_id=lane.pk if lane else None,
        repository=github.repository,
        number=number,
        method=method,
        checks=pulls.overall(pulls.checks_of(github, pull.commit)),
    )
    if lane:
        _add_lanes_part(act, lane)
    return act


def _add_lanes_part(act: Land, lane: Lane) -> None:
    root = Path(lane.project.root)
    if parent := stacks.parent_of(lane):
        raise Conflict(f"The lane {lane} was made on the lane {parent}, which must land first.")
    if (head := reading.head_of(lane)) != act.commit:
        act.lanes_commit = head
    tip = commit_of(root, f"refs/remotes/origin/{act.into}") or reading.tip_of(root, act.into)
    _add_doubt(act, preview.foreseen_doubt(lane, act.commit, act.into, tip))
    if tip and commit_of(root, act.commit):
        act.change = preview.change_of(lane, act.commit, tip)
        act.proof = f"{act.proof} {reports.what_it_carries(lane, act.commit)}".strip()


def _add_doubt(act: Land, doubt: doubts.Doubt | None) -> None:
    if doubt:
        act.doubt = doubt.kind
        act.unproven = doubt.reason
