from pathlib import Path
from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.chat.inputs.outward import GitPush
from adeproj.core.errors import Conflict
from adeproj.core.wire import Wire
from adeproj.environments.masked_commands import masked
from adeproj.environments.provisions import provision_of
from adeproj.projects.access import Member, project_command
from adeproj.projects.lanes import changing, merging, reading, services
from adeproj.projects.lanes.uncommitted import uncommitted_in
from adeproj.projects.models import Lane
from adeproj.projects.topics import announce_project
from adeproj.walls.asking import Answer, ask
from adeproj.walls.git import transport
from adeproj.walls.git.pushing import ask_to_push
from adeproj.walls.models import Draft
from adeproj.walls.policy import policy_of
from cto.delegation import work_status
from cto.delegation.actions.lane_args import ChangeLane, ReadLane
from cto.delegation.acts.change_checkout import ChangeCheckout
from cto.delegation.acts.change_checkout.steps import GitStep

MOST_CHANGES = 200


class Status(Wire):
    lane_id: UUID
    branch: str
    head: str
    ahead: int | None
    behind: int | None
    """Of its base, or of what the primary lane's branch follows, as last fetched."""
    operation: reading.Operation | None
    change_count: int
    changes: list[reading.Change]
    """The first of them."""

    @classmethod
    def of(cls, lane: Lane) -> "Status":
        folder, head, upstream = reading.checkout_of(lane), reading.head_of(lane), reading.upstream_of(lane)
        changes = reading.changes_in(folder)
        return cls(
            lane_id=lane.pk,
            branch=reading.current_branch(folder),
            head=head,
            ahead=reading.count_commits(folder, f"{upstream}..{head}") if head and upstream else None,
            behind=reading.count_commits(folder, f"{head}..{upstream}") if head and upstream else None,
            operation=reading.operation_in(folder),
            change_count=len(changes),
            changes=changes[:MOST_CHANGES],
        )


class Waiting(Wire):
    """Set if nothing has been changed yet, since an agent's step in the primary lane waits for a yes."""

    status: Draft.Status | None = None
    what: str | None = None
    request_id: UUID | None = None
    note: str | None = None


class AfterStep(Status, Waiting):
    """`status` comes first, as in the gate's other answers, which is how the page knows a draft."""


class Latest(ReadLane):
    limit: int = Field(20, ge=1, le=500)


class Commits(Wire):
    commits: list[reading.Commit]


class Branches(Wire):
    current: str
    branches: list[reading.Branch]


class Stashes(Wire):
    stashes: list[changing.Stash]


class SimulateMerge(ReadLane):
    other_lane_id: str | None = None


class Trial(Wire):
    merges_cleanly: bool
    conflicts: list[str]


class ConflictStatus(Trial):
    """Of a merge with its base."""

    in_progress: reading.ConflictState


class Commit(ChangeLane):
    message: str = Field(pattern=r"\S", max_length=20_000)
    stage_all: bool = True


class PushLane(GitPush, ChangeLane):
    pass


class Pull(ChangeLane):
    mode: changing.PullMode = "ff-only"


class Checkout(ChangeLane):
    branch: str
    create: bool = False


class Stash(ChangeLane):
    message: str = Field("stashed", max_length=200)


def _change(member: Member, args: ChangeLane, step: GitStep) -> AfterStep:
    if work_status.is_in_use(lane := args.lane(member)):
        raise Conflict(work_status.IN_USE.format(lane))
    folder = reading.checkout_of(lane)
    by_agent = member.turn_id is not None
    if by_agent and lane.is_primary and step.may_touch(work := uncommitted_in(folder)):
        step.check(folder, work)
        held = ask(member, ChangeCheckout(lane_id=lane.pk, step=step, work=work))
        return AfterStep.model_validate(dict(held) | dict(Status.of(lane)))
    with services.repository_lock(member.project):
        step.apply(folder, by_agent=by_agent)
    announce_project(member.project.pk)
    return AfterStep(**dict(Status.of(lane)))


@project_command("git.status", Role.VIEWER)
@masked
def status(member: Member, args: ReadLane) -> Status:
    """A lane's branch and uncommitted changes."""
    return Status.of(args.lane(member))


@project_command("git.fetch", Role.MEMBER, repeatable=True)
@masked
def fetch(member: Member, args: ReadLane) -> Status:
    """Fetch from the project's own remotes."""
    lane = args.lane(member)
    transport.fetch(policy_of(member.project.pk))
    return Status.of(lane)


@project_command("git.listRecentCommits", Role.VIEWER)
@masked
def list_recent_commits(member: Member, args: Latest) -> Commits:
    """A lane's latest commits."""
    return Commits(commits=reading.commits_in(reading.checkout_of(args.lane(member)), "HEAD", limit=args.limit))


@project_command("git.listBranches", Role.VIEWER)
@masked
def list_branches(member: Member, args: Latest) -> Branches:
    """Local and remote branches, latest first."""
    folder = reading.checkout_of(args.lane(member))
    return Branches(current=reading.current_branch(folder), branches=reading.branches_in(folder)[: args.limit])


