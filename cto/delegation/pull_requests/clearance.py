"""What the last look at a lane's pull request means for landing without a yes. Nothing here asks GitHub."""

from adeproj.projects.models import Lane, PullRequest

MOST_ROUNDS = 3
"""How often a pull request's feedback goes to the worker."""


def open_pull_of(lane: Lane) -> PullRequest | None:
    return lane.pull_requests.filter(state=PullRequest.State.OPEN).last()


def obstacle_on_github(lane: Lane) -> str | None:
    return obstacle_in(open_pull_of(lane))


def obstacle_in(pull: PullRequest | None) -> str | None:
    """Return why a lane's open pull request needs a person's yes, as the end of a sentence."""
    if pull is None:
        return None
    if pull.changes_requested:
        return "a reviewer has asked for changes on GitHub"
    if pull.has_unsent_feedback or pull.feedback_rounds > MOST_ROUNDS:
        return "its pull request has feedback that its worker has not been given"
    return None


def has_seen(lane: Lane, commit: str, checks: str) -> bool:
    """Return whether the last look read all of the open pull request, at this commit and with its checks so."""
    pull = open_pull_of(lane)
    return pull is not None and (pull.seen_commit, pull.seen_checks) == (commit, checks)
