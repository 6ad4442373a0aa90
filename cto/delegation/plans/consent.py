"""How far the yes to a plan reaches: which turns may start, and which work may land without another."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from adeproj.chat.models import Spend, Turn
from adeproj.chat.turns import queue
from adeproj.chat.usage import ledger
from adeproj.walls import audit
from cto.delegation import work_status
from cto.delegation.models import Delegation, Plan
from cto.delegation.records import WorkRecords

HALTED = (Plan.Status.PAUSED, Plan.Status.OVER_BUDGET)
FROM_THE_SERVER = (
    work_status.PLANNED,
    work_status.FAILURE,
    work_status.FINDINGS,
    work_status.FEEDBACK,
    queue.CONTINUATION,
)


def spent_on(plan: Plan) -> ledger.Totals:
    """Return what its workers and their reviews have cost, those of dropped tasks included."""
    return ledger.totals(Spend.objects.filter(session__delegation__plan=plan))


def spent_on_each(plans: Sequence[Plan]) -> Mapping[UUID, ledger.Totals]:
    return ledger.totals_by(Spend.objects.filter(session__delegation__plan__in=plans), "session__delegation__plan")


def is_over_budget(plan: Plan) -> bool:
    spent = spent_on(plan)
    pairs = ((spent.cost_usd or 0, plan.budget_usd), (spent.tokens, plan.budget_tokens))
    return any(used >= limit for used, limit in pairs if limit)


def holds_back(delegation: Delegation) -> bool:
    """Return whether the worker's next turn must wait for its plan. A person's own message never does."""
    plan = delegation.plan
    if plan is None or not delegation.task_key or plan.status not in Plan.OPEN:
        return False
    if work_status.messages_of(delegation).filter(origin="", status=Turn.Status.QUEUED).exists():
        return False
    return plan.status in HALTED or is_over_budget(plan)


def is_as_approved(plan: Plan, key: str) -> bool:
    """Return whether a task still reads as it did at the yes. Forgetting may have blotted words out of it."""
    return any(task["key"] == key and audit.digest(task) == plan.task_hashes.get(key) for task in plan.tasks)


def is_given(delegation: Delegation) -> bool:
    """Return whether this worker is on a task of a plan whose work may land unasked."""
    return bool(delegation.task_key and delegation.plan and delegation.plan.land_unasked)


def obstacle_to(delegation: Delegation, records: WorkRecords, *, is_only_yes: bool) -> str | None:
    """Return why a plan's work must wait for a yes. `is_only_yes` says that no rule but the plan's would land it."""
    plan = records.plans.get(delegation.plan_id) if delegation.plan_id else None
    if plan is None:
        return None
    if not delegation.task_key:
        return "its plan has dropped it"
    if plan.status in (Plan.Status.PAUSED, Plan.Status.CANCELLED):
        return f"its plan is {plan.status}"
    if not is_only_yes:
        return None
    if plan.status == Plan.Status.DONE:
        return "its plan is done"
    if not is_as_approved(plan, delegation.task_key):
        return "its task no longer reads as it was approved"
    if (plan.project_id, plan.approved_by_id) not in records.deciders:
        return f"{plan.approved_by}, who approved its plan, may no longer decide"
    if records.origins[delegation.lane_id].difference(FROM_THE_SERVER) or delegation.pk in records.commented:
        return "its worker was told more than the plan says"
    if delegation.lane_id in records.lanes_with_terminals:
        return "a terminal was opened in its lane, so others than its worker may have changed it"
    return None
