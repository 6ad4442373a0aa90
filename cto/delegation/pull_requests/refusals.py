"""Giving up on what GitHub keeps refusing, until something changes.

Each part of a look is given up by itself, so a token that can't read checks does not keep a merge from being noticed.
"""

import logging
from collections.abc import Callable
from typing import Literal, TypeVar

from django.db import transaction

from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import roster
from adeproj.projects.github.client import GitHubError, Refused, token_version
from adeproj.projects.models import Lane, PullRequest
from cto.delegation import reports
from cto.delegation.models import Delegation

logger = logging.getLogger(__name__)

T = TypeVar("T")
Part = Literal["state", "checks", "comments", "merge queue"]
TRIES = 2
"""GitHub may answer 404 for a pull request that it has only just made."""
_STOPPED = "The server has stopped reading"


def attempt(delegation: Delegation, row: PullRequest, part: Part, read: Callable[[], T]) -> T | None:
    """Return what `read` gives, or None if it fails or has been given up. Giving up raises a hand."""
    if row.refusals.get(part, 0) >= TRIES:
        return None
    try:
        found = read()
    except GitHubError as error:
        logger.warning("GitHub could not be asked about lane %s (%s)", row.lane_id, type(error).__name__)
        if isinstance(error, Refused) and error.is_lasting:
            _count(delegation, row, part, error)
        return None
    if row.refusals.pop(part, None):
        row.save(update_fields=("refusals",))
    return found


def is_in_doubt(row: PullRequest, before: dict[str, int]) -> bool:
    """Return whether something has been refused since `before` that will be tried once more."""
    return any(count < TRIES and count != before.get(part) for part, count in row.refusals.items())


def forget(lane: Lane) -> None:
    """Let the next look ask for everything again."""
    lane.pull_requests.update(refusals={})


def forget_if_token_is_new(row: PullRequest) -> None:
    if (version := token_version(row.lane.project_id)) != row.refused_token:
        row.refusals = {}
        row.refused_token = version
        row.save(update_fields=("refusals", "refused_token"))


def lower_hand(delegation: Delegation) -> None:
    """Take back the hand that giving up has raised, and no other."""
    if not (delegation.problem or delegation.session.attention_note):
        return
    with transaction.atomic():
        session = eventlog.lock_session(delegation.pk)
        if session.attention_note.startswith(_STOPPED):  # `prs.createFromLane` clears only the problem
            roster.lower_hand(session)
        delegation.refresh_from_db(fields=("problem",))
        if delegation.problem.startswith(_STOPPED):
            reports.lower_hand(delegation)


@transaction.atomic
def _count(delegation: Delegation, row: PullRequest, part: Part, refusal: Refused) -> None:
    eventlog.lock_session(delegation.pk)
    row.refusals[part] = row.refusals.get(part, 0) + 1
    row.save(update_fields=("refusals",))
    if row.refusals[part] == TRIES:
        mend = "It tries again once a token is saved under Work, Settings, or the pull request is brought up to date."
        reports.raise_hand(delegation, f"{_STOPPED} the {part} of pull request #{row.number}. {refusal} {mend}")
