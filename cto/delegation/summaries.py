"""Lanes, work and proof as callers see them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from django.db.models import QuerySet

from adeproj.chat import roster
from adeproj.chat.activity import Activity, activities_of
from adeproj.chat.models import Session
from adeproj.chat.surfaces import surface_of
from adeproj.core.wire import Json, Timestamp, Wire
from adeproj.projects.git import GitError
from adeproj.projects.lanes import reading
from adeproj.projects.models import Lane, Project
from cto.delegation import standing
from cto.delegation.landing import rules as landing_rules
from cto.delegation.models import Delegation, Verification, WorkSettings

Verdict = Verification.Verdict


class PullSummary(Wire):
    repository: str
    number: int
    url: str
    state: str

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
    landed_at: Timestamp | None
    archived_at: Timestamp | None
    deleted_at: Timestamp | None

    @classmethod
    def of(cls, lane: Lane) -> "LaneSummary":
        return cls(
            lane_id=lane.pk,
            name=lane.name,
            description=lane.description or None,
            is_primary=lane.is_primary,
            base_branch=lane.base_branch or None,
            pull_request=PullSummary.latest_of(lane),
            landed_at=lane.landed_at,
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
        return cls(proof_id=proof.pk, stale=standing.is_stale(proof, head), at=proof.created_at, **fields)


class Progress(Wire):
    stage: standing.Stage
    done: bool
    """Its last commit is verified, and on the live site too where that is called for."""
    needs_live_proof: bool
    attempt: int
    max_attempts: int
    asked_by: str
    checks: list[str]
    proof: ProofSummary | None
    live_proof: ProofSummary | None
    problem: str | None
    setup_problem: str | None
    """Why its lane could not be set up before it began."""
    needs_yes_because: str | None
    """Why it does not land by itself, where verified work does."""

    @classmethod
    def of(cls, delegation: Delegation, head: str, rules: WorkSettings) -> "Progress":
        proof, live = standing.latest_proof(delegation), standing.latest_proof(delegation, live=True)
        stage, needs_live = (
            standing.stage_of(delegation, proof, head),
            proof and standing.needs_live_proof(proof, rules),
        )
        holds = proof and proof.verdict == Verdict.VERIFIED and not standing.is_stale(proof, head)
        is_live = stage == "landed" and live and live.verdict == Verdict.VERIFIED
        return cls(
            stage=stage,
            done=bool(holds and stage in ("verified", "landed") and (is_live or not needs_live)),
            needs_live_proof=bool(needs_live),
            attempt=standing.attempt_of(delegation),
            max_attempts=rules.max_attempts,
            asked_by=delegation.asked_by.username,
            checks=[check.describe() for check in standing.checks_of(delegation)],
            proof=proof and ProofSummary.of(proof, head),
            live_proof=live and ProofSummary.of(live, head),
            problem=delegation.problem or None,
            setup_problem=delegation.setup_problem or None,
            needs_yes_because=landing_rules.obstacle_to(proof, rules) if proof and stage == "verified" else None,
        )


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
    """It asks git once, for all of a project's lanes."""

    def __init__(self, project: Project) -> None:
        self._rules, self._heads = WorkSettings.of(project.pk), dict[str, str]()
        with suppress(GitError):  # the roster is of use even when the folder is gone
            self._heads = reading.heads_in(Path(project.root))

    def head_of(self, lane: Lane) -> str:
        return lane.landed_commit if lane.deleted_at else self._heads.get(lane.path, "")

    def all_work(self, sessions: Iterable[Session]) -> list[Work]:
        activities = activities_of(chats := list(sessions))
        return [self.work(chat, activities[chat.pk]) for chat in chats if chat.pk in activities]

    def work(self, session: Session, activity: Activity | None = None) -> Work:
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
            lane=LaneSummary.of(session.lane),
            delegation=delegation and Progress.of(delegation, self.head_of(session.lane), self._rules),
        )


def chats_of(project: Project) -> QuerySet[Session]:
    """All but the standing seats, the latest first."""
    chats = project.sessions.filter(identity_key="", deleted_at=None)
    chats = chats.select_related("lane", "delegation__lane", "delegation__asked_by")
    return chats.prefetch_related("lane__pull_requests").order_by("-last_activity_at")
