"""What needs a yes beside a landing: deleting work that is nowhere else, and changing a person's own checkout."""

from typing import Self
from uuid import UUID

from adeproj.projects.lanes.uncommitted import Uncommitted
from adeproj.projects.lanes.unsaved import Unsaved
from adeproj.projects.models import Lane
from adeproj.walls.acts.base import Act, NotSent
from adeproj.walls.models import Policy
from cto.delegation import standing
from cto.delegation.git_steps import GitStep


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
