from pathlib import Path
from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.core.errors import Conflict
from adeproj.core.wire import Args, Wire
from adeproj.environments.masked_commands import masked
from adeproj.projects.access import Member, project_command
from adeproj.projects.git import commit_of
from adeproj.projects.lanes import merging, reading, stacks
from adeproj.projects.lanes.status import LaneStatus
from adeproj.walls.acts.base import card_of
from adeproj.walls.acts.cards import Card
from adeproj.walls.models import Draft
from cto.delegation.actions.lane_args import ChangeLane
from cto.delegation.actions.work import CheckResult
from cto.delegation.acts.land import Land
from cto.delegation.landing import asking, entries
from cto.delegation.landing.summaries import LandingSummary, Places
from cto.delegation.models import BaseHealth, Landing
from cto.delegation.pull_requests.watching import open_pull_of


class ListLandings(Args):
    ended: int = Field(5, ge=0, le=100)
    """How many to give of those that have ended."""


class RedBase(Wire):
    branch: str
    since: str
    is_exact: bool
    """If not, it may have been red for longer."""
    has_moved: bool
    """Its latest commit has not been checked."""


class Landings(Wire):
    queued: list[LandingSummary]
    """In their order."""
    ended: list[LandingSummary]
    """The latest first."""
    red_bases: list[RedBase]


class OfLanding(Args):
    landing_id: UUID


class LandingDetail(LandingSummary):
    output: str
    """Of the checks that are running."""
    results: list[CheckResult]


class PreviewLanding(ChangeLane):
    request_id: UUID | None = None
    """A draft of the lane. The card is then that draft's, with what git has now."""


class Preview(Wire):
    landing: Land | None
    """What its draft would say now, apart from what only GitHub knows."""
    card: Card | None = None
    why_not: str | None


@project_command("landings.list", Role.VIEWER)
def list_landings(member: Member, args: ListLandings) -> Landings:
    """The landing queues, the latest landings, and the base branches that are known to be red."""
    rows = Landing.objects.filter(queue__project=member.project).select_related("queue", "lane__project", "draft")
    rows = rows.defer("output", "results")
    ended = rows.exclude(ended_at=None).order_by("-ended_at")[: args.ended]
    root = Path(member.project.root)
    red_bases = [
        RedBase(
            branch=health.branch,
            since=health.red_since,
            is_exact=health.is_first_red,
            has_moved=reading.tip_of(root, health.branch) != health.red_commit,
        )
        for health in BaseHealth.objects.filter(project=member.project).exclude(red_commit="")
    ]
    places = Places(member.project.pk)
    status = LaneStatus(member.project)
    queued = [LandingSummary.of(each, places, status) for each in rows.filter(status__in=Landing.OPEN)]
    return Landings(queued=queued, ended=[*map(LandingSummary.of, ended)], red_bases=red_bases)


@project_command("landings.get", Role.VIEWER)
def get(member: Member, args: OfLanding) -> LandingDetail:
    """A landing, with what the checks of its merge have printed."""
    landing = entries.find(member.project, args.landing_id)
    results = [*map(CheckResult.of, landing.results)]
    return LandingDetail(**dict(LandingSummary.of(landing)), output=landing.output, results=results)


@project_command("landings.preview", Role.VIEWER)
@masked
def preview(member: Member, args: PreviewLanding) -> Preview:
    """What landing a lane would do now. Nothing is asked for."""
    lane = args.row(member)
    if lane.is_primary:
        return Preview(landing=None, why_not="The primary lane is where the others land.")
    place = "remotes/origin" if open_pull_of(lane) else "heads"
    root, into = Path(member.project.root), stacks.target_of(lane)
    try:
        tip = commit_of(root, f"refs/{place}/{into}") or merging.local_tip(root, into)
        landing = asking.as_it_stands(lane, tip)
    except Conflict as conflict:
        return Preview(landing=None, why_not=str(conflict))
    payload = landing.dump()
    drafts = Draft.objects.filter(project=member.project, kind=Land.kind, payload__commit=landing.commit)
    if args.request_id and (draft := drafts.filter(pk=args.request_id).first()):
        payload = draft.payload | {"change": payload["change"]}
    return Preview(landing=landing, card=card_of(Land.kind, payload), why_not=None)


@project_command("landings.cancel", Role.MEMBER)
def cancel(member: Member, args: OfLanding) -> LandingSummary:
    """Take a landing out of its queue."""
    entries.cancel(member, landing := entries.find(member.project, args.landing_id))
    return LandingSummary.of(landing)
