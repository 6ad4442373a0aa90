"""An agent's git step in a person's own checkout."""

from typing import Self
from uuid import UUID

from adeproj.projects.lanes.uncommitted import Uncommitted
from adeproj.projects.models import Lane
from adeproj.walls.acts.base import Act, NotSent
from adeproj.walls.acts.cards import Card, listed, rows_of
from adeproj.walls.models import Policy
from cto.delegation import work_status
from cto.delegation.acts.change_checkout.steps import GitStep


class ChangeCheckout(Act):
    """An agent's git step in the primary lane. It names the work there, so what is edited later does not go along."""

    kind = "change_checkout"
    done = "carried out"

    lane_id: UUID
    step: GitStep
    work: Uncommitted

    def card(self) -> Card:
        rows = {
            "Step": self.step.as_order(),
            "Message": self.step.message,
            "On": f"{self.work.branch or 'No branch'}, at {self.work.head[:10] or 'no commit'}",
            "Under way": self.work.operation and f"A {self.work.operation}",
            "Work there": listed(self.work.files, self.work.file_count, "uncommitted file"),
        }
        headline = f"{self.step.as_order()}, in the project’s folder"
        return Card(name="Change to the project’s folder", icon="branch", headline=headline, rows=rows_of(rows))

    def summary(self) -> str:
        return f"{self.step.describe()} in the project's own folder (uncommitted files: {self.work.file_count})"

    def check(self, policy: Policy) -> None:
        if work_status.is_in_use(lane := Lane.objects.get(pk=self.lane_id)):
            raise NotSent(work_status.IN_USE.format(lane))

    def outdates(self, earlier: Self) -> bool:
        return self.step.name == earlier.step.name
