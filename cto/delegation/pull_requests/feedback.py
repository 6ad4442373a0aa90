"""Sending a pull request's failed CI runs and review comments to its worker, once each."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import regex
from django.db import transaction

from adeproj.chat.models import Turn
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue
from adeproj.core.errors import Refusal
from adeproj.core.text import one_line, storable
from adeproj.environments.provisions import provision_of
from adeproj.projects.git import commit_of, is_ancestor
from adeproj.projects.github import ci, pulls, reviews
from adeproj.projects.github.client import GitHub
from adeproj.projects.lanes import reading
from adeproj.projects.models import PullRequest
from adeproj.projects.topics import announce_project
from adeproj.walls.acts.pull_request import PullRequestStep
from adeproj.walls.models import Draft
from adeproj.walls.policy import policy_of
from cto.delegation import reports, work_status
from cto.delegation.models import Delegation
from cto.delegation.pull_requests import fetching, quoting, refusals
from cto.delegation.pull_requests.clearance import MOST_ROUNDS

MOST_LOGS = 4
MOST_COMMENTS = 40
"""In one message. The others wait for the next round."""
_ONLY_PRAISE = regex.compile(
    r"(?:\+1|\W|lgtm|looks (?:good|great)(?: to me)?|thanks|thank you|ship it|nice(?: work)?|approved)*+", regex.I
)


@dataclass
class _Comments:
    new: list[reviews.Comment] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """The keys of the new ones that do not count."""
    changes_requested: bool = False


def pass_on(delegation: Delegation, row: PullRequest, github: GitHub, pull: pulls.Pull) -> None:
    """Read an open pull request's checks and comments, and give the worker what is new in one message."""
    runs = refusals.attempt(delegation, row, "checks", lambda: ci.runs_of(github, pull.commit))
    comments = refusals.attempt(delegation, row, "comments", lambda: _read_comments(row, github))
    head = reading.head_of(delegation.lane) if reading.has_checkout(delegation.lane) else pull.commit
    is_superseded = head != pull.commit and is_ancestor(Path(delegation.lane.project.root), pull.commit, head)
    broken = [run for run in runs or () if run.is_broken and not is_superseded]
    failures = [run for run in broken if _key(pull, run) not in row.handled]
    _store_look(row, pull, runs, comments, has_failures=bool(failures))
    if not _is_idle(delegation) or row.in_merge_queue:  # GitHub takes no push to a branch that is in its queue
        return
    said = comments.new if comments else []
    if not (failures or said):
        _check_answer(delegation, row, head)
    elif row.feedback_rounds >= MOST_ROUNDS:
        _give_up(delegation, row, pull, failures, said)
    else:
        _send(delegation, row, github, pull, head, failures, said)


def _read_comments(row: PullRequest, github: GitHub) -> _Comments:
    everything = reviews.comments_on(github, row.number)
    can_write = cache(partial(reviews.can_write, github))
    found = _Comments(changes_requested=any(map(can_write, reviews.who_wants_changes(everything))))
    handled = set(row.handled)
    unhandled = [each for each in everything if each.key not in handled]
    own = _own_texts(row) if unhandled else set()
    for each in unhandled:
        is_own = not each.path and one_line(each.body) in own
        if not is_own and _asks_for_something(each) and can_write(each.author):
            found.new.append(each)
        else:
            found.ignored.append(each.key)
    return found


def _own_texts(row: PullRequest) -> set[str]:
    """Return what the server has written there. It writes as the token's owner, who may be a reviewer too."""
    drafts = Draft.objects.filter(project=row.lane.project_id, kind=PullRequestStep.kind, payload__number=row.number)
    left = drafts.exclude(status__in=(Draft.Status.DENIED, Draft.Status.WITHDRAWN, Draft.Status.FAILED))
    steps = (each for each in left.values_list("payload", flat=True) if each["repository"].lower() == row.repository)
    return {one_line(step["body"]) for step in steps} - {""}


def _asks_for_something(comment: reviews.Comment) -> bool:
    if comment.path or comment.verdict == reviews.CHANGES_REQUESTED:
        return True
    return comment.verdict != reviews.DISMISSED and not _ONLY_PRAISE.fullmatch(comment.body)


def _key(pull: pulls.Pull, run: ci.Run) -> str:
    """Return what marks a failure as sent. A check that is run again on the same commit has the same."""
    return f"check:{pull.commit}:{hashlib.sha256(run.name.encode()).hexdigest()[:12]}"


