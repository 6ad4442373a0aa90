"""The queue's clock: one approved item in each interval."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.core.background import jobs
from adeproj.projects.topics import announce_project
from adeproj.walls import audit
from adeproj.walls.classifier.work import classify
from cto import seats
from cto.models import Seat
from cto.orchestration import alerts
from cto.orchestration.models import Alert, Orchestration, QueueItem
from cto.orchestration.work_queue.items import record

Status = QueueItem.Status
WHILE_ONE_RUNS = timedelta(minutes=5)


def next_turn_of(settings: Orchestration) -> datetime:
    last = settings.last_taken_at
    return last + timedelta(minutes=settings.interval_minutes) if last else settings.created_at


@transaction.atomic
def take_one(project_id: UUID, claim: jobs.Claim) -> timedelta | None:
    seat = seats.lock_seat(project_id)
    with claim.holding():
        settings, items = Orchestration.objects.get(pk=project_id), QueueItem.objects.filter(project=project_id)
        item = items.filter(status=Status.APPROVED).order_by("approved_at").first()
        if settings.queue_paused or item is None:
            return None
        if (rest := next_turn_of(settings) - timezone.now()) > timedelta():
            return rest
        if items.filter(status__in=QueueItem.TAKEN).exists():
            return WHILE_ONE_RUNS
        Orchestration.objects.filter(pk=project_id).update(last_taken_at=timezone.now())
        _classify(seat, item)
        announce_project(project_id)
    return timedelta(minutes=settings.interval_minutes)


def _classify(seat: Seat, item: QueueItem) -> None:
    found = classify(item.instruction, item.diagnosis)
    if found.verdict == "ALLOW":
        jobs.make_due(QueueItem, item.pk, status=Status.RUNNING)
    else:
        status = Status.DENIED if found.verdict == "DENY" else Status.ESCALATED
        QueueItem.objects.filter(pk=item.pk).update(status=status, problem=found.reason)
        alerts.tell(
            seat, Alert.Topic.QUEUE, item.pk, f"“{item.title}” was {status}, and needs a person. {found.reason}"
        )
    outcome = "allowed" if found.verdict == "ALLOW" else "refused"
    record(item, audit.agent_of(item.approved_by), rule=found.rule, outcome=outcome)