@project_command("git.stashList", Role.VIEWER)
@masked
def stash_list(member: Member, args: ReadLane) -> Stashes:
    """The stashes of a lane's branch."""
    return Stashes(stashes=changing.stashes(reading.checkout_of(args.lane(member))))


@project_command("git.getConflictState", Role.VIEWER)
@masked
def get_conflict_state(member: Member, args: ReadLane) -> reading.ConflictState:
    """The merge or rebase under way, and its conflicts."""
    return reading.conflict_state(reading.checkout_of(args.lane(member)))


@project_command("git.getConflictStatus", Role.MEMBER, repeatable=True)
@masked
def get_conflict_status(member: Member, args: ReadLane) -> ConflictStatus:
    """Whether a lane conflicts with its base."""
    lane = args.lane(member)
    trial = _try_merge(lane, reading.upstream_of(lane) or reading.head_of(lane))
    return ConflictStatus(**dict(trial), in_progress=reading.conflict_state(lane.folder))


@project_command("git.simulateMerge", Role.MEMBER, repeatable=True)
@masked
def simulate_merge(member: Member, args: SimulateMerge) -> Trial:
    """Try a merge of two lanes' commits, changing neither."""
    return _try_merge(args.lane(member), reading.head_of(services.find(member.project, args.other_lane_id)))


def _try_merge(lane: Lane, other: str) -> Trial:
    conflicts = merging.try_merge(Path(lane.project.root), other, reading.head_of(lane)).conflicts
    return Trial(merges_cleanly=not conflicts, conflicts=conflicts)


@project_command("git.commit", Role.MEMBER, slow=True)
@masked
def commit(member: Member, args: Commit) -> AfterStep:
    """Commit in a lane."""
    return _change(member, args, GitStep(name="commit", message=args.message, stage_all=args.stage_all))


@project_command("git.push", Role.MEMBER, slow=True)
@masked
def push(member: Member, args: PushLane) -> Answer:
    """Push a lane's own branch. Any other push, or forcing, needs a person's yes."""
    folder = reading.checkout_of(args.lane(member))
    return ask_to_push(member, args.wanted(), folder, provision_of(member.project.pk).mask)


@project_command("git.pull", Role.MEMBER, slow=True)
@masked
def pull(member: Member, args: Pull) -> AfterStep:
    """Fetch, then take in a lane's base, or the primary lane's upstream."""
    lane, policy = args.lane(member), policy_of(member.project.pk)
    if transport.own_names(policy):
        transport.fetch(policy)
    if not (upstream := reading.upstream_of(lane)):
        raise Conflict(f"The lane {lane} has no branch to take in.")
    return _change(member, args, GitStep(name="pull", source=upstream, mode=args.mode))


@project_command("git.undoLastHeadChange", Role.MEMBER, slow=True)
@masked
def undo(member: Member, args: ChangeLane) -> AfterStep:
    """Move a lane's branch back one step. What is undone is kept."""
    return _change(member, args, GitStep(name="undo"))


@project_command("git.redoLastHeadChange", Role.MEMBER, slow=True)
@masked
def redo(member: Member, args: ChangeLane) -> AfterStep:
    """Take back that undo."""
    return _change(member, args, GitStep(name="redo"))


@project_command("git.checkoutBranch", Role.MEMBER, slow=True)
@masked
def checkout_branch(member: Member, args: Checkout) -> AfterStep:
    """Switch a lane to another branch of its own."""
    return _change(member, args, GitStep(name="switch", branch=args.branch, create=args.create))


@project_command("git.stashPush", Role.MEMBER, slow=True)
@masked
def stash_push(member: Member, args: Stash) -> AfterStep:
    """Stash a lane's changes, new files too."""
    return _change(member, args, GitStep(name="stash", message=args.message))


@project_command("git.stashPop", Role.MEMBER, slow=True)
@masked
def stash_pop(member: Member, args: ChangeLane) -> AfterStep:
    """Bring back a lane's latest stash."""
    latest = changing.latest_stash(reading.checkout_of(args.lane(member)))
    return _change(member, args, GitStep(name="pop", source=latest.commit, message=latest.message))


@project_command("git.rebaseContinue", Role.MEMBER, slow=True)
@masked
def rebase_continue(member: Member, args: ChangeLane) -> AfterStep:
    """Go on with a rebase whose conflicts are resolved."""
    return _change(member, args, GitStep(name="continue"))


@project_command("git.rebaseAbort", Role.MEMBER, slow=True)
@masked
def rebase_abort(member: Member, args: ChangeLane) -> AfterStep:
    """Give up a rebase. Edits go to a branch aborted-*."""
    return _change(member, args, GitStep(name="abort_rebase"))


@project_command("git.mergeAbort", Role.MEMBER, slow=True)
@masked
def merge_abort(member: Member, args: ChangeLane) -> AfterStep:
    """Give up a merge. Edits go to a branch aborted-*."""
    return _change(member, args, GitStep(name="abort_merge"))
