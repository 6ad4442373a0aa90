"""The draft that asks to start a plan, or to change one that is under way."""

from collections.abc import Mapping
from typing import ClassVar, Self
from uuid import UUID

from pydantic import Field, model_validator

from adeproj.core.errors import Refusal
from adeproj.core.text import counted
from adeproj.providers.catalog.prices import cost_of
from adeproj.providers.events import Usage
from adeproj.walls.acts.base import Act, NotSent
from adeproj.walls.acts.cards import Card, Row, rows_of
from adeproj.walls.models import Policy
from cto.delegation import spawning
from cto.delegation.models import Plan, WorkSettings
from cto.delegation.plans import services
from cto.delegation.plans.tasks import MOST_TASKS, Key, Task, Title, Tokens, Usd, in_order

LANDS_UNASKED = (
    "With this yes, each task that is verified, and in which the reviewer finds nothing, lands on {} unasked."
)


class StartPlan(Act):
    """It holds every task in full, so the yes is to what the workers will be told."""

    kind = "plan"
    done = "started"
    editable: ClassVar[Mapping[str, str]] = {
        "title": "Title",
        "tasks": "Tasks",
        "budgetUsd": "Budget in dollars",
        "budgetTokens": "Budget in tokens",
        "landUnasked": "Land verified work unasked",
    }

    title: Title
    base_branch: str
    tasks: list[Task] = Field(min_length=1, max_length=MOST_TASKS)
    budget_usd: Usd | None = None
    budget_tokens: Tokens | None = None
    land_unasked: bool = Field(False, strict=True)
    notes: list[str] = Field(default_factory=list)
    """What the server has to say about it."""
    plan_id: UUID | None = None
    """It and the next three are for a change to a plan."""
    revision: int | None = None
    restarts: list[Key] = Field(default_factory=list)
    """The tasks that get a new worker, even if they read as before."""
    landed: list[Key] = Field(default_factory=list)

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        in_order(self.tasks)
        if not (self.budget_usd or self.budget_tokens):
            raise ValueError("A plan needs a budget. Give budgetUsd, budgetTokens or both.")
        return self

    def summary(self) -> str:
        what = "changed plan" if self.plan_id else "plan"
        return f"{what} {self.title}, of {counted(len(self.tasks), 'task')}"

    def card(self) -> Card:
        limits = [
            self.budget_usd and f"${self.budget_usd:,.2f}",
            self.budget_tokens and f"{self.budget_tokens:,} tokens",
        ]
        rows = rows_of(
            {"Plan": self.title, "Into": self.base_branch, "Budget": " or ".join(str(each) for each in limits if each)}
        )
        rows += [Row(label=task.key, text=_in_full(task)) for task in in_order(self.tasks)]
        return Card(
            name="Change of plan" if self.plan_id else "Plan",
            icon="branch",
            headline=f"{'Change' if self.plan_id else 'Start'} the plan {self.title}",
            rows=rows,
            warnings=[*self.notes, *([LANDS_UNASKED.format(self.base_branch)] if self.land_unasked else [])],
        )

    def editable_fields(self) -> Mapping[str, str]:
        """Return none, since its tasks need the plan's own editor."""
        return {}

    def check(self, policy: Policy) -> None:
        rules = WorkSettings.of(policy.pk)
        if not self.budget_tokens:
            self._check_prices(rules)
        for task in self.tasks:
            if not (task.checks or rules.test_command):
                raise NotSent(f"Nothing could verify the task {task.key}. Give it a check, or set a test command.")
            try:
                spawning.screen_checks(policy.project, task.checks)
            except Refusal as refusal:
                raise NotSent(f"A check of the task {task.key} can't be used. {refusal}") from None
        if self.plan_id:
            self.check_fits(Plan.objects.get(pk=self.plan_id))

    def _check_prices(self, rules: WorkSettings) -> None:
        """Refuse a budget in dollars alone if one of the models would never count toward it."""
        models = {task.model_id or "the CTO's model" for task in self.tasks}
        for model in sorted(models | ({rules.review_model} if rules.review and rules.review_model else set())):
            if cost_of(model, Usage(input_tokens=1, output_tokens=1)) is None:
                raise NotSent(
                    f"The plan needs a budget in tokens (budgetTokens), since the price of {model} is not known."
                )

    def check_fits(self, plan: Plan) -> None:
        """Raise `NotSent` unless this can take the place of the plan as it is now."""
        if plan.status not in Plan.OPEN:
            raise NotSent(f"The plan is {plan.status}.")
        if plan.revision != self.revision:
            raise NotSent("The plan has been changed since this was proposed.")
        if landed := services.replaced_keys(plan, self.tasks, self.restarts) & services.landed_keys(plan):
            raise NotSent(f"The task {min(landed)} has landed, so it stays as it is. Add another task instead.")

    def outdates(self, earlier: Self) -> bool:
        return (self.plan_id or self.title) == (earlier.plan_id or earlier.title)


def _in_full(task: Task) -> str:
    lines = [
        task.title,
        task.after and f"After: {', '.join(task.after)}",
        task.model_id and f"Model: {task.model_id} on {task.provider}",
        task.issue and f"Linear: {task.issue}",
        *(f"Check: {check.in_full()}" for check in task.checks),
        task.prompt,
    ]
    return "\n".join(str(line) for line in lines if line)
