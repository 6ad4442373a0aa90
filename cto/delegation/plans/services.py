"""Starting, changing, pausing and cancelling a plan."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue, recovery, roster
from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, NotFound
from adeproj.projects.access import Member
from adeproj.projects.lanes.status import LaneStatus
from adeproj.projects.models import Project
from adeproj.projects.topics import announce_project
from adeproj.walls import audit
from cto.delegation import prerequisites
from cto.delegation.models import Delegation, Plan, Verification
from cto.delegation.plans import consent
from cto.delegation.plans.tasks import Task, tasks_of

Status = Plan.Status


def find(project: Project, plan_id: UUID) -> Plan:
    if plan := Plan.objects.filter(project=project, pk=plan_id).first():
        return plan
    raise NotFound("This project has no such plan. plans.list gives those that it has.")


def landed_keys(plan: Plan) -> set[str]:
    status = LaneStatus(plan.project)
    return {each.task_key for each in plan.delegations.exclude(task_key="") if prerequisites.has_landed(each, status)}


def replaced_keys(plan: Plan, tasks: list[Task], restarts: Collection[str]) -> set[str]:
    """Return the keys of the plan's tasks that a new version drops, changes or starts again."""
    new = {task.key: task for task in tasks if task.key not in restarts}
    return {old.key for old in tasks_of(plan) if old.key not in new or not _is_same_work(old, new[old.key])}


def _is_same_work(old: Task, new: Task) -> bool:
    """Return whether a worker on the old task can go on. One that has started has no use for fewer prerequisites."""
    rest = {"after", "title"}
    return old.model_dump(exclude=rest) == new.model_dump(exclude=rest) and set(new.after) <= set(old.after)


@transaction.atomic
def adopt(plan: Plan, tasks: list[Task], restarts: Collection[str], approver: User) -> None:
    """Save a plan, new or locked, with the tasks that were approved. The workers of replaced tasks are stopped."""
    if plan.tasks:
        for worker in plan.delegations.filter(task_key__in=replaced_keys(plan, tasks, restarts)).order_by("pk"):
            _call_off(worker, task_key="")
            roster.settle(eventlog.lock_session(worker.pk), "server", "Dropped or replaced by a change of its plan")
        plan.revision += 1
    plan.tasks = [task.dump() for task in tasks]
    plan.task_hashes = {task["key"]: audit.digest(task) for task in plan.tasks}
    plan.approved_by = approver
    plan.start_problems = {}
    plan.save()
    _run(plan)


@transaction.atomic
def pause(member: Member, plan_id: UUID) -> Plan:
    """Start no more turns, and land nothing unasked. Turns that are running go on to their end."""
    plan = lock_open(member.project, plan_id)
    set_status(plan, Status.PAUSED)
    _record(member, plan, "paused")
    return plan


@transaction.atomic
def resume(member: Member, plan_id: UUID, *, usd: float | None, tokens: int | None) -> Plan:
    """Let a plan go on, with a new budget if one is given. Tasks that could not be started are tried again."""
    plan = lock_open(member.project, plan_id)
    plan.budget_usd = usd or plan.budget_usd
    plan.budget_tokens = tokens or plan.budget_tokens
    if plan.status == Status.OVER_BUDGET and consent.is_over_budget(plan):
        raise Conflict("The plan has spent that budget already. Give it a higher one.")
    plan.start_problems = {}
    plan.save(update_fields=("budget_usd", "budget_tokens", "start_problems"))
    _run(plan)
    _record(member, plan, "resumed")
    return plan


@transaction.atomic
def cancel(member: Member, plan_id: UUID) -> Plan:
    """End a plan and stop its workers. Their lanes stay, and so does what has landed."""
    plan = lock_open(member.project, plan_id)
    landed = landed_keys(plan)
    for worker in plan.delegations.exclude(task_key__in=("", *landed)).order_by("pk"):
        _call_off(worker)
    set_status(plan, Status.CANCELLED)
    _record(member, plan, "cancelled")
    return plan


def lock_open(project: Project, plan_id: UUID) -> Plan:
    plan = Plan.objects.select_for_update(no_key=True).get(pk=find(project, plan_id).pk)
    if plan.status not in Plan.OPEN:
        raise Conflict(f"The plan is {plan.status}.")
    return plan


def set_status(plan: Plan, status: Plan.Status) -> None:
    if plan.status != status:
        plan.status = status
        plan.status_since = timezone.now()
        plan.save(update_fields=("status", "status_since"))
    announce_project(plan.project_id)


def _call_off(worker: Delegation, **changes: object) -> None:
    recovery.interrupt(worker.pk, clear_queue=True)
    Delegation.objects.filter(pk=worker.pk).update(is_called_off=True, **changes)
    prerequisites.wake_dependents(worker.lane)


def _run(plan: Plan) -> None:
    """Set the plan running, and take up the turns and the landings that it has held back."""
    set_status(plan, Status.RUNNING)
    jobs.make_due(Plan, plan.pk)
    workers = list(plan.delegations.exclude(task_key="").values_list("pk", flat=True))

    def wake() -> None:
        Verification.objects.filter(delegation__in=workers, delegation__lane__landed_at=None).update(
            tried_landing=False
        )
        for key in workers:
            jobs.make_due(Delegation, key)
            queue.wake_worker(key)

    transaction.on_commit(wake)


def _record(member: Member, plan: Plan, outcome: str) -> None:
    actor = audit.agent_of(member.user) if member.turn_id else member.user.username
    digest = audit.digest([plan.task_hashes, plan.budget_usd, plan.budget_tokens])
    audit.record(
        plan.project_id, actor, kind="plan", rule="member", outcome=outcome, payload_hash=digest, subject=plan.pk
    )
