"""Ending a landing. Its row and the reports change in one transaction, and `tidy` then sees to the rest."""

import logging
from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from adeproj.accounts.roles import Role
from adeproj.chat.transcript import eventlog
from adeproj.core.background.jobs import Claim
from adeproj.core.errors import Refusal
from adeproj.core.text import storable
from adeproj.projects.access import admit
from adeproj.projects.lanes import folders, merging
from adeproj.projects.lanes import services as lanes
from adeproj.projects.topics import announce_project
from adeproj.walls import audit, drafts, gate
from adeproj.walls.models import Draft
from cto.delegation import reports, work_status
from cto.delegation.acts.land import Land
from cto.delegation.checks.schema import Result
from cto.delegation.landing import doubts, news, sending_back
from cto.delegation.models import Delegation, Landing

logger = logging.getLogger(__name__)

Status = Landing.Status


@transaction.atomic
def end(landing: Landing, claim: Claim, status: Status, reason: str, *, what_follows: str = "") -> None:
    """End a landing that has not moved its branch, and tell the CTO."""
    if _close(landing, claim, status=status, reason=storable(reason), results=landing.results):
        news.tell_of_no_landing(landing, what_follows)


def end_in_conflict(landing: Landing, claim: Claim, files: list[str]) -> None:
    reason = f"It conflicts with {landing.queue.branch} in {sending_back.named(files)}."
    _end_for_worker(landing, claim, Status.CONFLICT, reason, sending_back.about_conflict(landing, files), files)


def end_in_failure(landing: Landing, claim: Claim, why: str) -> None:
    reason = f"Its merge with {landing.queue.branch} fails a check. {why}"
    failed = [result["check"] for result in landing.results if result["outcome"] == "failed"]
    _end_for_worker(landing, claim, Status.FAILED, reason, sending_back.about_failure(landing, why), failed)


@transaction.atomic
def record_local_landing(landing: Landing, claim: Claim) -> None:
    """Record that the branch has the merge. The signal that this sends ends the landing."""
    assert landing.lane
    _lock_workers(landing)
    lanes.update(landing.lane, base_branch=landing.queue.branch)
    merging.record_landing(landing.lane, landing.commit, fork=landing.fork, merged=landing.merged)
    with claim.holding():  # last, since the chats' locks come first everywhere
        landing.refresh_from_db()


@transaction.atomic
def record_merge_on_github(landing: Landing, claim: Claim, merged: str) -> None:
    """End the landing of a pull request, unless its lane's landing has done that."""
    if _close(landing, claim, status=Status.LANDED, merged=merged):
        news.tell_of_landing(landing)


def tidy(landing: Landing) -> None:
    """Bring an ended landing's draft into line with it, and clear a landed lane's folder away."""
    draft = landing.draft
    if draft and landing.is_for_approval_of(draft):
        _settle_draft(landing, draft)
    if landing.status == Status.LANDED and landing.lane and not landing.lane.deleted_at:
        try:
            folders.clear_away(landing.lane, work_status.is_open)
        except (Refusal, OSError):
            logger.exception("The folder of lane %s could not be cleared away", landing.lane_id)
    Landing.objects.filter(pk=landing.pk, status=landing.status).update(is_tidied=True)


@transaction.atomic
def _settle_draft(landing: Landing, draft: Draft) -> None:
    if landing.status in (Status.LANDED, Status.HANDED_OVER):
        gate.resolve(draft, was_sent=True)
    elif landing.status == Status.STOPPED:
        drafts.hold_again(draft, landing.reason)
    elif drafts.withdraw(draft, landing.reason) and landing.status == Status.UNPROVEN:
        with suppress(Refusal), transaction.atomic():  # its lane has moved on, or whoever asked has left
            member = admit(draft.asked_for, draft.project_id, Role.MEMBER)
            results = [*map(Result.model_validate, landing.results)]
            doubt = doubts.about_merge(results, landing.queue.branch, has_yes=False)
            drafts.propose(member, Land.parse(draft.payload | (doubt.for_draft if doubt else {})))


@transaction.atomic
def _end_for_worker(landing: Landing, claim: Claim, status: Status, reason: str, message: str, cause: object) -> None:
    """End a landing, and send its cause to the worker. If that was done before or no attempt is left, raise a hand."""
    if not (delegation := work_status.worker_in(landing.lane)):
        end(landing, claim, status, reason, what_follows="It has no worker to mend that.")
        return
    _lock_workers(landing)
    signature = audit.digest([landing.commit, status, cause])
    is_repeat = Landing.objects.filter(lane=landing.lane, sent_back_for=signature).exists()
    obstacle = "Its worker has been told of that before." if is_repeat else sending_back.send_back(delegation, message)
    if obstacle:
        reports.raise_hand(delegation, f"It did not land. {reason} {obstacle}")
    else:
        Landing.objects.filter(pk=landing.pk).update(sent_back_for=signature)
    end(landing, claim, status, reason, what_follows=obstacle or news.SENT_BACK)


def _close(landing: Landing, claim: Claim, **changes: object) -> bool:
    news.lock_readers(landing)
    with claim.holding():
        still_open = Landing.objects.filter(pk=landing.pk, status__in=Landing.OPEN)
        was_open = still_open.update(output="", ended_at=timezone.now(), **changes)
        announce_project(landing.queue.project_id)
    landing.refresh_from_db()
    return bool(was_open)


def _lock_workers(landing: Landing) -> None:
    """Take the first of a landing's locks. The lane's, the readers', the queue's and its own follow, in that order."""
    for key in Delegation.objects.filter(lane=landing.lane_id).order_by("pk").values_list("pk", flat=True):
        eventlog.lock_session(key)
