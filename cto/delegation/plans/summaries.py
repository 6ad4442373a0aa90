"""A plan as callers see it."""

from collections.abc import Iterable, Mapping, Sequence
from uuid import UUID

from adeproj.chat.models import Session
from adeproj.chat.usage import ledger
from adeproj.core.wire import Timestamp, Wire
from adeproj.projects.lanes.status import LaneStatus
from cto.delegation import work_status
from cto.delegation.models import Plan
from cto.delegation.plans import consent
from cto.delegation.plans.states import State, TaskState, states_of_all


class TaskSummary(Wire):
    key: str
    title: str
    after: list[str]
    state: State
    """`held_up` is for a task that waits for one which has failed."""
    stage: work_status.Stage | None
    """Its worker's."""
    reason: str
    """Why it has failed, or needs a yes."""
    session_id: UUID | None
    spent: ledger.Totals | None


class PlanSummary(Wire):
    plan_id: UUID
    title: str
    status: Plan.Status
    status_since: Timestamp
    base_branch: str
    approved_by: str
    land_unasked: bool
    budget_usd: float | None
    budget_tokens: int | None
    spent: ledger.Totals
    tasks: list[TaskSummary]
    """Each comes after its prerequisites."""

    @classmethod
    def of(cls, plan: Plan, status: LaneStatus) -> "PlanSummary":
        return cls.all_of([plan], status)[0]

    @classmethod
    def all_of(cls, plans: Sequence[Plan], status: LaneStatus) -> "list[PlanSummary]":
        states = states_of_all(plans, status)
        by_worker = ledger.totals_by_chat(Session.objects.filter(delegation__plan__in=plans))
        by_plan = consent.spent_on_each(plans)
        return [cls._of(plan, states[plan.pk].values(), by_worker, by_plan[plan.pk]) for plan in plans]

    @classmethod
    def _of(
        cls, plan: Plan, states: Iterable[TaskState], spent: Mapping[UUID, ledger.Totals], total: ledger.Totals
    ) -> "PlanSummary":
        tasks = [
            TaskSummary(
                key=each.task.key,
                title=each.task.title,
                after=each.task.after,
                state=each.state,
                stage=each.stage,
                reason=each.reason,
                session_id=each.delegation.pk if each.delegation else None,
                spent=spent[each.delegation.pk] if each.delegation else None,
            )
            for each in states
        ]
        names = ("title", "status", "status_since", "base_branch", "land_unasked", "budget_usd", "budget_tokens")
        return cls(
            **{name: getattr(plan, name) for name in names},
            plan_id=plan.pk,
            approved_by=plan.approved_by.username,
            spent=total,
            tasks=tasks,
        )
