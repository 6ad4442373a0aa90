"""Where each task of a plan stands. It is worked out from the rows and from git."""

from dataclasses import dataclass
from typing import Literal

from adeproj.chat.inputs.requests import pending_in
from adeproj.core.text import one_line
from adeproj.projects.lanes.status import LaneStatus
from adeproj.walls.models import Draft
from cto.delegation import prerequisites, work_status
from cto.delegation.landing import rules as landing_rules
from cto.delegation.models import Delegation, Landing, Plan, Verification, WorkSettings
from cto.delegation.plans.tasks import Task, in_order, tasks_of

State = Literal["waiting", "held_up", "running", "needs_yes", "landing", "landed", "failed", "cancelled"]
_CANNOT_LAND = (Landing.Status.CONFLICT, Landing.Status.FAILED)


@dataclass(frozen=True)
class TaskState:
    task: Task
    state: State
    delegation: Delegation | None = None
    stage: work_status.Stage | None = None
    reason: str = ""


def states_of(plan: Plan, status: LaneStatus) -> dict[str, TaskState]:
    """Return the tasks' states by their keys, each after its prerequisites."""
    rows = plan.delegations.exclude(task_key="").select_related("lane__project", "session")
    workers = {each.task_key: each for each in rows}
    states: dict[str, TaskState] = {}
    for task in in_order(tasks_of(plan)):
        if worker := workers.get(task.key):
            states[task.key] = _of_started(plan, task, worker, status)
        elif plan.status == Plan.Status.CANCELLED:
            states[task.key] = TaskState(task, "cancelled")
        elif problem := plan.start_problems.get(task.key):
            states[task.key] = TaskState(task, "failed", reason=problem)
        else:
            is_held_up = any(states[key].state in ("failed", "held_up") for key in task.after)
            states[task.key] = TaskState(task, "held_up" if is_held_up else "waiting")
    return states


def _of_started(plan: Plan, task: Task, worker: Delegation, status: LaneStatus) -> TaskState:
    if plan.status == Plan.Status.DONE or prerequisites.has_landed(worker, status):
        return TaskState(task, "landed", worker, "landed")
    proof = work_status.latest_proof(worker)
    stage = work_status.stage_of(worker, proof, status.head_of(worker.lane))
    state, reason = _state_of(worker, proof, stage)
    if plan.status == Plan.Status.CANCELLED and stage == "stopped":
        state, reason = "cancelled", ""
    return TaskState(task, state, worker, stage, one_line(reason))


def _state_of(worker: Delegation, proof: Verification | None, stage: work_status.Stage) -> tuple[State, str]:
    if worker.lane.deleted_at:
        return "failed", "Its lane was deleted."
    if stage == "stopped":
        return "failed", "Its worker was stopped."
    if stage == "blocked" and worker.problem:
        return "failed", worker.problem
    if stage == "working" and pending_in(worker.session).exists():
        return "needs_yes", "Its worker waits for a person's answer."
    if proof is None or stage not in (*Verification.Verdict.values, "stale"):
        return "running", ""
    landing = worker.lane.landings.defer("output", "results").last()
    if landing and landing.status in (*Landing.OPEN, Landing.Status.HANDED_OVER):
        return "landing", ""
    if stage == "stale":
        return "needs_yes", "Its lane has a commit that has not been checked."
    if stage != "verified":
        return "failed", proof.reason
    if landing and landing.commit == proof.commit and landing.status in _CANNOT_LAND:
        # It may have gone back to its worker since the stage was read.
        return ("running", "") if work_status.is_busy(worker) else ("failed", landing.reason)
    denied = Draft.objects.filter(project=worker.lane.project_id, kind="land", status=Draft.Status.DENIED)
    if denied.filter(payload__commit=proof.commit).exists():
        return "failed", "Its landing was denied."
    rules = WorkSettings.of(worker.lane.project_id)
    if landing_rules.may_land_by_itself(proof, rules) and not (proof.tried_landing or worker.problem):
        return "landing", ""
    obstacle = landing_rules.obstacle_to(proof, rules)
    return "needs_yes", worker.problem or (f"It does not land by itself: {obstacle}." if obstacle else "")
