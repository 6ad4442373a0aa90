"""A write to a pull request on GitHub, other than merging it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field, StringConstraints

from adeproj.core.text import shorten
from adeproj.projects.github.client import NO_TOKEN, has_token
from adeproj.walls.acts.base import Act, NotSent
from adeproj.walls.acts.cards import Card, rows_of
from adeproj.walls.git import forge
from adeproj.walls.models import Policy

Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256)]
Body = Annotated[str, StringConstraints(max_length=60_000)]
Step = Literal[
    "open", "retitle", "describe", "retarget", "comment", "request_reviewers", "approve", "request_changes", "close"
]
_SUMMARIES: dict[Step, str] = {
    "open": "opening",
    "retitle": "new title",
    "describe": "new description",
    "retarget": "new base branch",
    "comment": "comment",
    "request_reviewers": "request for reviews",
    "approve": "approval",
    "request_changes": "request for changes",
    "close": "closing",
}
_STEPS: dict[Step, str] = {
    "open": "Open a pull request",
    "retitle": "Change the title",
    "describe": "Replace the description",
    "retarget": "Change the base branch",
    "comment": "Add a comment",
    "request_reviewers": "Ask for reviews",
    "approve": "Approve it, as the token’s owner",
    "request_changes": "Ask for changes",
    "close": "Close it unmerged",
}
_WITHOUT_TEXT = ("retitle", "retarget", "request_reviewers", "close")


class PullRequestStep(Act):
    kind = "pull_request"
    editable = MappingProxyType({"body": "Body"})

    step: Step
    repository: str = Field(pattern=forge.REPOSITORY)
    number: int | None = None
    title: Title | None = None
    body: Body = ""
    reviewers: list[str] = Field(default_factory=list)
    commit: str = ""
    """The one that a review is of."""
    lane_id: UUID | None = None
    head: str = ""
    """As `owner:branch`. It and the next two are for opening, and `base` is for retargeting too."""
    base: str = ""
    draft: bool = False

    def card(self) -> Card:
        number = self.number and f"#{self.number}"
        rows = {
            "Step": _STEPS[self.step] + (", as a draft" if self.draft else ""),
            "Repository": self.repository,
            "Pull request": number,
            "Title": self.title,
            "From": self.head,
            "Into": self.base,
            "Reviewers": ", ".join(self.reviewers),
            "Commit": self.commit,
        }
        headline = f"{_STEPS[self.step]}: {number or self.title} → {self.repository}"
        return Card(name="Pull request", icon="branch", headline=headline, rows=rows_of(rows), body="body")

    def editable_fields(self) -> Mapping[str, str]:
        return {} if self.step in _WITHOUT_TEXT else self.editable

    def summary(self) -> str:
        which = f"#{self.number}" if self.number else f"“{shorten(self.title or '', 80)}”"
        return f"{_SUMMARIES[self.step]} for pull request {which} at {self.repository}"

    def check(self, policy: Policy) -> None:
        if not has_token(policy.pk):
            raise NotSent(NO_TOKEN)

    def standing_yes(self, policy: Policy) -> str | None:
        """An approval would count as the token's owner's, and may be all that a merge waits for."""
        own = self.repository.lower() in forge.own_repositories(policy)
        return "own-remote" if own and self.step != "approve" else None
