"""What the reviewer found, and what follows from that."""

from typing import Literal

from adeproj.core.text import counted, one_line
from adeproj.core.wire import Wire
from cto.delegation.models import Delegation, Review, Verification
from cto.delegation.records import WorkRecords

Status = Review.Status


class Finding(Wire):
    path: str
    line: int
    side: Literal["before", "after"]
    """`before` is for a line that was removed, which has its number in the old file."""
    is_serious: bool
    text: str
    decision: str | None
    """The words of the team's decision, or of the repository's instructions, on which it rests."""

    def describe(self) -> str:
        """Return it on one line, for people."""
        place = f"{one_line(self.path)}, {'removed line' if self.side == 'before' else 'line'} {self.line}"
        rests_on = f" Decided: “{self.decision}”" if self.decision else ""
        return f"{'Serious' if self.is_serious else 'Minor'}: {place}. {self.text}{rests_on}"


class ReviewSummary(Wire):
    status: Review.Status
    commit: str
    model: str
    findings: list[Finding]
    unread: list[str]
    """The files of which the reviewer was not shown every changed line."""
    problem: str
    """Why it failed."""
    was_sent_back: bool

    @classmethod
    def of(cls, review: Review) -> "ReviewSummary":
        return cls.model_validate(review, from_attributes=True)


def review_of(proof: Verification) -> Review | None:
    return Review.objects.filter(delegation=proof.delegation_id, commit=proof.commit).first()


def findings_in(review: Review | None) -> list[Finding]:
    return [*map(Finding.model_validate, review.findings)] if review else []


def last_findings(delegation: Delegation, records: WorkRecords | None = None) -> list[Finding]:
    """Return those of the latest review that came to an end, whichever commit that was of."""
    reviews = (records or WorkRecords([delegation])).reviews[delegation.pk]
    return findings_in(next((each for each in reversed(reviews) if each.status == Status.DONE), None))


def obstacle_to(proof: Verification, records: WorkRecords) -> str | None:
    """Return why the review keeps verified work from landing without a yes."""
    review = records.review_of(proof)
    if review is None:
        return None
    if review.status == Status.RUNNING:
        return "the reviewer is still reading it"
    if review.findings:
        return f"the reviewer has {counted(len(review.findings), 'finding')}"
    if review.status == Status.FAILED and last_findings(proof.delegation, records):
        return "the reviewer could not check that its earlier findings are mended"
    return None


def state_of(review: Review) -> str:
    """Return how a review stands, in a sentence or two."""
    if review.status == Status.RUNNING:
        return "The reviewer is still reading it."
    if review.status == Status.FAILED:
        return f"It was not reviewed. {review.problem}"
    found = counted(len(review.findings), "finding") if review.findings else "no findings"
    unread = f" It did not read all of {counted(len(review.unread), 'file')}." if review.unread else ""
    return f"The reviewer has {found}.{unread}"
