"""Keeping up with what happens to a lane's pull request."""

import logging
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from django.core.cache import cache
from django.db import transaction
from django.dispatch import Signal, receiver
from django.utils import timezone

from adeproj.chat.transcript import eventlog
from adeproj.core.background import jobs
from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.projects.git import GitError, commit_of, git, is_ancestor
from adeproj.projects.github import merge_queue, pulls
from adeproj.projects.github.client import GitHub, GitHubError, Refused, has_token
from adeproj.projects.lanes import merging, reading
from adeproj.projects.models import Lane, PullRequest
from adeproj.projects.topics import announce_project
from adeproj.walls.git import forge
from adeproj.walls.policy import policy_of
from cto.delegation import reports, work_status
from cto.delegation.models import Delegation
from cto.delegation.pull_requests import feedback, fetching, refusals
from cto.delegation.pull_requests.clearance import open_pull_of

__all__ = ("dropped_from_queue", "note_queue", "open_pull_of", "take_note", "wake", "watch")

logger = logging.getLogger(__name__)

WHILE_OPEN = timedelta(minutes=2)
WHILE_LIVELY = timedelta(seconds=15)
WHILE_IN_DOUBT = timedelta(seconds=3)
LIVELY_AFTER_PROOF = timedelta(minutes=5)
LIVELY_WHILE_CHECKED = timedelta(hours=1)
NO_QUEUE_SECONDS = 600

dropped_from_queue = Signal()
"""With `lane` and `reason`, in the transaction that notes that its pull request left GitHub's queue unmerged."""


def watch(delegation: Delegation) -> timedelta | None:
    """Look at the lane's open pull request, and return when to look again."""
    lane = delegation.lane
    if lane.deleted_at or _worker_of(lane) not in (None, delegation):
        return None
    if not lane.project.is_removed and has_token(lane.project_id) and (row := open_pull_of(lane)):
        before = dict(row.refusals)
        _look(delegation, row)
        if refusals.is_in_doubt(row, before):
            return WHILE_IN_DOUBT
    return _pause(delegation, row) if (row := open_pull_of(lane)) else None


def wake(lane: Lane) -> None:
    """Have the lane's pull request looked at now."""
    for key in lane.delegations.values_list("pk", flat=True):
        jobs.make_due(Delegation, key)


def take_note(lane: Lane, repository: str, pull: pulls.Pull) -> None:
    """Store a pull request's state, and record the lane's landing if anyone has merged it. That happens once."""
    rows = lane.pull_requests.filter(repository=repository, number=pull.number)
    known = rows.filter(state__in=(pull.state, PullRequest.State.MERGED))
    if known.exists():
        return
    commit, fork = _what_landed(lane, repository, pull) if pull.merge_commit else ("", "")
    with transaction.atomic():
        _lock(lane)
        if known.exists():
            return
        was_queued = rows.filter(in_merge_queue=True).exists()
        pulls.remember(lane, repository, pull)
        if pull.merge_commit:
            merging.record_landing(lane, commit, fork=fork, merged=pull.merge_commit)
        elif was_queued:
            _report_drop(lane, pull.number, "it was closed")


def note_queue(row: PullRequest, github: GitHub) -> bool:
    """Store whether an open pull request is in GitHub's merge queue, and return whether its base has one.

    The row must have been read before this call. Otherwise one that joins meanwhile would seem to have left.
    """
    status = merge_queue.status_of(github, row.number)
    if status.is_queued:
        pulls.remember_queued(row.repository, row.number)
    elif row.in_merge_queue and status.is_open and status.removal_reason.lower() != "merged":
        with transaction.atomic():
            _lock(row.lane)
            if PullRequest.objects.filter(pk=row.pk, in_merge_queue=True).update(in_merge_queue=False):
                reason = shorten(status.removal_reason.replace("_", " ").lower(), 200)
                _report_drop(row.lane, row.number, reason or "GitHub gave no reason")
    row.refresh_from_db(fields=("in_merge_queue",))
    return status.is_required


