"""What follows when a lane has landed, through the queue or by a merge on GitHub."""

from django.utils import timezone

from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import roster
from adeproj.core.background import jobs
from adeproj.projects.lanes import reading
from adeproj.projects.models import Lane
from cto.delegation import reports, work_status
from cto.delegation.landing import entries, following, news
from cto.delegation.models import Delegation, Landing, WorkSettings
from cto.delegation.verification import live, red_base

Status = Landing.Status
MERGED_ELSEWHERE = "It was merged on GitHub, so the server did not check the merge."
HAS_MORE = "The lane has other commits, which have not landed."
NOT_LIVE_YET = "It changes the user interface, so it is not done until it has been verified on the live site."


def after_landing(lane: Lane, **signal: object) -> None:
    """End the lane's landing, settle its workers and tell the CTO, within the transaction that records it."""
    rules = WorkSettings.of(lane.project_id)
    has_more = reading.has_checkout(lane) and reading.head_of(lane) != lane.landed_commit
    remarks = {HAS_MORE} if has_more else set()
    for delegation in lane.delegations.order_by("pk"):
        reports.lower_hand(delegation)
        session = eventlog.lock_session(delegation.pk)
        proof = work_status.latest_proof(delegation)
        if proof and work_status.needs_live_proof(proof, rules):
            remarks.add(NOT_LIVE_YET)
            jobs.make_due(Delegation, delegation.pk, live_until=timezone.now() + live.PATIENCE)
        elif not has_more:
            roster.settle(session, "server", f"Landed on {lane.base_branch} as {lane.merge_commit[:10]}"[:200])
    landing = _ended_landing_of(lane)
    news.tell_of_landing(landing, *sorted(remarks))
    if landing.is_proven and rules.test_command:
        red_base.note_green(lane.project_id, landing.queue.branch)
    following.wake_children(lane)


def after_drop(lane: Lane, reason: str, **signal: object) -> None:
    """End the landing that GitHub's merge queue has dropped, and tell the CTO."""
    if landing := lane.landings.filter(status=Status.HANDED_OVER).last():
        news.lock_readers(landing)
        landing.status = Status.FAILED
        landing.reason = f"It has left GitHub's merge queue unmerged: {reason}."
        landing.is_proven = False
        landing.ended_at = timezone.now()
        landing.save()
        news.tell_of_no_landing(landing, "")


def _ended_landing_of(lane: Lane) -> Landing:
    """Mark as landed the landing that brought the lane's commit, or make a row for a merge on GitHub."""
    carried_out = lane.landings.filter(status__in=(Status.MOVING, Status.HANDED_OVER))
    landing = carried_out.last() or lane.landings.filter(status__in=Landing.OPEN, commit=lane.landed_commit).last()
    if landing is None:
        landing = Landing(queue=entries.queue_of(lane.project_id, lane.base_branch), lane=lane)
        landing.commit = lane.landed_commit
    news.lock_readers(landing)
    entries.wake(lane.project_id, landing.queue.branch)
    if landing.status == Status.HANDED_OVER:
        landing.reason = "GitHub's merge queue has merged it."
    elif landing.status != Status.MOVING:
        landing.reason = MERGED_ELSEWHERE
        landing.is_proven = False
    landing.status = Status.LANDED
    landing.merged = lane.merge_commit
    landing.output = ""
    landing.ended_at = timezone.now()
    landing.is_tidied = False
    landing.save()
    return landing
