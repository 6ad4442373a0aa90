"""Merging a pull request. Only what has passed the gate calls this."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from adeproj.projects.github import merge_queue, pulls
from adeproj.projects.github.client import GitHub, GitHubError, Refused
from adeproj.projects.github.merge_queue import QueueStatus
from adeproj.projects.github.merge_rules import Method, rules_for
from adeproj.projects.github.pulls import Pull

__all__ = ("Method", "merge")

_METHOD_REFUSED = re.compile(r"(merges|commits) are not allowed|not contain merge commits|can't be rebased", re.I)


def merge(github: GitHub, pull: Pull, commit: str, method: Method | None) -> str | None:
    """Merge a pull request that is still at this commit, and return the commit that this made on its base.

    With no method, one is used that the repository allows. If the base has a merge queue, the pull request joins it
    and None is returned. `Refused` means that nothing was merged, and any other `GitHubError` that it may have been.
    """
    if pull.merge_commit and pull.commit == commit:  # an earlier try lost its answer
        return pull.merge_commit
    with _before_any_write():
        rules = rules_for(github, pull.base)
        queue = _queue_for(github, pull, is_ruled=rules.has_queue)
    if queue:
        _enqueue(github, pull, commit, method, queue)
        return None
    if not rules.methods:
        raise Refused(f"The settings and rules of {github.repository} leave no way to merge into {pull.base}.")
    if method and method not in rules.methods:
        allowed = " or ".join(rules.methods)
        raise Refused(f"{github.repository} does not allow the method {method} on {pull.base}. Use {allowed}.")
    *first, last = [method] if method else rules.methods
    for each in first:
        try:
            return _merge_by(github, pull, commit, each)
        except Refused as refusal:
            # Only an admin can read a classic branch protection, which may forbid a method too.
            if refusal.http_status != 405 or not _METHOD_REFUSED.search(str(refusal)):
                raise
    return _merge_by(github, pull, commit, last)


@contextmanager
def _before_any_write() -> Iterator[None]:
    try:
        yield
    except Refused:
        raise
    except GitHubError as error:
        raise Refused(f"{error} Nothing was merged.") from None


def _queue_for(github: GitHub, pull: Pull, *, is_ruled: bool) -> QueueStatus | None:
    """Return the pull request's place in its base's merge queue, if the base has one."""
    try:
        queue = merge_queue.status_of(github, pull.number)
    except Refused as refusal:
        if not refusal.is_lasting:
            raise
        # An older GitHub Enterprise Server does not know these fields, so only the rules can tell.
        return QueueStatus(node_id=github.get(f"/pulls/{pull.number}")["node_id"]) if is_ruled else None
    return queue if queue.is_required or is_ruled else None


def _merge_by(github: GitHub, pull: Pull, commit: str, method: Method) -> str:
    try:
        return str(github.write("PUT", f"/pulls/{pull.number}/merge", {"sha": commit, "merge_method": method})["sha"])
    except GitHubError as error:
        with suppress(GitHubError):  # the answer may have been lost, or someone else was quicker
            now = pulls.get(github, pull.number)
            if now.merge_commit and now.commit == commit:
                return now.merge_commit
        if "already in progress" in str(error):
            raise GitHubError(f"GitHub is merging pull request #{pull.number} already.") from None
        raise


def _enqueue(github: GitHub, pull: Pull, commit: str, method: Method | None, queue: QueueStatus) -> None:
    if method and queue.method and method != queue.method:
        raise Refused(f"The merge queue of {pull.base} does not allow the method {method}. Use {queue.method}.")
    if pull.commit != commit:
        raise Refused(f"Pull request #{pull.number} is now at {pull.commit[:10]}, and not at {commit[:10]}.")
    if not queue.is_queued:
        try:
            merge_queue.enqueue(github, queue.node_id, commit)
        except Refused:
            raise
        except GitHubError:
            if not _is_queued(github, pull):
                raise
    pulls.remember_queued(github.repository, pull.number)


def _is_queued(github: GitHub, pull: Pull) -> bool:
    with suppress(GitHubError):
        return merge_queue.status_of(github, pull.number).is_queued
    return False
