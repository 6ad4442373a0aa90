"""The rows from which it is worked out where workers stand, read for any number of them at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar
from uuid import UUID

from django.db.models import F, Q
from django.db.models.fields.json import KT

from adeproj.accounts.roles import Role
from adeproj.chat.inputs.requests import pending_among
from adeproj.chat.models import Session, Terminal, Turn
from adeproj.projects.models import Membership, PullRequest
from adeproj.walls.models import Draft
from cto.delegation.models import Delegation, Landing, Plan, Review, Verification

T = TypeVar("T")
BUSY = (*Turn.OPEN, Turn.Status.HELD)


class WorkRecords:
    """Each property is one query or two, made when it is first needed. It is for one look: nothing is read again."""

    def __init__(self, workers: Iterable[Delegation]) -> None:
        self._workers = {worker.pk: worker for worker in workers}
        self._keys = list(self._workers)
        self._lanes = {worker.lane_id for worker in self._workers.values()}

    def latest_proof(self, worker: Delegation, *, live: bool = False) -> Verification | None:
        """Return a worker's last verdict. A live one counts only if it is of what its lane last landed as."""
        return self._proofs.get((worker.pk, live))

    def review_of(self, proof: Verification) -> Review | None:
        return next((each for each in self.reviews[proof.delegation_id] if each.commit == proof.commit), None)

    @cached_property
    def _proofs(self) -> dict[tuple[UUID, bool], Verification]:
        counting = Q(live=False) | Q(commit=F("delegation__lane__merge_commit"))
        rows = Verification.objects.filter(counting, delegation__in=self._keys).values_list("delegation", "live", "pk")
        latest = {(worker, live): key for worker, live, key in rows}
        proofs = list(Verification.objects.filter(pk__in=latest.values()).defer("diff"))
        for proof in proofs:
            proof.delegation = self._workers[proof.delegation_id]
        return {(proof.delegation_id, proof.live): proof for proof in proofs}

    @cached_property
    def messages(self) -> dict[UUID, list[Turn]]:
        """By worker, in their order, without their words."""
        turns = Turn.objects.filter(session__in=self._keys, kind=Turn.Kind.MESSAGE)
        bare = turns.only("session", "position", "status", "origin", "interrupt_requested")
        return _grouped(bare, lambda turn: turn.session_id)

    @cached_property
    def asking(self) -> set[UUID]:
        """The workers that wait for a person's answer."""
        return self._read_asking()

    @cached_property
    def busy(self) -> set[UUID]:
        """The workers that have a turn to take or to finish. It is read apart from `messages`, so it may be newer."""
        turns = Turn.objects.filter(session__in=self._keys, kind=Turn.Kind.MESSAGE, status__in=BUSY)
        return set(turns.values_list("session", flat=True)) | self._read_asking()

    def _read_asking(self) -> set[UUID]:
        return set(pending_among(Session.objects.filter(pk__in=self._keys)).values_list("turn__session", flat=True))

    @cached_property
    def reviews(self) -> dict[UUID, list[Review]]:
        """By worker, the oldest first."""
        return _grouped(Review.objects.filter(delegation__in=self._keys), lambda review: review.delegation_id)

    @cached_property
    def landings(self) -> dict[UUID, list[Landing]]:
        """By lane, the oldest first."""
        rows = Landing.objects.filter(lane__in=self._lanes).select_related("queue", "lane").defer("output", "results")
        return _grouped(rows, lambda landing: landing.lane_id)

    @cached_property
    def open_pulls(self) -> dict[UUID, PullRequest]:
        """By lane, its latest."""
        rows = PullRequest.objects.filter(lane__in=self._lanes, state=PullRequest.State.OPEN)
        return {pull.lane_id: pull for pull in rows}

    @cached_property
    def denied_commits(self) -> set[str]:
        """Those whose landing a person has denied."""
        denied = Draft.objects.filter(project__in=self._projects, kind="land", status=Draft.Status.DENIED)
        return set(denied.values_list(KT("payload__commit"), flat=True))

    @cached_property
    def plans(self) -> dict[UUID, Plan]:
        keys = {worker.plan_id for worker in self._workers.values()} - {None}
        return Plan.objects.select_related("approved_by").in_bulk(keys)

    @cached_property
    def deciders(self) -> set[tuple[UUID, int]]:
        """Each project with each user who may approve its work."""
        roles = [role for role in Role if role.includes(Role.MEMBER)]
        rows = Membership.objects.filter(project__in=self._projects, role__in=roles, user__is_active=True)
        return set(rows.values_list("project", "user"))

    @cached_property
    def origins(self) -> dict[UUID, set[str]]:
        """By lane, the origins of the messages that any of its chats was given."""
        turns = Turn.objects.filter(session__lane__in=self._lanes, kind=Turn.Kind.MESSAGE)
        rows = turns.exclude(status=Turn.Status.CANCELLED).order_by().values_list("session__lane", "origin")
        origins: dict[UUID, set[str]] = defaultdict(set)
        for lane, origin in rows.distinct():
            origins[lane].add(origin)
        return origins

    @cached_property
    def commented(self) -> set[UUID]:
        """The workers that were given comments from their pull requests."""
        return set(Delegation.objects.filter(pk__in=self._keys, has_had_comments=True).values_list("pk", flat=True))

    @cached_property
    def lanes_with_terminals(self) -> set[UUID | None]:
        rows = Terminal.objects.filter(Q(lane__in=self._lanes) | Q(session__lane__in=self._lanes))
        return {lane for pair in rows.values_list("lane", "session__lane") for lane in pair}

    @property
    def _projects(self) -> set[UUID]:
        return {worker.lane.project_id for worker in self._workers.values()}


def _grouped(rows: Iterable[T], key: Callable[[T], UUID | None]) -> dict[UUID, list[T]]:
    groups: dict[UUID, list[T]] = defaultdict(list)
    for row in rows:
        if found := key(row):
            groups[found].append(row)
    return groups