def _store_look(
    row: PullRequest, pull: pulls.Pull, runs: list[ci.Run] | None, comments: _Comments | None, *, has_failures: bool
) -> None:
    before = (row.changes_requested, row.has_unsent_feedback)
    row.seen_commit = pull.commit if runs is not None and comments else ""
    row.seen_checks = pulls.overall(pulls.summarize(runs or []))
    if comments:
        row.changes_requested = comments.changes_requested
        row.has_unsent_feedback = has_failures or bool(comments.new)
        row.handled += comments.ignored
    row.save(update_fields=("seen_commit", "seen_checks", "changes_requested", "has_unsent_feedback", "handled"))
    if before != (row.changes_requested, row.has_unsent_feedback):
        announce_project(row.lane.project_id)


def _is_idle(delegation: Delegation) -> bool:
    """Return whether the worker is at rest with its work checked. One that a person has stopped is left alone."""
    is_at_work = work_status.is_busy(delegation) or work_status.is_in_use(delegation.lane)
    delegation.refresh_from_db(fields=("checked_through",))
    return not is_at_work and not work_status.unchecked_turns(delegation)


def _send(
    delegation: Delegation,
    row: PullRequest,
    github: GitHub,
    pull: pulls.Pull,
    head: str,
    failures: list[ci.Run],
    comments: list[reviews.Comment],
) -> None:
    batch = comments[:MOST_COMMENTS]
    logs = [log for run in failures[:MOST_LOGS] for log in ci.logs_of(github, run)]
    logs += [ci.Log(run.name, "") for run in failures[MOST_LOGS:]]
    rounds = row.feedback_rounds
    headline = f"Pull request #{row.number} has {_counted(failures, batch)}. Round {rounds + 1} of {MOST_ROUNDS}."
    secrets = provision_of(delegation.lane.project_id).mask
    text = quoting.message(headline, [_where_it_is(row, pull, head)], logs, batch, secrets)
    with transaction.atomic():  # so that the marks and the message are stored together, or not at all
        session = eventlog.lock_session(delegation.pk)
        unchanged = PullRequest.objects.filter(pk=row.pk, feedback_rounds=rounds, state=PullRequest.State.OPEN)
        marks = {
            "handled": _with_keys(row, pull, failures, batch),
            "feedback_rounds": rounds + 1,
            "feedback_commit": head,
            "has_unsent_feedback": len(batch) < len(comments),
        }
        if _is_idle(delegation) and unchanged.update(**marks):
            if batch:
                Delegation.objects.filter(pk=delegation.pk).update(has_had_comments=True)
            turn = Turn(author=delegation.asked_by, text=storable(text), origin=work_status.FEEDBACK)
            queue.add_message(session, turn)
            announce_project(delegation.lane.project_id)


def _where_it_is(row: PullRequest, pull: pulls.Pull, head: str) -> str:
    """Say which commit the feedback is about, and fetch it if someone else has added it."""
    root = Path(row.lane.project.root)
    if not commit_of(root, pull.commit):
        with suppress(Refusal):
            fetching.fetch_base(policy_of(row.lane.project_id), row.repository, pull)
    differs = "" if head == pull.commit else " That is not your lane's commit, so see what differs first."
    return f"It is at {pull.commit}.{differs}"


@transaction.atomic
def _give_up(
    delegation: Delegation, row: PullRequest, pull: pulls.Pull, failures: list[ci.Run], comments: list[reviews.Comment]
) -> None:
    eventlog.lock_session(delegation.pk)
    row.handled = _with_keys(row, pull, failures, comments)
    row.feedback_rounds = MOST_ROUNDS + 1
    row.save(update_fields=("handled", "feedback_rounds"))
    reports.raise_hand(
        delegation,
        f"Pull request #{row.number} has {_counted(failures, comments)}, and its worker has had its {MOST_ROUNDS} "
        "rounds of feedback. Look at the pull request, and tell the worker what to do.",
    )


def _check_answer(delegation: Delegation, row: PullRequest, head: str) -> None:
    """Raise a hand if the worker has met its feedback with no commit, since nobody on GitHub sees its answer."""
    if not row.feedback_commit:
        return
    with transaction.atomic():
        eventlog.lock_session(delegation.pk)
        PullRequest.objects.filter(pk=row.pk).update(feedback_commit="")
        if row.feedback_commit == head:
            problem = f"Its worker has committed nothing for the feedback on pull request #{row.number}."
            reports.raise_hand(delegation, f"{problem} Read its answer in the chat.")


def _with_keys(
    row: PullRequest, pull: pulls.Pull, failures: list[ci.Run], comments: list[reviews.Comment]
) -> list[str]:
    return [*row.handled, *(_key(pull, run) for run in failures), *(each.key for each in comments)]


def _counted(failures: list[ci.Run], comments: list[reviews.Comment]) -> str:
    counts = ((len(failures), "failed check"), (len(comments), "new comment"))
    return " and ".join(f"{count} {noun}{'' if count == 1 else 's'}" for count, noun in counts if count)
