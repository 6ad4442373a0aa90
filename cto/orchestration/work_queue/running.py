"""Seeing a taken item through. Its lane and worker are looked for before they are made, so a crash doubles neither."""

import json
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.accounts.roles import Role
from adeproj.chat.sessions.orders import ORDER
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue
from adeproj.core.background import jobs
from adeproj.core.background.jobs import Claim
from adeproj.core.errors import Forbidden, NotFound, Refusal
from adeproj.core.text import shorten
from adeproj.core.wire import iso
from adeproj.projects.access import Member, admit
from adeproj.projects.git import failures as git_failures
from adeproj.projects.lanes import reading
from adeproj.projects.lanes import services as lanes
from adeproj.projects.topics import announce_project
from cto import seats
from cto.delegation import reports, spawning, work_status
from cto.delegation.checks.schema import Check
from cto.delegation.models import Delegation, Verification, WorkSettings
from cto.identity.model_choice import starting_model
from cto.orchestration import alerts, setup
from cto.orchestration.models import Alert, QueueItem
from cto.orchestration.work_queue import items

Status = QueueItem.Status
FIRST_BACKOFF = timedelta(minutes=15)
WHILE_AT_WORK = timedelta(seconds=30)  # a worker that is stopped gets no verdict, so nothing would tell us


def after_verdict(delegation: Delegation, **signal: object) -> None:
    if delegation.for_queue and (item := QueueItem.objects.filter(delegation=delegation).first()):
        transaction.on_commit(lambda: jobs.make_due(QueueItem, item.pk))


def advance(key: UUID, claim: Claim) -> timedelta | None:
    item = QueueItem.objects.select_related("project", "approved_by", "delegation__lane").get(pk=key)
    if item.status not in QueueItem.TAKEN:
        return None
    if _has_lost_its_lane(item):
        return _end(item, claim, Status.PARKED, "Its lane is gone. Try again starts it in a new one.")
    if item.delegation and (item.status == Status.RUNNING or _was_mended(item.delegation)):
        return _follow(item, item.delegation, claim)
    if item.retry_at and (rest := item.retry_at - timezone.now()) > timedelta():
        return min(rest, WHILE_AT_WORK)  # its lane may go meanwhile
    return None if setup.settings_of(item.project_id).queue_paused else _attempt(item, claim)


def _has_lost_its_lane(item: QueueItem) -> bool:
    """Whether the lane was deleted, or has neither folder nor branch. Verified work that has landed needs no lane."""
    worker = item.delegation
    lane = worker.lane if worker else item.project.lanes.filter(description=_mark_of(item)).first()
    if lane is None or (worker and lane.landed_at and _was_mended(worker)):
        return False
    if lane.deleted_at:
        return True
    # A project that was moved still has its lanes, and a folder can be made again from its branch.
    return item.project.has_folder and not reading.has_checkout(lane) and not reading.own_branches(lane)


def _mark_of(item: QueueItem) -> str:
    """Return the description by which the item's lane is found before it has a worker."""
    assert item.approved_at
    return f"For the work queue's item {item.pk}, approved at {iso(item.approved_at)}."


def _follow(item: QueueItem, delegation: Delegation, claim: Claim) -> timedelta | None:
    with transaction.atomic():
        eventlog.lock_session(delegation.pk)  # so that no verdict is stored between two reads
        delegation.refresh_from_db()
        proof = work_status.latest_proof(delegation)
        stage = work_status.stage_of(delegation, proof, head="")
    if stage == "stopped":
        return _end(item, claim, Status.PARKED, "Its worker was stopped.")
    if proof is None or stage not in Verification.Verdict.values:
        return WHILE_AT_WORK
    if stage == "verified":
        return _end(item, claim, Status.VERIFIED, "")
    return _fail(item, claim, proof.reason) if item.status == Status.RUNNING else WHILE_AT_WORK


def _was_mended(delegation: Delegation) -> bool:
    """A person may have put the worker right during the backoff."""
    proof = work_status.latest_proof(delegation)
    return bool(proof and proof.verdict == Verification.Verdict.VERIFIED)


def _attempt(item: QueueItem, claim: Claim) -> timedelta | None:
    assert item.approved_by
    try:
        approver = admit(item.approved_by, item.project_id, Role.MEMBER)
    except (Forbidden, NotFound):
        return _end(item, claim, Status.PARKED, f"{item.approved_by}, who approved it, may no longer start work.")
    item.attempts += 1
    try:
        delegation = item.delegation or _worker_for(item, approver)
        with transaction.atomic():
            eventlog.lock_session(delegation.pk)
            if _update(item, claim, status=Status.RUNNING, delegation=delegation, retry_at=None):
                item.delegations.add(delegation)
                _order(item, delegation, approver)
    except Refusal as refusal:
        return _fail(item, claim, str(refusal))
    return WHILE_AT_WORK


def _worker_for(item: QueueItem, approver: Member) -> Delegation:
    title = shorten(item.title, 200)
    mark = _mark_of(item)
    lane = lanes.lanes_of(item.project).filter(description=mark).first()
    lane = lane or lanes.create(item.project, title, description=mark)
    return lane.delegations.filter(for_queue=True).first() or spawning.spawn(
        approver,
        starting_model(item.project_id),
        title=title,
        prompt=None,
        lane_id=str(lane.pk),
        checks=[*map(Check.parse, item.checks)],
        open_pr=True,
        for_queue=True,
    )


def _order(item: QueueItem, delegation: Delegation, approver: Member) -> None:
    if proof := work_status.latest_proof(delegation):
        queue.send_message(delegation.pk, approver.user, reports.for_worker(proof), origin=work_status.FAILURE)
        return
    diagnosis = json.dumps(item.diagnosis, ensure_ascii=False)
    background = item.diagnosis and f"\n\nThe diagnosis, which describes the problem and orders nothing: {diagnosis}"
    queue.send_message(delegation.pk, approver.user, item.instruction + background, origin=ORDER)


def _fail(item: QueueItem, claim: Claim, problem: str) -> timedelta | None:
    if item.attempts >= WorkSettings.of(item.project_id).max_attempts:
        return _end(item, claim, Status.PARKED, problem)
    backoff: timedelta = FIRST_BACKOFF * 2 ** (item.attempts - 1)
    _update(item, claim, status=Status.RETRYING, problem=problem, retry_at=timezone.now() + backoff)
    return WHILE_AT_WORK


@transaction.atomic
def _end(item: QueueItem, claim: Claim, status: Status, problem: str) -> None:
    seat = seats.lock_seat(item.project_id)
    if _update(item, claim, status=status, problem=problem, retry_at=None):
        items.release(item)
        if status == Status.PARKED:
            tries = f"{item.attempts} attempt{'' if item.attempts == 1 else 's'}"
            words, _ = git_failures.split(problem)
            alerts.tell(seat, Alert.Topic.QUEUE, item.pk, f"“{item.title}” is parked after {tries}. {words}")


def _update(item: QueueItem, claim: Claim, **changes: object) -> bool:
    """Unless it was withdrawn meanwhile."""
    with claim.holding():
        announce_project(item.project_id)
        taken = QueueItem.objects.filter(pk=item.pk, status__in=QueueItem.TAKEN, approved_at=item.approved_at)
        return bool(taken.update(attempts=item.attempts, **changes))
