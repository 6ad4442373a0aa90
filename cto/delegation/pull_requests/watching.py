"""Keeping up with what happens to a lane's pull request."""

import logging
from datetime import timedelta
from pathlib import Path

from adeproj.core.errors import Refusal
from adeproj.projects.git import commit_of, is_ancestor
from adeproj.projects.github import pulls
from adeproj.projects.github.client import GitHub, GitHubError
from adeproj.projects.lanes import merging, reading
from adeproj.projects.models import Lane, PullRequest
from adeproj.walls import transport
from adeproj.walls.policy import policy_of
from cto.delegation.models import Delegation

logger = logging.getLogger(__name__)

WHILE_OPEN = timedelta(minutes=2)


def open_pull_of(lane: Lane) -> PullRequest | None:
    return lane.pull_requests.filter(state=PullRequest.State.OPEN).last()


def take_note(lane: Lane, repository: str, pull: pulls.Pull) -> None:
    """It may have been merged on GitHub, by anyone."""
    is_news = not lane.pull_requests.filter(repository=repository, number=pull.number, state=pull.state).exists()
    if is_news and pull.merge_commit:
        root, head = Path(lane.project.root), commit_of(lane.folder, "HEAD") if reading.has_checkout(lane) else ""
        own = commit_of(root, pull.commit) or head  # a commit may have been added on GitHub
        fork = reading.fork_point(lane, own) if own else lane.base_commit
        try:
            transport.fetch(policy_of(lane.project_id))  # so that the next lane starts from it
        except Refusal:
            logger.warning("The merge of lane %s could not be fetched", lane.pk)
        known = head if head and is_ancestor(root, head, pull.commit) else commit_of(root, pull.commit)
        merging.record_landing(lane, known, fork=fork, merged=pull.merge_commit)
    pulls.remember(lane, repository, pull)


def watch(delegation: Delegation) -> timedelta | None:
    """Look at the lane's open pull request, and return when to look again."""
    lane = delegation.lane
    if lane.deleted_at:
        return None
    try:
        if not lane.project.is_removed and (pull := open_pull_of(lane)):
            take_note(lane, pull.repository, pulls.get(GitHub(lane.project_id, pull.repository), pull.number))
    except GitHubError as error:
        logger.warning("GitHub could not be asked about lane %s (%s)", lane.pk, type(error).__name__)
    return WHILE_OPEN if open_pull_of(lane) else None
