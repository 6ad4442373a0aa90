"""Where each task of a plan stands. It is worked out from the rows and from git."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from adeproj.core.text import one_line
from adeproj.projects.lanes.status import LaneStatus
from cto.delegation import prerequisites, work_status
from cto.delegation.landing import rules as landing_rules
from cto.delegation.models import Delegation, Landing, Plan, Verification, WorkSettings
from cto.delegation.plans.tasks import Task, in_order, tasks_of
from cto.delegation.records import WorkRecords

State = Literal["waiting", "held_up", "running", "needs_yes", "landing", "landed", "failed", "cancelled"]
_CANNOT_LAND = (Landing.Status.CONFLICT, Landing.Status.FAILED)


@dataclass(frozen=True)
class TaskState:
    task: Task
    state: State
    delegation: Delegation | None = None
    stage: work_status.Stage | None = None
    reason: str = ""


@dataclass(frozen=True)
class _Look:
    """What all the tasks share."""

    records: WorkRecords
    status: LaneStatus
    rules: WorkSettings


def states_of(plan: Plan, status: LaneStatus) -> dict[str, TaskState]:
    """Return the tasks' states by their keys, each after its prerequisites."""
    return states_of_all([plan], status)[plan.pk]


def states_of_all(plans: Sequence[Plan], status: LaneStatus) -> dict[UUID, dict[str, TaskState]]:
    """Return the same for several plans of one project, with no more queries."""
    if not plans:
        return {}
    rows = Delegation.objects.filter(plan__in=plans).exclude(task_key="").select_related("lane__project", "session")
    workers: dict[UUID | None, dict[str, Delegation]] = defaultdict(dict)
    by_key = {plan.pk: plan for plan in plans}
    for worker in (rows := rows.prefetch_related("lane__pull_requests")):
        assert worker.plan_id
        worker.plan = by_key[worker.plan_id]
        workers[worker.plan_id][worker.task_key] = worker
    look = _Look(WorkRecords(rows), status, WorkSettings.of(plans[0].project_id))
    return {plan.pk: _states_of(plan, workers[plan.pk], look) for plan in plans}


def _states_of(plan: Plan, workers: dict[str, Delegation], look: _Look) -> dict[str, TaskState]:
    states: dict[str, TaskState] = {}
    for task in in_order(tasks_of(plan)):
        if worker := workers.get(task.key):
            states[task.key] = _of_started(plan, task, worker, look)
        elif plan.status == Plan.Status.CANCELLED:
            states[task.key] = TaskState(task, "cancelled")
        elif problem := plan.start_problems.get(task.key):
            states[task.key] = TaskState(task, "failed", reason=problem)
        else:
            is_held_up = any(states[key].state in ("failed", "held_up") for key in task.after)
            states[task.key] = TaskState(task, "held_up" if is_held_up else "waiting")
    return states


def _of_started(plan: Plan, task: Task, worker: Delegation, look: _Look) -> TaskState:
    if plan.status == Plan.Status.DONE or prerequisites.has_landed(worker, look.status, look.records):
        return TaskState(task, "landed", worker, "landed")
    proof = look.records.latest_proof(worker)
    stage = work_status.stage_of(worker, proof, look.status.head_of(worker.lane), records=look.records)
    state, reason = _state_of(worker, proof, stage, look)
    if plan.status == Plan.Status.CANCELLED and stage == "stopped":
        state, reason = "cancelled", ""
    return TaskState(task, state, worker, stage, one_line(reason))


def _state_of(
    worker: Delegation, proof: Verification | None, stage: work_status.Stage, look: _Look
) -> tuple[State, str]:
    if worker.lane.deleted_at:
        return "failed", "Its lane was deleted."
    if stage == "stopped":
        return "failed", "Its worker was stopped."
    if stage == "blocked" and worker.problem:
        return "failed", worker.problem
    if stage == "working" and worker.pk in look.records.asking:
        return "needs_yes", "Its worker waits for a person's answer."
    if proof is None or stage not in (*Verification.Verdict.values, "stale"):
        return "running", ""
    landing = next(reversed(look.records.landings[worker.lane_id]), None)
    if landing and landing.status in (*Landing.OPEN, Landing.Status.HANDED_OVER):
        return "landing", ""
    if stage == "stale":
        return "needs_yes", "Its lane has a commit that has not been checked."
    if stage != "verified":
        return "failed", proof.reason
    if landing and landing.commit == proof.commit and landing.status in _CANNOT_LAND:
        # It may have gone back to its worker since the stage was read.
        return ("running", "") if worker.pk in look.records.busy else ("failed", landing.reason)
    if proof.commit in look.records.denied_commits:
        return "failed", "Its landing was denied."
    obstacle = landing_rules.obstacle_to(proof, look.rules, look.records, look.status)
    if landing_rules.is_allowed(proof, look.rules) and not (obstacle or proof.tried_landing or worker.problem):
        return "landing", ""
    return "needs_yes", worker.problem or (f"It does not land by itself: {obstacle}." if obstacle else "")
