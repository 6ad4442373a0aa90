from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from adeproj.accounts.roles import Role
from adeproj.core.background import jobs
from adeproj.core.text import head
from adeproj.core.wire import Args, Wire
from adeproj.environments.masked_commands import masked
from adeproj.environments.provisions import provision_of
from adeproj.projects.access import Member, project_command
from adeproj.projects.github import pulls
from adeproj.projects.github.client import GitHub
from adeproj.projects.github.merging import Method
from adeproj.projects.lanes import reading
from adeproj.projects.models import Lane, PullRequest
from adeproj.walls.acts.pull_request import Body, PullRequestStep, Step, Title
from adeproj.walls.asking import Answer, ask
from adeproj.walls.git import forge
from cto.delegation.actions.lane_args import ChangeLane
from cto.delegation.landing import asking
from cto.delegation.models import Delegation
from cto.delegation.pull_requests import delivery, watching
from cto.delegation.summaries import PullSummary


class ListPulls(Args):
    state: Literal["open", "closed", "all"] = "open"
    limit: int = Field(30, ge=1, le=1000)


class Pulls(Wire):
    pull_requests: list[pulls.Pull]


class OfPull(Args):
    number: int = Field(ge=1)


class PullStatus(pulls.Pull):
    overall: pulls.CheckState | Literal["none"]
    checks: list[pulls.Check]


class Patch(Wire):
    truncated: bool
    patch: str


class Open(ChangeLane):
    title: Title | None = None
    body: Body = ""
    draft: bool = False
    repository: str | None = None
    """owner/name, if not the project's own"""


class Opened(Answer):
    pull_request: PullSummary | None


class WithText(OfPull):
    body: Annotated[Body, StringConstraints(min_length=1)]


class WithBody(OfPull):
    body: Body = ""


class Retitle(OfPull):
    title: Title


class RequestReviewers(OfPull):
    reviewers: list[str] = Field(min_length=1, max_length=15)


class LandPull(OfPull):
    method: Method | None = None


def _lane_of(member: Member, github: GitHub, number: int) -> Lane | None:
    return member.project.lanes.filter(pull_requests__repository=github.repository, pull_requests__number=number).last()


def _take(member: Member, step: Step, args: OfPull, **more: str) -> Answer:
    about = {"step": step, "repository": forge.github_of(member.project.pk).repository}
    return ask(member, PullRequestStep.parse(args.dump() | about | more))


def _review(member: Member, step: Step, args: OfPull) -> Answer:
    return _take(member, step, args, commit=pulls.get(forge.github_of(member.project.pk), args.number).commit)


def _read(member: Member, github: GitHub, number: int) -> pulls.Pull:
    pull = pulls.get(github, number)
    if lane := _lane_of(member, github, number):
        watching.take_note(lane, github.repository, pull)
        if row := lane.pull_requests.filter(repository=github.repository, number=number, in_merge_queue=True).first():
            watching.note_queue(row, github)
        if pull.state == PullRequest.State.OPEN:
            watching.wake(lane)  # so that the worker learns what the caller does
    return pull


@project_command("prs.list", Role.VIEWER)
@masked
def list_pulls(member: Member, args: ListPulls) -> Pulls:
    """The project's pull requests on GitHub."""
    return Pulls(pull_requests=pulls.listed(forge.github_of(member.project.pk), args.limit, state=args.state))


@project_command("prs.getStatus", Role.VIEWER)
@masked
def get_status(member: Member, args: OfPull) -> PullStatus:
    """A pull request and its checks."""
    pull = _read(member, github := forge.github_of(member.project.pk), args.number)
    checks = pulls.checks_of(github, pull.commit)
    return PullStatus(**dict(pull), overall=pulls.overall(checks), checks=checks)


@project_command("prs.getDiff", Role.VIEWER)
@masked
def get_diff(member: Member, args: OfPull) -> Patch:
    """A pull request's diff."""
    patch = pulls.diff(forge.github_of(member.project.pk), args.number)
    kept = head(patch, reading.LONGEST_PATCH)
    shown = provision_of(member.project.pk).mask.apply_to_start(kept, is_cut=kept != patch)
    return Patch(patch=shown, truncated=kept != patch)


@project_command("prs.createFromLane", Role.MEMBER, slow=True)
def create_from_lane(member: Member, args: Open) -> Opened:
    """Push a lane and open its pull request, or bring that up to date."""
    lane = args.lane(member)
    answer = delivery.propose(
        member,
        lane,
        reading.head_of(lane),
        title=args.title or lane.name,
        body=args.body,
        draft=args.draft,
        to=args.repository,
    )
    for key in lane.delegations.values_list("pk", flat=True):  # so that a merge on GitHub is noticed
        jobs.make_due(Delegation, key, problem="")
    return Opened(**dict(answer), pull_request=PullSummary.latest_of(lane))


@project_command("prs.comment", Role.MEMBER, slow=True)
def comment(member: Member, args: WithText) -> Answer:
    """Comment on a pull request."""
    return _take(member, "comment", args)


@project_command("prs.updateTitle", Role.MEMBER, slow=True)
def update_title(member: Member, args: Retitle) -> Answer:
    """Retitle a pull request."""
    return _take(member, "retitle", args)


@project_command("prs.updateBody", Role.MEMBER, slow=True)
def update_body(member: Member, args: WithText) -> Answer:
    """Replace a pull request's description."""
    return _take(member, "describe", args)


@project_command("prs.requestReviewers", Role.MEMBER, slow=True)
def request_reviewers(member: Member, args: RequestReviewers) -> Answer:
    """Ask GitHub users to review."""
    return _take(member, "request_reviewers", args)


@project_command("prs.approve", Role.MEMBER, slow=True)
def approve(member: Member, args: WithBody) -> Answer:
    """Ask for a yes to approve a pull request."""
    return _review(member, "approve", args)


@project_command("prs.requestChanges", Role.MEMBER, slow=True)
def request_changes(member: Member, args: WithText) -> Answer:
    """Review a pull request, asking for changes."""
    return _review(member, "request_changes", args)


@project_command("prs.land", Role.MEMBER, slow=True)
def land(member: Member, args: LandPull) -> Answer:
    """Ask for a yes to merge a pull request."""
    github = forge.github_of(member.project.pk)
    return asking.request(
        member, asking.of_pull(github, args.number, _lane_of(member, github, args.number), args.method)
    )


@project_command("prs.close", Role.MEMBER, slow=True)
def close(member: Member, args: OfPull) -> Answer:
    """Close a pull request unmerged."""
    answer = _take(member, "close", args)
    github = forge.github_of(member.project.pk)
    if (lane := _lane_of(member, github, args.number)) and lane.pull_requests.filter(in_merge_queue=True).exists():
        _read(member, github, args.number)
    return answer
