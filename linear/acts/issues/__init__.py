"""A write as it is shown for a yes. It has the ids that Linear gets, and their names for people."""

import json
import uuid
from abc import abstractmethod
from types import MappingProxyType
from typing import Annotated, Literal, Self

from pydantic import StringConstraints

from adeproj.core.text import shorten
from adeproj.walls.acts.base import Act, NotSent
from adeproj.walls.acts.cards import Card, rows_of
from adeproj.walls.models import Policy
from linear import credentials, writes
from linear.client import Linear
from linear.models import Credential, Setup

Body = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50_000)]
Step = Literal["state", "assignee", "add_label", "remove_label"]
_STEPS = {"state": "move to", "assignee": "assignment to", "add_label": "label", "remove_label": "removal of the label"}
_LABELS = {
    "state": "Move to",
    "assignee": "Assign to",
    "add_label": "Add the label",
    "remove_label": "Remove the label",
}


class Write(Act):
    workspace_id: str
    issue_id: str
    identifier: str

    def check(self, policy: Policy) -> None:
        workspace = Credential.objects.filter(project=policy.pk).values_list("workspace_id", flat=True).first()
        if workspace is None:
            raise NotSent(credentials.NOT_CONNECTED)
        if workspace != self.workspace_id:
            raise NotSent("The project was connected to another Linear workspace after this was drafted.")

    @abstractmethod
    def apply(self, linear: Linear, key: uuid.UUID) -> None:
        """With the same key, it happens once."""


class IssueComment(Write):
    kind = "linear_comment"
    editable = MappingProxyType({"body": "Comment"})

    body: Body

    def card(self) -> Card:
        headline = f"{self.body} → {self.identifier}"
        rows = rows_of({"Issue": self.identifier})
        return Card(name="Linear comment", icon="issue", headline=headline, rows=rows, body="body")

    def summary(self) -> str:
        return f"comment on {self.identifier} in Linear, {_quoted(self.body)}"

    def apply(self, linear: Linear, key: uuid.UUID) -> None:
        writes.comment(linear, self.issue_id, self.body, key)


class IssueChange(Write):
    kind = "linear_change"

    step: Step
    target_id: str | None
    """The state, the label or the user. Null is nobody."""
    target: str

    def card(self) -> Card:
        step = _LABELS[self.step]
        rows = rows_of({"Issue": self.identifier, step: self.target})
        return Card(name="Linear change", icon="issue", headline=f"{self.identifier}: {step} {self.target}", rows=rows)

    def summary(self) -> str:
        return f"{_STEPS[self.step]} {_quoted(self.target)}, for {self.identifier} in Linear"

    def outdates(self, earlier: Self) -> bool:
        is_of_one_field = self.step == earlier.step and self.step in ("state", "assignee")
        return is_of_one_field and self.issue_id == earlier.issue_id

    def standing_yes(self, policy: Policy) -> str | None:
        return "linear-standing-yes" if Setup.of(policy.pk).standing_yes else None

    def apply(self, linear: Linear, key: uuid.UUID) -> None:
        if self.step in ("state", "assignee"):
            writes.update(linear, self.issue_id, **{f"{self.step}Id": self.target_id})
        else:
            writes.set_label(linear, self.issue_id, str(self.target_id), present=self.step == "add_label")


def _quoted(text: str) -> str:
    return json.dumps(shorten(text, 80), ensure_ascii=False)
