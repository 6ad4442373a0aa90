"""A plan's tasks, and the graph that they form."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from adeproj.core.text import one_line, storable
from adeproj.core.wire import Args
from cto.delegation.checks.schema import Check
from cto.delegation.models import Plan

MOST_TASKS = 20
Key = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
Title = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(one_line),
    AfterValidator(storable),
]
Prompt = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50_000), AfterValidator(storable)
]
Usd = Annotated[float, Field(gt=0, le=1_000_000)]
Tokens = Annotated[int, Field(gt=0, le=10**12)]


class NewTask(Args):
    key: Key
    title: Title
    prompt: Prompt
    checks: list[Check] = Field(default_factory=list, max_length=20)
    after: list[Key] = Field(default_factory=list, max_length=MOST_TASKS)
    """Keys that must land first"""
    provider: str | None = Field(None, max_length=32)
    model_id: str | None = Field(None, max_length=200)


class Task(NewTask):
    issue: str | None = Field(None, max_length=40)
    """The Linear issue to which its lane is linked."""


def tasks_of(plan: Plan) -> list[Task]:
    return [*map(Task.parse, plan.tasks)]


def in_order(tasks: Sequence[Task]) -> list[Task]:
    """Return the tasks with each after its prerequisites. Raise `ValueError` if there is no such order."""
    by_key: dict[str, Task] = {}
    for task in tasks:
        if by_key.setdefault(task.key, task) is not task:
            raise ValueError(f"Two tasks have the key {task.key}.")
    for task in tasks:
        if unknown := [key for key in task.after if key not in by_key]:
            raise ValueError(f"The task {task.key} comes after {unknown[0]}, which is not in the plan.")
    try:
        return [by_key[key] for key in TopologicalSorter({task.key: task.after for task in tasks}).static_order()]
    except CycleError as error:
        raise ValueError(
            f"These tasks wait for each other, so none could start: {' → '.join(error.args[1])}."
        ) from None


def dependents_of(tasks: Sequence[Task], key: str) -> list[str]:
    """Return the keys of the tasks that wait for this one, directly or through others."""
    found = [key]
    for task in in_order(tasks):
        if any(earlier in found for earlier in task.after):
            found.append(task.key)
    return found[1:]


def how_to_mend(plan: Plan, key: str) -> str:
    """Return what the CTO is told about the plan when one of its tasks has failed."""
    held_up = ", ".join(dependents_of(tasks_of(plan), key)) or "no other task"
    return (
        f"It is the task {key} of the plan {plan.pk}, and holds up {held_up}. The rest go on. "
        "To mend the plan, call planWork with that planId and the tasks that are new, changed or to be started again."
    )
