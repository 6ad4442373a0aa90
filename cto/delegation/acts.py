"""What needs a yes: landing a lane, deleting work that is nowhere else, and changing a person's own checkout."""

from typing import Literal, Self
from uuid import UUID

from adeproj.projects.github.merging import Method
from adeproj.projects.lanes.uncommitted import Uncommitted
from adeproj.projects.lanes.unsaved import Unsaved
from adeproj.projects.models import Lane
from adeproj.walls.acts.base import Act, NotSent
from adeproj.walls.models import Policy
from cto.delegation import standing
from cto.delegation.git_steps import GitStep
from cto.delegation.landing import rules as landing_rules
from cto.delegation.models import WorkSettings


class Land(Act):
    """It names a commit, so what is committed after the yes does not go along."""

    kind = "land"
    sender = "cto.delegation.senders.landing"
    done = "carried out"

    title: str
    commit: str
    into: str
    proof: str
    """What the server has found for this commit."""
    lane_id: UUID | None
    repository: str = ""
    """It and the next three are for a pull request. Without it, the merge is local."""
    number: int | None = None
    method: Method = "merge"
    checks: Literal["passed", "pending", "failed", "none"] = "none"

    def summary(self) -> str:
        what = f"pull request #{self.number} at {self.repository}" if self.repository else f"the lane {self.title}"
        return f"landing of {what} on {self.into}, as of {self.commit[:10]}"

    def check(self, policy: Policy) -> None:
        if not self.repository and Lane.objects.filter(pk=str(self.lane_id), deleted_at__isnull=False).exists():
            raise NotSent("Its lane has been deleted.")

    def outdates(self, earlier: Self) -> bool:
        return (self.lane_id or (self.repository, self.number)) == (
            earlier.lane_id or (earlier.repository, earlier.number)
        )

    def standing_yes(self, policy: Policy) -> str | None:
        lane = self.lane_id and Lane.objects.get(pk=self.lane_id)
        if not lane or self.into != lane.base_branch or self.checks in ("pending", "failed"):
            return None
        if not self.repository and lane.pull_requests.exists():  # to close one is no way round its checks and reviews
            return None
        proof, rules = standing.proof_of(lane, self.commit), WorkSettings.of(policy.pk)
        return "verified-lands" if landing_rules.may_land_by_itself(proof, rules) else None


class DeleteLane(Act):
    kind = "delete_lane"
    sender = "cto.delegation.senders.lanes"
    done = "carried out"

    lane_id: UUID
    name: str
    loses: Unsaved

    def summary(self) -> str:
        lost = f"uncommitted files: {self.loses.file_count}, unpushed commits: {self.loses.commit_count}"
        return f"deletion of the lane {self.name}" + (f" ({lost})" if self.loses else "")

    def check(self, policy: Policy) -> None:
        lane = Lane.objects.get(pk=self.lane_id)
        if lane.deleted_at:
            raise NotSent("The lane has been deleted already.")
        if standing.is_in_use(lane):
            raise NotSent(standing.IN_USE.format(lane))

    def outdates(self, earlier: Self) -> bool:
        return self.lane_id == earlier.lane_id

    def standing_yes(self, policy: Policy) -> str | None:
        return None if self.loses else "nothing-lost"


class ChangeCheckout(Act):
    """An agent's git step in the primary lane. It names the work there, so what is edited later does not go along."""

    kind = "change_checkout"
    sender = "cto.delegation.senders.checkout"
    done = "carried out"

    lane_id: UUID
    step: GitStep
    work: Uncommitted

    def summary(self) -> str:
        return f"{self.step.describe()} in the project's own folder (uncommitted files: {self.work.file_count})"

    def check(self, policy: Policy) -> None:
        if standing.is_in_use(lane := Lane.objects.get(pk=self.lane_id)):
            raise NotSent(standing.IN_USE.format(lane))

    def outdates(self, earlier: Self) -> bool:
        return self.step.name == earlier.step.name
