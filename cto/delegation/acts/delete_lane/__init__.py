"""Deleting a lane whose work is nowhere else."""

from typing import Self
from uuid import UUID

from adeproj.projects.lanes.unsaved import Unsaved
from adeproj.projects.models import Lane
from adeproj.walls.acts.base import Act, NotSent
from adeproj.walls.acts.cards import Card, listed, rows_of
from adeproj.walls.models import Policy
from cto.delegation import work_status


class DeleteLane(Act):
    kind = "delete_lane"
    done = "carried out"

    lane_id: UUID
    name: str
    loses: Unsaved

    def card(self) -> Card:
        rows = {
            "Lane": f"{self.name}, with its folder and its branches",
            "Lost files": listed(self.loses.files, self.loses.file_count, "uncommitted file"),
            "Lost commits": listed(self.loses.commits, self.loses.commit_count, "unpushed commit"),
        }
        return Card(
            name="Lane deletion",
            icon="eraser",
            headline=f"Delete the lane {self.name}",
            rows=rows_of(rows),
            warnings=["This work is saved nowhere else, and can’t be brought back."],
        )

    def summary(self) -> str:
        lost = f"uncommitted files: {self.loses.file_count}, unpushed commits: {self.loses.commit_count}"
        return f"deletion of the lane {self.name}" + (f" ({lost})" if self.loses else "")

    def check(self, policy: Policy) -> None:
        lane = Lane.objects.get(pk=self.lane_id)
        if lane.deleted_at:
            raise NotSent("The lane has been deleted already.")
        if work_status.is_in_use(lane):
            raise NotSent(work_status.IN_USE.format(lane))

    def outdates(self, earlier: Self) -> bool:
        return self.lane_id == earlier.lane_id

    def standing_yes(self, policy: Policy) -> str | None:
        return None if self.loses else "nothing-lost"
