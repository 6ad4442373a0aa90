"""Lanes, work and proof as callers see them."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import F, QuerySet
from pydantic import Field

from adeproj.chat.models import Session
from adeproj.chat.surfaces import surface_of
from adeproj.chat.turns import roster
from adeproj.chat.turns.roster import Activity, activities_of
from adeproj.core.wire import Json, Timestamp, Wire
from adeproj.projects.lanes import reading
from adeproj.projects.lanes.status import LaneStatus
from adeproj.projects.models import Lane, Project
from cto.delegation import work_status
from cto.delegation.landing import rules as landing_rules
from cto.delegation.landing.summaries import LandingSummary, Places
from cto.delegation.models import Delegation, Landing, Verification, WorkSettings
from cto.delegation.records import WorkRecords
from cto.delegation.review.findings import ReviewSummary

Verdict = Verification.Verdict


class PullSummary(Wire):
    repository: str
    number: int
    url: str
    state: str
    merge_queue: bool = Field(validation_alias="in_merge_queue")
    """It waits in GitHub's merge queue."""

    @classmethod
    def latest_of(cls, lane: Lane) -> "PullSummary | None":
        rows = list(lane.pull_requests.all())
        return cls.model_validate(rows[-1], from_attributes=True) if rows else None


class LaneSummary(Wire):
    lane_id: UUID
    name: str
    description: str | None
    is_primary: bool
    base_branch: str | None
    pull_request: PullSummary | None
    lands_on: str | None
    """The base branch, or that of the lowest lane beneath it."""
    has_folder: bool
    """A missing one is made again from its branch when it is needed."""
    landed_at: Timestamp | None
    archived_at: Timestamp | None
    deleted_at: Timestamp | None

    @classmethod
    def of(cls, lane: Lane, status: LaneStatus | None = None) -> "LaneSummary":
        status = status or LaneStatus(lane.project)
        has_landed = status.has_landed(lane)
        return cls(
            lane_id=lane.pk,
            name=lane.name,
            description=lane.description or None,
            is_primary=lane.is_primary,
            base_branch=lane.base_branch or None,
            lands_on=status.target_of(lane) or None,
            has_folder=reading.has_checkout(lane),
            pull_request=PullSummary.latest_of(lane),
            landed_at=lane.landed_at if has_landed or not lane.landed_commit else None,
            archived_at=lane.archived_at,
            deleted_at=lane.deleted_at,
        )


class ProofSummary(Wire):
    proof_id: UUID
    verdict: Verdict
    reason: str
    commit: str
    stale: bool
    """The lane has moved on to another commit."""
    live: bool
    attempt: int
    flagged_tests: list[Json]
    """Each has a `path` and a `change`."""
    uncommitted: list[str]
    at: Timestamp

    @classmethod
    def of(cls, proof: Verification, head: str) -> "ProofSummary":
        names = ("verdict", "reason", "commit", "live", "attempt", "flagged_tests", "uncommitted")
        fields = {name: getattr(proof, name) for name in names}
        return cls(proof_id=proof.pk, stale=work_status.is_stale(proof, head), at=proof.created_at, **fields)


