"""Telling Linear how work on an issue stands. It runs apart from that work, and reads what is due from the rows."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from uuid import UUID

from adeproj.core.background import jobs
from adeproj.core.errors import Refusal
from adeproj.core.text import storable
from adeproj.projects.lanes.reading import current_branch
from adeproj.projects.models import Lane
from adeproj.projects.topics import announce_project
from adeproj.walls.policy import FROZEN, policy_of
from linear import choices, reads, writes
from linear.api.errors import Missing, NotAccepted, NotConnected, RateLimited, Refused, Unreachable
from linear.api.shapes import Issue
from linear.cards import cards_of
from linear.client import Linear
from linear.models import IssueLink, Setup

FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=2), timedelta(minutes=30)
MOST_FAILURES = 60  # about a day
NOT_BEGUN, ENDED = ("triage", "backlog", "unstarted"), ("completed", "canceled", "duplicate")


def link(linear: Linear, issue: Issue, lane: Lane, chat_id: UUID, *, by_a_person: bool) -> None:
    IssueLink.objects.create(
        lane=lane,
        chat_id=chat_id,
        workspace_id=linear.credential.workspace_id,
        issue_id=issue.id,
        identifier=issue.identifier,
        branch=current_branch(lane.folder),
        by_a_person=by_a_person,
    )
    lane_changed(lane)


def lane_changed(lane: Lane, **signal: object) -> None:
    if IssueLink.objects.filter(pk=lane.pk).exists():
        jobs.make_due(IssueLink, lane.pk, failures=0)


def reflect(key: UUID, claim: jobs.Claim) -> timedelta | None:
    link = IssueLink.objects.select_related("lane__project").get(pk=key)
    problem, again = "", None
    try:
        _catch_up(link, claim)
    except Refusal as refusal:
        problem = storable(f"Linear has not been told how this stands. {refusal}")
        if link.failures < MOST_FAILURES and not isinstance(refusal, Missing):
            limited = timedelta(seconds=refusal.seconds if isinstance(refusal, RateLimited) else 0)
            again = max(min(FIRST_PAUSE * 2 ** min(link.failures, 20), LONGEST_PAUSE), limited)
    with claim.holding():
        IssueLink.objects.filter(pk=key).update(problem=problem, failures=link.failures + 1 if problem else 0)
        if problem != link.problem:
            announce_project(link.lane.project_id)
    return again


def _catch_up(link: IssueLink, claim: jobs.Claim) -> None:
    def note(name: str, words: str) -> None:
        link.told[name] = words
        with claim.holding():
            link.save(update_fields=("told",))

    project_id = link.lane.project_id
    is_live = Setup.of(project_id).reflects_status
    steps = {name: step for name, step in _steps(link) if name not in link.told}
    while steps and not is_live:  # so that turning it on does not tell old news
        note(steps.popitem()[0], "skipped")
    cards = [card for card in cards_of(link) if link.told.get(card.url) != card.subtitle]
    if not (steps or (cards and (is_live or link.by_a_person))):
        return
    if link.lane.project.is_removed:
        raise Refusal("The project had been removed.")
    if policy_of(project_id).frozen:
        raise Refusal(FROZEN)
    linear = Linear(project_id, fresh=True)
    if linear.credential.workspace_id != link.workspace_id:
        raise NotConnected("The project is now connected to another workspace.")
    refusals: list[Refused] = []
    for name, step in steps.items():
        with _set_aside(refusals):
            step(linear)
            note(name, "done")
    for card in cards:
        with _set_aside(refusals):
            writes.attach(linear, link.issue_id, card.url, card.title, card.subtitle)
            note(card.url, card.subtitle)
    if refusals:
        raise refusals[0]


@contextmanager
def _set_aside(refusals: list[Refused]) -> Iterator[None]:
    """Linear may refuse one step for good, and take the others."""
    try:
        yield
    except (Missing, NotAccepted, NotConnected, RateLimited, Unreachable):  # these would meet every step
        raise
    except Refused as refusal:
        refusals.append(refusal)


def _steps(link: IssueLink) -> Iterator[tuple[str, Callable[[Linear], None]]]:
    if link.lane.landed_at or not link.lane.deleted_at:  # else it was given up, and nothing would move the issue back
        yield "launch", partial(_start, link)
        yield "branch", partial(_say, link, f"Work on this has begun, on the branch `{link.branch}`.")
    for pull in link.lane.pull_requests.all():
        yield f"pull {pull.url}", partial(_say, link, f"Pull request #{pull.number} is for this issue: {pull.url}")
    if link.lane.landed_at:
        yield "merge", partial(_complete, link)


def _start(link: IssueLink, linear: Linear) -> None:
    """It takes the issue from nobody, and moves none back."""
    issue = reads.issue(linear, link.issue_id)
    may_be_assigned = issue.assignee_id or linear.warnings  # a field that failed comes as null
    fields = {} if may_be_assigned else {"assigneeId": linear.credential.viewer_id}
    if issue.state_type in NOT_BEGUN and (state := choices.first_of_type(linear, issue, "started")):
        fields["stateId"] = state.id
    if fields:
        writes.update(linear, issue.id, **fields)


def _complete(link: IssueLink, linear: Linear) -> None:
    issue = reads.issue(linear, link.issue_id)
    if issue.state_type not in ENDED and (state := choices.first_of_type(linear, issue, "completed")):
        writes.update(linear, issue.id, stateId=state.id)


def _say(link: IssueLink, words: str, linear: Linear) -> None:
    """Its id follows from its words, so that it is there once after a crash too."""
    key = UUID(bytes=hashlib.sha256(f"{link.pk} {words}".encode()).digest()[:16], version=4)
    writes.comment(linear, link.issue_id, words, key)
