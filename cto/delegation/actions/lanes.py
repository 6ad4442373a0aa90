from pathlib import Path
from typing import Annotated

from django.utils import timezone
from pydantic import Field, StringConstraints

from adeproj.accounts.roles import Role
from adeproj.core.errors import Conflict, InvalidArgument
from adeproj.core.wire import Args, Wire
from adeproj.environments.masked_commands import masked
from adeproj.environments.provisions import provision_of
from adeproj.projects.access import Member, project_command
from adeproj.projects.lanes import reading, services
from adeproj.projects.lanes.status import LaneStatus
from adeproj.projects.lanes.unsaved import Unsaved, unsaved_in
from adeproj.projects.models import Lane
from adeproj.walls.asking import Answer, ask
from cto.delegation import work_status
from cto.delegation.actions.git import Status
from cto.delegation.actions.lane_args import ChangeLane, ReadLane
from cto.delegation.acts.delete_lane import DeleteLane
from cto.delegation.landing import asking
from cto.delegation.review import diffs
from cto.delegation.summaries import LaneSummary

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
MOST_COMMITS = 30


class ListLanes(Args):
    include_archived: bool = False


class Lanes(Wire):
    lanes: list[LaneSummary]


class Inspection(Wire):
    lane: LaneSummary
    status: Status
    commits: list[reading.Commit]
    """The latest of its own."""
    unsaved: Unsaved | None
    """What deleting it would lose."""


class CreateLane(Args):
    name: Name
    description: str = Field("", max_length=2000)
    base_branch: str | None = None


class Rename(ChangeLane):
    name: Name


class Archive(ChangeLane):
    archived: bool = True


class LaneDiff(reading.Diff):
    untracked: list[str]
    """The first of the files that git neither tracks nor ignores."""


class Changes(Wire):
    commit: str
    committed: reading.Diff | None
    """Null for the primary lane."""
    uncommitted: LaneDiff | None
    """Null while the lane has no folder."""


@project_command("lanes.list", Role.VIEWER)
def list_lanes(member: Member, args: ListLanes) -> Lanes:
    """The project's lanes, which are git worktrees. A read with no laneId is of the primary one."""
    lanes = services.lanes_of(member.project).prefetch_related("pull_requests")
    status = LaneStatus(member.project)
    return Lanes(
        lanes=[LaneSummary.of(lane, status) for lane in lanes if args.include_archived or not lane.archived_at]
    )


@project_command("lanes.inspect", Role.VIEWER)
@masked
def inspect_lane(member: Member, args: ReadLane) -> Inspection:
    """A lane's status, its own commits, and what is saved nowhere else."""
    status = Status.of(lane := args.lane(member))
    if lane.is_primary:
        return Inspection(lane=LaneSummary.of(lane), status=status, commits=[], unsaved=None)
    own = f"{reading.fork_point(lane, status.head)}..{status.head}"
    commits = reading.commits_in(lane.folder, own, limit=MOST_COMMITS)
    return Inspection(lane=LaneSummary.of(lane), status=status, commits=commits, unsaved=unsaved_in(lane) or None)


@project_command("lanes.diff", Role.VIEWER)
@masked
def diff(member: Member, args: ReadLane) -> LaneDiff:
    """What a lane has changed, committed or not."""
    head = reading.head_of(lane := args.lane(member))
    fork = reading.fork_point(lane, head) if head else "--cached"
    return _edits_in(lane, fork)


@project_command("lanes.getChanges", Role.VIEWER)
@masked
def get_changes(member: Member, args: ReadLane) -> Changes:
    """A lane's commits as one diff, which is what lands, and apart from it what is not committed."""
    head = reading.head_of(lane := args.row(member))
    committed = None
    if not lane.is_primary:
        committed = _masked(lane, reading.diff_of(Path(lane.project.root), diffs.base_of(lane, head), head))
    uncommitted = reading.from_checkout(lane, lambda: _edits_in(lane, head or "--cached"))
    return Changes(commit=head, committed=committed, uncommitted=uncommitted)


def _edits_in(lane: Lane, since: str) -> LaneDiff:
    tracked = _masked(lane, reading.diff_of(lane.folder, since, without=diffs.credentials_in(lane)))
    return LaneDiff(**dict(tracked), untracked=diffs.untracked_in(lane))


def _masked(lane: Lane, diff: reading.Diff) -> reading.Diff:
    diff.patch = provision_of(lane.project_id).mask.apply_to_start(diff.patch, is_cut=diff.truncated)
    return diff


@project_command("lanes.create", Role.MEMBER, slow=True)
@masked
def create(member: Member, args: CreateLane) -> LaneSummary:
    """Make a lane on a new branch."""
    return LaneSummary.of(
        services.create(member.project, args.name, description=args.description, base_branch=args.base_branch)
    )


@project_command("lanes.rename", Role.MEMBER)
def rename(member: Member, args: Rename) -> LaneSummary:
    """Rename a lane. Its branch and folder stay."""
    return LaneSummary.of(services.update(args.row(member), name=args.name))


@project_command("lanes.archive", Role.MEMBER)
def archive(member: Member, args: Archive) -> LaneSummary:
    """Hide a lane, or show it again. Its files stay."""
    lane = args.row(member)
    if args.archived and work_status.is_in_use(lane):
        raise Conflict(work_status.IN_USE.format(lane))
    return LaneSummary.of(services.update(lane, archived_at=timezone.now() if args.archived else None))


@project_command("lanes.delete", Role.MEMBER, slow=True)
@masked
def delete(member: Member, args: ChangeLane) -> Answer:
    """Delete a lane and its branches. Unpushed work or unsaved files need a person's yes."""
    if (lane := args.row(member)).is_primary:
        raise InvalidArgument("The primary lane is the project's own folder, and is never deleted.")
    return ask(member, DeleteLane(lane_id=lane.pk, name=lane.name, loses=unsaved_in(lane)))


@project_command("lanes.land", Role.MEMBER, slow=True)
@masked
def land(member: Member, args: ChangeLane) -> Answer:
    """Ask for a yes to queue a lane for landing. The server checks the merge first."""
    return asking.request(member, asking.of_lane(args.row(member)))