class Progress(Wire):
    stage: work_status.Stage
    done: bool
    """Its last commit is verified, has not failed to land, and is proved on the live site where that is called for."""
    needs_live_proof: bool
    attempt: int
    max_attempts: int
    asked_by: str
    checks: list[str]
    proof: ProofSummary | None
    live_proof: ProofSummary | None
    review: ReviewSummary | None
    """Of the commit that `proof` is about."""
    after: list[UUID]
    """The work that must land before it starts."""
    plan_id: UUID | None
    landing: LandingSummary | None
    """The latest of its present commit."""
    problem: str | None
    setup_problem: str | None
    """Why its lane could not be set up before it began."""
    needs_yes_because: str | None
    """Why it does not land by itself, where verified work does."""

    @classmethod
    def of(
        cls, delegation: Delegation, status: LaneStatus, rules: WorkSettings, records: WorkRecords, places: Places
    ) -> "Progress":
        lane = delegation.lane
        proof = records.latest_proof(delegation)
        live = records.latest_proof(delegation, live=True)
        head = status.head_of(lane)
        stage = work_status.stage_of(
            delegation, proof, head, has_landed=work_status.is_landed(lane, head, proof, status), records=records
        )
        if not head and status.is_readable and stage in Verdict.values:
            stage = "gone"
        landing = next((each for each in reversed(records.landings[lane.pk]) if each.commit == head), None)
        needs_live = proof and work_status.needs_live_proof(proof, rules)
        is_live = stage == "landed" and live and live.verdict == Verdict.VERIFIED
        review = proof and records.review_of(proof)
        obstacle = landing_rules.obstacle_to(proof, rules, records, status) if proof and stage == "verified" else None
        return cls(
            stage=stage,
            review=review and ReviewSummary.of(review),
            after=[each.pk for each in delegation.after.all()],
            plan_id=delegation.plan_id,
            done=bool(_holds(stage, head, proof, landing) and (is_live or not needs_live)),
            landing=landing and LandingSummary.of(landing, places, status),
            needs_live_proof=bool(needs_live),
            attempt=work_status.attempt_of(delegation, records),
            max_attempts=rules.max_attempts,
            asked_by=delegation.asked_by.username,
            checks=[check.describe() for check in work_status.checks_of(delegation)],
            proof=proof and ProofSummary.of(proof, head),
            live_proof=live and ProofSummary.of(live, head),
            problem=delegation.problem or None,
            setup_problem=delegation.setup_problem or None,
            needs_yes_because=obstacle,
        )


def _holds(stage: work_status.Stage, head: str, proof: Verification | None, landing: Landing | None) -> bool:
    """Return whether the latest that is known of a commit is that it passes. The check of its merge comes later."""
    if stage == "landed" and landing and landing.status == Landing.Status.LANDED and landing.draft_id:
        return landing.is_proven
    if stage == "verified":
        return not (landing and landing.status in (Landing.Status.CONFLICT, Landing.Status.FAILED))
    return stage == "landed" and proof is not None and (proof.verdict, proof.commit) == (Verdict.VERIFIED, head)


class Work(Wire):
    session_id: UUID
    surface: str
    title: str
    provider: str
    model: str
    last_activity_at: Timestamp
    lifecycle: roster.Lifecycle
    ended: str | None
    """Why nobody can write in it."""
    lane: LaneSummary
    delegation: Progress | None
    """Null unless it is a worker."""


class Summarizer:
    """It asks git and the database as often for many chats as for one."""

    def __init__(self, project: Project) -> None:
        self._rules = WorkSettings.of(project.pk)
        self._status = LaneStatus(project)
        self._places = Places(project.pk)

    def head_of(self, lane: Lane) -> str:
        return self._status.head_of(lane)

    def all_work(self, sessions: Iterable[Session]) -> list[Work]:
        activities = activities_of(chats := list(sessions))
        records = _records_of(chats)
        return [self._work(chat, activities[chat.pk], records) for chat in chats if chat.pk in activities]

    def work(self, session: Session) -> Work:
        return self._work(session, None, _records_of([session]))

    def _work(self, session: Session, activity: Activity | None, records: WorkRecords) -> Work:
        assert session.lane is not None
        delegation: Delegation | None = getattr(session, "delegation", None)
        return Work(
            session_id=session.pk,
            surface=session.surface,
            title=session.title,
            provider=session.selection.provider,
            model=session.selection.model,
            last_activity_at=session.last_activity_at,
            lifecycle=roster.lifecycle_of(session, activity),
            ended=surface_of(session).why_ended(session),
            lane=LaneSummary.of(session.lane, self._status),
            delegation=delegation and Progress.of(delegation, self._status, self._rules, records, self._places),
        )


def _records_of(chats: list[Session]) -> WorkRecords:
    return WorkRecords(chat.delegation for chat in chats if hasattr(chat, "delegation"))


def chats_of(project: Project) -> QuerySet[Session]:
    """All but the standing seats, the latest first."""
    chats = project.sessions.filter(identity_key="", deleted_at=None)
    chats = chats.select_related("lane", "delegation__lane", "delegation__asked_by")
    chats = chats.annotate(side_chat_closed_at=F("side_chat__closed_at"))
    return chats.prefetch_related(
        "lane__pull_requests", "delegation__lane__pull_requests", "delegation__after", "delegation__plan"
    ).order_by("-last_activity_at")
