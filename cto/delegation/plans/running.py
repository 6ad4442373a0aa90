"""Moving a plan on. A task's lane and worker are looked for before they are made, so a crash doubles neither."""

import logging
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from adeproj.accounts.roles import Role
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue
from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, Forbidden, NotFound, Refusal
from adeproj.core.text import counted, storable
from adeproj.projects.access import Member, admit
from adeproj.projects.lanes import services as lanes
from adeproj.projects.lanes.status import LaneStatus
from adeproj.projects.models import Lane
from adeproj.projects.topics import announce_project
from adeproj.walls import audit
from cto.delegation import reports, spawning, work_status
from cto.delegation.models import Delegation, Plan
from cto.delegation.plans import consent, services, tasks
from cto.delegation.plans.states import TaskState, states_of
from cto.delegation.plans.tasks import Task
from cto.identity.model_choice import model_for_work
from cto.memory.forgetting.progress import forgettings_in
from linear import reads, reflection
from linear.client import Linear

logger = logging.getLogger(__name__)

WHILE_OPEN = timedelta(seconds=30)  # a merge that a person makes with git tells the server nothing
AT_ONCE = timedelta()


def advance(key: UUID, claim: jobs.Claim) -> timedelta | None:
    """Start the tasks that are ready, tell the CTO of those that failed, and return when to look again."""
    plan = Plan.objects.select_related("project", "approved_by").get(pk=key)
    if plan.status not in Plan.OPEN:
        return None
    if plan.project.is_removed or not plan.project.has_folder or forgettings_in(plan.project_id) is None:
        return WHILE_OPEN
    states = states_of(plan, LaneStatus(plan.project))
    if all(each.state == "landed" for each in states.values()):
        _halt(plan, claim, Plan.Status.DONE, f"Plan done: {plan}.", f"Its {counted(len(states), 'task')} landed.")
        return AT_ONCE
    for each in states.values():
        if each.state == "failed" and each.stage not in (
            "failed",
            "inconclusive",
            "blocked",
        ):  # which tell for themselves
            _report_once(plan, claim, each)
    _note_if_stuck(plan, claim, states)
    if plan.status != Plan.Status.RUNNING:
        return WHILE_OPEN
    if _needs_a_model(states) and consent.is_over_budget(plan):
        advice = "Nothing more starts until a person raises its budget on the Work page."
        _halt(plan, claim, Plan.Status.OVER_BUDGET, f"Plan over its budget: {plan}.", advice)
        return WHILE_OPEN
    if ready := next((each.task for each in states.values() if _is_ready(each, states)), None):
        _start(plan, claim, ready, [worker for key in ready.after if (worker := states[key].delegation)])
        return AT_ONCE  # a person may have paused it meanwhile
    return WHILE_OPEN


def _note_if_stuck(plan: Plan, claim: jobs.Claim, states: dict[str, TaskState]) -> None:
    is_stuck = all(each.state in ("landed", "failed", "held_up") for each in states.values())
    if is_stuck != bool(plan.stuck_since):
        with claim.holding():
            Plan.objects.filter(pk=plan.pk).update(stuck_since=timezone.now() if is_stuck else None)
            announce_project(plan.project_id)


def _is_ready(task: TaskState, states: dict[str, TaskState]) -> bool:
    return task.state == "waiting" and all(states[key].state == "landed" for key in task.task.after)


def _needs_a_model(states: dict[str, TaskState]) -> bool:
    return any(each.stage == "queued" or _is_ready(each, states) for each in states.values())


def _start(plan: Plan, claim: jobs.Claim, task: Task, after: list[Delegation]) -> None:
    try:
        with jobs.faults_as_refusals():
            if not consent.is_as_approved(plan, task.key):
                raise Conflict("Words of its task were forgotten after the yes, so it needs a new one.")
            approver = _approver_of(plan)
            worker = _worker_for(plan, task, approver, after)
            with claim.holding():
                if not _as_read(plan) or forgettings_in(plan.project_id) is None:
                    return
                eventlog.lock_session(worker.pk)  # before its delegation, as its own job does
                Delegation.objects.filter(pk=worker.pk).update(plan=plan, task_key=task.key)
                queue.send_message(worker.pk, approver.user, task.prompt, origin=work_status.PLANNED)
    except Refusal as refusal:
        with claim.holding():
            if _as_read(plan):
                plan.start_problems[task.key] = storable(f"No worker could be started. {refusal}")
                plan.start_failed_at = timezone.now()
                plan.save(update_fields=("start_problems", "start_failed_at"))
            announce_project(plan.project_id)
        return
    if task.issue:
        _link_issue(worker, task.issue)


def _approver_of(plan: Plan) -> Member:
    try:
        return admit(plan.approved_by, plan.project_id, Role.MEMBER)
    except (Forbidden, NotFound):
        raise Conflict(f"{plan.approved_by}, who approved the plan, may no longer start work.") from None


def _worker_for(plan: Plan, task: Task, approver: Member, after: list[Delegation]) -> Delegation:
    """Return a worker that has no task yet, in the task's own lane."""
    mark = f"For the task {task.key} of the plan {plan.pk}, revision {plan.revision}."
    lane: Lane | None = lanes.lanes_of(plan.project).filter(description=mark).first()
    if lane and (worker := lane.delegations.filter(plan=None).first()):
        return worker
    selection = model_for_work(plan.project_id, task.provider, task.model_id)
    spawning.check_can_start(approver, selection, task.prompt, task.checks)
    lane = lane or lanes.create(plan.project, task.title, description=mark, base_branch=plan.base_branch)
    return spawning.spawn(
        approver,
        selection,
        title=task.title,
        prompt=None,
        lane_id=str(lane.pk),
        checks=task.checks,
        open_pr=True,
        after=after,
    )


def _link_issue(worker: Delegation, identifier: str) -> None:
    try:
        linear = Linear(worker.lane.project_id)
        reflection.link(linear, reads.issue(linear, identifier), worker.lane, worker.pk, by_a_person=True)
    except Refusal as refusal:
        logger.warning("Lane %s could not be linked to its issue (%s)", worker.lane_id, type(refusal).__name__)


def _as_read(plan: Plan) -> bool:
    """Return whether the plan is still as it was read. The caller holds its claim, which locks its row."""
    now = Plan.objects.values_list("revision", "status", "tasks").get(pk=plan.pk)
    return now == (plan.revision, plan.status, plan.tasks)


def _halt(plan: Plan, claim: jobs.Claim, status: Plan.Status, headline: str, line: str) -> None:
    with claim.holding():
        if _as_read(plan):
            services.set_status(plan, status)
            reports.wake_cto(plan.project_id, plan.approved_by, headline, [line], origin=reports.PLAN)


def _report_once(plan: Plan, claim: jobs.Claim, failed: TaskState) -> None:
    worker = failed.delegation
    signature = audit.digest([failed.task.key, str(worker.pk) if worker else plan.revision, failed.reason])
    if signature in plan.reported:
        return
    with claim.holding():
        if _as_read(plan):
            plan.reported.append(signature)
            plan.save(update_fields=("reported",))
            lines = [reports.quoted(failed.reason), tasks.how_to_mend(plan, failed.task.key)]
            lines += [f"sessionId {worker.pk}, laneId {worker.lane_id}."] if worker else []
            headline = f"A task of the plan has failed: {failed.task.title}."
            reports.wake_cto(plan.project_id, plan.approved_by, headline, lines, origin=reports.PLAN)
