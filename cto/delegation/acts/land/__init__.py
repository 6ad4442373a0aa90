"""The draft that asks for a landing."""

from typing import Literal, Self
from uuid import UUID

from pydantic import Field

from adeproj.core.wire import Wire
from adeproj.projects.github.merging import Method
from adeproj.projects.lanes import reading, stacks
from adeproj.projects.models import Lane
from adeproj.walls.acts.base import Act, NotSent
from adeproj.walls.acts.cards import Card
from adeproj.walls.models import Policy
from cto.delegation import work_status
from cto.delegation.acts.land.card import landing_card
from cto.delegation.landing import rules
from cto.delegation.landing.doubts import DoubtKind
from cto.delegation.models import WorkSettings
from cto.delegation.pull_requests import clearance


class Change(Wire):
    """What a landing would bring, and what it would leave."""

    subject: str
    start: str
    """The commit after which it begins. If the base lacks that at its turn, more would land than was shown."""
    commits: int
    files: int
    added: int
    removed: int
    checks: list[str]
    """What the merge must pass."""
    behind: int
    """How many commits the base has that the lane lacks."""
    conflicts: list[str]
    left_behind: list[str]
    """The first of the lane's uncommitted files."""
    left_behind_count: int
    after: str | None
    """The lane beneath it, which must land first."""
    review: str = ""
    """How the review of this commit stands."""
    findings: list[str] = Field(default_factory=list)


class Land(Act):
    """It names a commit, so what is committed after the yes does not go along."""

    kind = "land"
    done = "carried out"
    is_queued = True

    title: str
    commit: str
    into: str
    proof: str
    """What the server has found for this commit."""
    unproven: str = ""
    """Why the checks may not be able to prove the merge. A person's yes then lands it even so."""
    doubt: DoubtKind | None = None
    """The kind of that reason. The yes covers no other."""
    change: Change | None = None
    """As it was when the draft was made."""
    lane_id: UUID | None
    lanes_commit: str = ""
    """Where the lane was, if its pull request has another commit."""
    repository: str = ""
    """It and the next three are for a pull request. Without it, the merge is local."""
    number: int | None = None
    method: Method | None = None
    checks: Literal["passed", "pending", "failed", "none"] = "none"

    def card(self) -> Card:
        return landing_card(self)

    def summary(self) -> str:
        what = f"pull request #{self.number} at {self.repository}" if self.repository else f"the lane {self.title}"
        return f"landing of {what} on {self.into}, as of {self.commit[:10]}"

    @property
    def lane(self) -> Lane | None:
        return Lane.objects.select_related("project").get(pk=self.lane_id) if self.lane_id else None

    def why_outdated(self, lane: Lane, head: str) -> str:
        """Return why the draft no longer fits its lane, which is now at `head`."""
        if lane.deleted_at:
            return "Its lane has been deleted."
        if head != (self.lanes_commit or self.commit):
            return f"Its lane has moved on to {head[:10]}." if head else "Its commit is gone."
        if not self.repository and self.into != (target := stacks.target_of(lane)):
            return f"Its lane now lands on {target}."
        return ""

    def check(self, policy: Policy) -> None:
        lane = self.lane
        if lane and (reason := self.why_outdated(lane, "" if lane.deleted_at else reading.head_of(lane))):
            raise NotSent(reason)

    def outdates(self, earlier: Self) -> bool:
        return (self.lane_id or (self.repository, self.number)) == (
            earlier.lane_id or (earlier.repository, earlier.number)
        )

    def standing_yes(self, policy: Policy) -> str | None:
        lane = self.lane
        if not lane or self.unproven or self.into != stacks.target_of(lane) or self.checks in ("pending", "failed"):
            return None
        if not self.repository and lane.pull_requests.exists():  # to close one is no way round its checks and reviews
            return None
        if self.repository and not clearance.has_seen(lane, self.commit, self.checks):
            return None
        proof = work_status.proof_of(lane, self.commit)
        return rules.rule_for(proof, WorkSettings.of(policy.pk))
