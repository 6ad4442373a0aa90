from itertools import pairwise
from uuid import UUID

from django.utils import timezone
from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.chat.actions.inputs import Request
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.inputs.requests import pending_in
from adeproj.chat.models import Session
from adeproj.chat.sessions import orders
from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, NotFound
from adeproj.core.markdown.plain_text import label_of
from adeproj.core.text import one_line
from adeproj.core.wire import Args, Json, Wire
from adeproj.projects.access import Member, project_command
from adeproj.projects.lanes import folders
from adeproj.projects.lanes.reading import Diff, checkout_of, head_of, landed_commit_of
from adeproj.projects.topics import announce_project
from adeproj.providers.protocol import Effort
from cto.delegation import prerequisites, spawning, work_status
from cto.delegation.checks.schema import Check, Result
from cto.delegation.landing.summaries import LandingSummary
from cto.delegation.models import Delegation, Landing, Verification, WorkSettings
from cto.delegation.summaries import ProofSummary, Summarizer, Work, chats_of
from cto.delegation.verification import live
from cto.identity.model_choice import model_for_work


class Spawn(Args):
    title: str = Field("", max_length=200)
    initial_prompt: str | None = None
    """The whole task"""
    checks: list[Check] = Field(default_factory=list, max_length=20)
    """Run beside the project's test command"""
    lane_id: str | None = None
    """Default: a new lane"""
    after: list[UUID] = Field(default_factory=list, max_length=20)
    """sessionIds that must land first"""
    open_pr: bool = True
    provider: str | None = None
    model_id: str | None = Field(None, max_length=200)
    reasoning_effort: Effort | None = None


class ListWork(Args):
    limit: int = Field(20, ge=1, le=500)


class Roster(Wire):
    total: int
    chats: list[Work]


class Detail(Work):
    requests: list[Request]
    """What it waits for."""
    proofs: list[ProofSummary]
    """The oldest first."""
    round_starts: list[UUID]
    """The proofs with which a new round of attempts begins, after a new message."""
    landings: list[LandingSummary]
    """Its lane's, the oldest first."""


class OfProof(Args):
    proof_id: UUID


class CheckResult(Result):
    description: str
    screenshot_urls: list[str]

    @classmethod
    def of(cls, stored: Json) -> "CheckResult":
        return cls(**{"screenshotUrls": []} | stored, description=Check.parse(stored["check"]).describe())


class Proof(ProofSummary):
    base: str
    results: list[CheckResult]
    diff: Diff | None


def _chat(member: Member, session_id: UUID) -> Session:
    if session := chats_of(member.project).filter(pk=session_id).first():
        return session
    raise NotFound("This project's roster has no such chat. listChats gives those that it has.")


def _worker(member: Member, session_id: UUID) -> Delegation:
    if delegation := Delegation.objects.filter(pk=_chat(member, session_id).pk).first():
        return delegation
    raise Conflict("That chat is no worker, so it has no checks.")


@project_command("work.spawn", Role.MEMBER, slow=True)
def spawn(member: Member, args: Spawn) -> Work:
    """Hand work to a coding agent. When it stops, the server runs the checks on its commit and reports. Don't poll."""
    return start(member, args)


def start(member: Member, args: Spawn, origin: str = "") -> Work:
    delegation = spawning.spawn(
        member,
        model_for_work(member.project.pk, args.provider, args.model_id, args.reasoning_effort),
        title=one_line(args.title) or label_of(args.initial_prompt or "", 60) or "New work",
        prompt=args.initial_prompt,
        lane_id=args.lane_id,
        checks=args.checks,
        open_pr=args.open_pr,
        after=prerequisites.find(member.project, args.after),
        origin=origin,
    )
    return Summarizer(member.project).work(_chat(member, delegation.pk))


@project_command("work.startNow", Role.MEMBER)
def start_now(member: Member, args: OfSession) -> Work:
    """Start a worker without waiting for the work in its `after` to land."""
    prerequisites.stop_waiting(_worker(member, args.session_id))
    return Summarizer(member.project).work(_chat(member, args.session_id))


@project_command("work.list", Role.VIEWER)
def list_work(member: Member, args: ListWork) -> Roster:
    """The project's chats, latest first, with their phases and verdicts."""
    chats = chats_of(member.project).filter(archived_at=None)
    return Roster(total=chats.count(), chats=Summarizer(member.project).all_work(chats[: args.limit]))


@project_command("work.get", Role.VIEWER)
def get(member: Member, args: OfSession) -> Detail:
    """A chat's phase, its verdicts, and what it waits for."""
    session, summarizer = _chat(member, args.session_id), Summarizer(member.project)
    proofs = Verification.objects.filter(delegation=session.pk).select_related("delegation__lane").defer("diff")
    landings = Landing.objects.filter(lane=session.lane_id).select_related("queue", "lane").defer("output", "results")
    return Detail(
        **dict(summarizer.work(session)),
        requests=[*map(Request.of, pending_in(session))],
        proofs=[ProofSummary.of(each, summarizer.head_of(each.delegation.lane)) for each in proofs],
        round_starts=_round_starts([each for each in proofs if not each.live]),
        landings=[*map(LandingSummary.of, landings)],
    )


def _round_starts(proofs: list[Verification]) -> list[UUID]:
    starts = work_status.round_starts(proofs[0].delegation) if proofs else []
    return [
        later.pk for earlier, later in pairwise(proofs) if any(earlier.through < at <= later.through for at in starts)
    ]


@project_command("work.getProof", Role.VIEWER)
def get_proof(member: Member, args: OfProof) -> Proof:
    """A verdict with each check's output, and the diff."""
    proof = Verification.objects.filter(pk=args.proof_id, delegation__lane__project=member.project).first()
    if proof is None:
        raise NotFound("This project has no such proof.")
    summary = ProofSummary.of(proof, Summarizer(member.project).head_of(proof.delegation.lane))
    results = [*map(CheckResult.of, proof.results)]
    return Proof(**dict(summary), base=proof.base, results=results, diff=Diff.parse(proof.diff) if proof.diff else None)


@project_command("work.verify", Role.MEMBER, slow=True)
def verify(member: Member, args: OfSession) -> Work:
    """Check a worker's lane again, with the present test command; or the live site, once it has landed."""
    delegation = _worker(member, args.session_id)
    if work_status.is_busy(delegation) or delegation.is_blocked:
        raise Conflict("The worker has not stopped. It is checked when it does.")
    orders.origin_for(member)  # each verdict wakes the CTO
    lane, proof = delegation.lane, work_status.latest_proof(delegation)
    rules = WorkSettings.of(lane.project_id)
    has_landed = landed_commit_of(lane) and (lane.deleted_at or head_of(lane) == lane.landed_commit)
    if has_landed and proof and work_status.needs_live_proof(proof, rules):
        jobs.make_due(Delegation, delegation.pk, live_until=timezone.now() + live.PATIENCE)
    else:
        checkout_of(folders.restore(lane))
        jobs.make_due(Delegation, delegation.pk, recheck=True, test_command=rules.test_command)
    announce_project(lane.project_id)
    return Summarizer(member.project).work(_chat(member, delegation.pk))