@receiver(forge.token_changed)
def _after_new_token(project_id: UUID, **signal: object) -> None:
    for lane in Lane.objects.filter(project=project_id, deleted_at=None, pull_requests__state=PullRequest.State.OPEN):
        wake(lane)


@receiver(reports.judged)
def _after_verdict(delegation: Delegation, **signal: object) -> None:
    refusals.forget(delegation.lane)


def _look(delegation: Delegation, row: PullRequest) -> None:
    lane = delegation.lane
    github = GitHub(lane.project_id, row.repository)
    refusals.forget_if_token_is_new(row)
    if not (pull := refusals.attempt(delegation, row, "state", lambda: pulls.get(github, row.number))):
        PullRequest.objects.filter(pk=row.pk).update(seen_commit="")
        return
    take_note(lane, row.repository, pull)
    if pull.state != PullRequest.State.OPEN:
        return
    refusals.attempt(delegation, row, "merge queue", lambda: _look_at_queue(row, github, pull.base))
    try:
        feedback.pass_on(delegation, row, github, pull)
    except GitHubError as error:
        logger.warning("The feedback for lane %s could not be read (%s)", lane.pk, type(error).__name__)
    if not row.refusals:
        refusals.lower_hand(delegation)


def _look_at_queue(row: PullRequest, github: GitHub, base: str) -> None:
    """Ask about the merge queue, but seldom if the base had none. A GraphQL request always counts against the limit."""
    key = f"github:no-queue:{row.repository}:{base}"
    if row.in_merge_queue:
        note_queue(row, github)
    elif not cache.get(key):
        with suppress(Refused):  # an older GitHub Enterprise Server has no merge queues
            if note_queue(row, github):
                return
        cache.set(key, True, NO_QUEUE_SECONDS)


def _pause(delegation: Delegation, row: PullRequest) -> timedelta:
    proof = work_status.latest_proof(delegation)
    age = timezone.now() - (proof.created_at if proof else delegation.created_at)
    lively_for = LIVELY_WHILE_CHECKED if row.seen_checks == "pending" else LIVELY_AFTER_PROOF
    return WHILE_LIVELY if age < lively_for or row.in_merge_queue else WHILE_OPEN


def _worker_of(lane: Lane) -> Delegation | None:
    """Return the one of a lane's delegations whose work was checked last."""
    return lane.delegations.filter(verifications__live=False).order_by("verifications__created_at").last()


def _lock(lane: Lane) -> None:
    """Lock a lane, and its workers' chats before it, as whatever else writes to them does."""
    for key in lane.delegations.order_by("pk").values_list("pk", flat=True):
        eventlog.lock_session(key)
    Lane.objects.select_for_update(no_key=True).get(pk=lane.pk)


def _report_drop(lane: Lane, number: int, reason: str) -> None:
    if delegation := _worker_of(lane) or work_status.worker_in(lane):
        problem = f"Pull request #{number} has left GitHub's merge queue unmerged: {reason}."
        reports.raise_hand(delegation, f"{problem} Mend the cause, and land it again.")
    announce_project(lane.project_id)
    dropped_from_queue.send(Lane, lane=lane, reason=reason)


def _what_landed(lane: Lane, repository: str, pull: pulls.Pull) -> tuple[str, str]:
    """Fetch a merge, and return the lane's last commit in it and the commit at which the lane had left its base."""
    root = Path(lane.project.root)
    try:
        fetching.fetch_base(policy_of(lane.project_id), repository, pull)  # so that the next lane starts from it
    except Refusal:
        logger.warning("The merge of lane %s could not be fetched", lane.pk)
    head = ""
    with suppress(Refusal):  # its folder and its branch may be gone
        head = reading.head_of(lane)
    # A commit may have been added on GitHub.
    commit = head if head and is_ancestor(root, head, pull.commit) else commit_of(root, pull.commit)
    if not (own := commit or head):
        return commit, lane.base_commit
    with suppress(GitError):  # the base itself may hold the lane by now, so this asks what came before the merge
        earlier = filter(None, (reading.landed_commit_of(lane), lane.base_commit))
        return commit, git(root, "merge-base", own, f"{pull.merge_commit}^", *earlier)
    return commit, reading.fork_point(lane, own)
