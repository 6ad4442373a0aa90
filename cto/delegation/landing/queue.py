"""The landing queue of one base branch. Each step is read from the rows and from git, so a crash costs a repeat."""

import time
from datetime import timedelta
from itertools import count
from pathlib import Path
from uuid import UUID

from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, Refusal
from adeproj.projects.git import commit_of, is_ancestor
from adeproj.projects.github import pulls
from adeproj.projects.github.client import GitHub, GitHubError, Refused
from adeproj.projects.lanes import stacks
from adeproj.projects.models import PullRequest
from adeproj.walls import gate
from adeproj.walls.models import Draft
from cto.delegation.acts.land import Land
from cto.delegation.landing import cards, following, merge_check, outcomes
from cto.delegation.models import Landing, LandingQueue
from cto.delegation.pull_requests.watching import take_note

Status = Landing.Status
WHILE_WAITING = timedelta(seconds=30)
MOST_ROUNDS = 10
PAUSE_SECONDS = 0.3


class _Unknown(Refusal):
    """GitHub can't say now whether it has merged, and nothing else may land before that is known."""


def advance(key: UUID, claim: jobs.Claim) -> timedelta | None:
    """Land what waits in a queue, in order, and return when to look again."""
    queue = LandingQueue.objects.select_related("project").get(pk=key)
    while not queue.project.is_removed and queue.project.has_folder:
        for ended in queue.landings.filter(is_tidied=False).exclude(status__in=Landing.OPEN):
            outcomes.tidy(ended)
        following.follow_without_workers(queue)
        cards.withdraw_outdated(queue.project_id)
        if not (landing := next(filter(_is_ready, queue.landings.filter(status__in=Landing.OPEN)), None)):
            break
        try:
            with jobs.faults_as_refusals():
                _land(landing, claim)
        except _Unknown:
            return WHILE_WAITING
        except Refusal as refusal:
            outcomes.end(landing, claim, Status.STOPPED, str(refusal))
    return WHILE_WAITING if queue.landings.filter(status__in=Landing.OPEN).exists() else None


def _is_ready(landing: Landing) -> bool:
    """Return whether a landing can take its turn. One that waits for the lane beneath it holds up no other."""
    is_waiting = landing.status == Status.WAITING and landing.is_still_approved()
    return not (is_waiting and landing.lane and stacks.awaited_by(landing.lane))


def _land(landing: Landing, claim: jobs.Claim) -> None:
    """Check the merge and move the branch, again and again for as long as the branch moves by itself."""
    draft = landing.draft
    assert draft
    act = Land.parse(draft.payload)
    for round_number in count():
        if landing.status == Status.MOVING and _settle_move(landing, act, claim):
            return
        if not landing.is_still_approved():
            status = Status.WITHDRAWN if draft.status == Draft.Status.WITHDRAWN else Status.STOPPED
            outcomes.end(landing, claim, status, draft.problem or "It needs a yes now.")
            return
        if round_number == MOST_ROUNDS:
            cause = f"{act.into} has kept moving, or git's lock on it is stuck, or the move keeps failing."
            raise Conflict(f"It was tried {MOST_ROUNDS} times. {cause}")
        merge_check.check_merge(landing, act, claim)
        if landing.status not in Landing.OPEN:
            return
        if landing.status == Status.MOVING:
            gate.perform(draft.pk, is_its_turn=True)


def _settle_move(landing: Landing, act: Land, claim: jobs.Claim) -> bool:
    """Record what git or GitHub says became of a move, even of one that a crash cut off. Return whether it was made."""
    assert landing.draft
    if act.repository:
        was_sent = _settle_merge_on_github(landing, act, claim)
    else:
        root = Path(landing.queue.project.root)
        if was_sent := is_ancestor(root, landing.merged, commit_of(root, f"refs/heads/{act.into}")):
            outcomes.record_local_landing(landing, claim)
    if not was_sent:
        gate.resolve(landing.draft, was_sent=False)
        time.sleep(PAUSE_SECONDS)  # for whoever holds git's lock
    return was_sent


def _settle_merge_on_github(landing: Landing, act: Land, claim: jobs.Claim) -> bool:
    assert act.number and landing.draft
    landing.refresh_from_db()
    landing.draft.refresh_from_db()
    if landing.status == Status.LANDED:
        return True
    if landing.draft.status == Draft.Status.HELD:
        return False
    try:
        pull = pulls.get(GitHub(landing.queue.project_id, act.repository), act.number)
    except GitHubError as error:
        if isinstance(error, Refused) and error.http_status:
            raise
        raise _Unknown(str(error)) from None
    if pull.state == PullRequest.State.MERGED:
        if landing.lane:
            take_note(landing.lane, act.repository, pull)
        outcomes.record_merge_on_github(landing, claim, pull.merge_commit or "")
        return True
    if landing.draft.status == Draft.Status.SENT:
        outcomes.end(landing, claim, Status.HANDED_OVER, "It passed here, and is now in GitHub's merge queue.")
    return landing.draft.status == Draft.Status.SENT
