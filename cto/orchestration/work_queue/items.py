"""What people and agents do with the queue's items."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import recovery
from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, NotFound
from adeproj.core.markdown.plain_text import label_of
from adeproj.core.wire import Json
from adeproj.projects.access import Member
from adeproj.walls import audit
from cto.delegation import spawning
from cto.delegation.checks.schema import Check
from cto.delegation.models import Delegation, WorkSettings
from cto.orchestration import alerts, setup
from cto.orchestration.models import Orchestration, QueueItem

Status = QueueItem.Status
MOST_PROPOSED = 200


def propose(member: Member, *, title: str, instruction: str, diagnosis: str, checks: list[Check]) -> QueueItem:
    setup.require(member)
    spawning.screen_checks(member.project, checks)
    if QueueItem.objects.filter(project=member.project, status=Status.PROPOSED).count() >= MOST_PROPOSED:
        raise Conflict(f"{MOST_PROPOSED} items already wait for approval.")
    return QueueItem.objects.create(
        project=member.project,
        title=title or label_of(instruction, 60).rstrip("."),
        instruction=instruction,
        diagnosis=diagnosis,
        checks=[check.dump() for check in checks],
        proposed_by=member.user,
        by_agent=bool(member.turn_id),
    )


def edit(member: Member, key: UUID, changes: Json) -> QueueItem:
    item = _locked(member, key)
    if item.status in (*QueueItem.TAKEN, Status.VERIFIED):
        raise Conflict(f"The item is {item.status}, so it can't be edited.")
    if changes := {name: value for name, value in changes.items() if getattr(item, name) != value}:
        spawning.screen_checks(member.project, [*map(Check.parse, changes.get("checks", ()))])
        _change(item, Status.PROPOSED, **changes, revision=item.revision + 1, approved_by=None, approved_at=None)
    return item


def approve(member: Member, key: UUID, revision: int) -> QueueItem:
    item = _locked(member, key)
    if item.revision != revision:
        raise Conflict("The item was edited since you read it. Read it again before you approve it.")
    if item.status in (Status.DENIED, Status.ESCALATED):
        raise Conflict("As it is worded, it would be refused again. Edit it, or start the work yourself.")
    if item.status not in (Status.PROPOSED, Status.PARKED, Status.WITHDRAWN):
        raise Conflict(f"The item is already {item.status}.")
    if not (item.checks or WorkSettings.of(item.project_id).test_command):
        raise Conflict("Nothing could verify this item. Give it a check, or set the project's test command.")
    _change(item, Status.APPROVED, approved_by=member.user, approved_at=timezone.now(), attempts=0, delegation=None)
    record(item, member.user.username, rule="yes", outcome="approved")
    jobs.make_due(Orchestration, item.project_id)
    return item


def run_anyway(member: Member, key: UUID, revision: int) -> QueueItem:
    """The classifier could not tell, and a member, who could start the same work by hand, says that it is safe."""
    item = _locked(member, key)
    if (item.status, item.revision) != (Status.ESCALATED, revision):
        raise Conflict("Only an escalated item can be run so, and only as you read it.")
    _change(item, Status.RUNNING, approved_by=member.user, approved_at=timezone.now())
    record(item, member.user.username, rule="yes", outcome="allowed")
    jobs.make_due(QueueItem, item.pk)
    return item


def withdraw(member: Member, key: UUID) -> QueueItem:
    """Its worker is stopped, and its lane stays."""
    worker = QueueItem.objects.filter(project=member.project, pk=key).values_list("delegation", flat=True).first()
    if worker:
        eventlog.lock_session(worker)  # first, as when its turn ends
    item = _locked(member, key)
    if item.status == Status.VERIFIED:
        raise Conflict("The item is already verified.")
    if item.status in QueueItem.TAKEN and item.delegation_id:
        recovery.interrupt(item.delegation_id, clear_queue=True)
    release(item)
    _change(item, Status.WITHDRAWN)
    return item


def release(item: QueueItem) -> None:
    """Its worker is from now on like any other, and the queue may take the next item."""
    Delegation.objects.filter(pk=item.delegation_id).update(for_queue=False)
    transaction.on_commit(lambda: jobs.make_due(Orchestration, item.project_id))


def record(item: QueueItem, actor: str, *, rule: str, outcome: str) -> None:
    digest = audit.digest([item.instruction, item.diagnosis, item.checks])
    audit.record(item.project_id, actor, kind="work", rule=rule, outcome=outcome, payload_hash=digest, subject=item.pk)


def _change(item: QueueItem, status: Status, **changes: object) -> None:
    for name, value in (changes | {"status": status, "problem": "", "retry_at": None}).items():
        setattr(item, name, value)
    item.save()
    alerts.dismiss_about(item.project_id, item.pk)


def _locked(member: Member, key: UUID) -> QueueItem:
    setup.lock(member)
    if item := QueueItem.objects.select_for_update(no_key=True).filter(project=member.project, pk=key).first():
        return item
    raise NotFound("This project's queue has no such item.")
