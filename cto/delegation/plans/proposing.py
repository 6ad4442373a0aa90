"""Putting a plan, or a change to one, before a person."""

from collections.abc import Collection, Sequence
from pathlib import Path

from adeproj.core.errors import Conflict, InvalidArgument
from adeproj.core.wire import Json
from adeproj.projects.access import Member
from adeproj.projects.lanes import reading
from adeproj.walls.asking import Answer, ask
from cto.delegation import spawning
from cto.delegation.acts.start_plan import StartPlan
from cto.delegation.models import Plan
from cto.delegation.plans import services
from cto.delegation.plans.tasks import Task, tasks_of
from cto.identity.model_choice import model_for_work


def propose(member: Member, tasks: Sequence[Task], terms: Json) -> Answer:
    """Hold a new plan for a yes. `terms` are its other fields, such as its title and budget."""
    if not (branch := reading.current_branch(Path(member.project.root))):
        raise Conflict("The primary lane is on no branch, so the plan has nothing to land on.")
    return ask(member, StartPlan.parse(terms | {"base_branch": branch, "tasks": _with_models(member, tasks)}))


def propose_change(member: Member, plan: Plan, tasks: Sequence[Task], drop: Collection[str], terms: Json) -> Answer:
    """Hold a change for a yes. A task that is given is added, or replaces the one with its key and starts afresh."""
    present = {task.key: task for task in tasks_of(plan)}
    if unknown := set(drop) - present.keys():
        raise InvalidArgument(f"drop: the plan has no task {min(unknown)}. It has: {', '.join(present)}.")
    given = _with_models(member, tasks)
    restarts = [task.key for task in given if task.key in present]
    kept = [task for key, task in present.items() if key not in (*drop, *restarts)]
    for task in given:
        task.issue = task.issue or (present[task.key].issue if task.key in present else None)
    all_tasks = [_without_prerequisites(task, set(drop) - set(restarts), present) for task in (*kept, *given)]
    started = plan.delegations.filter(task_key__in=[*drop, *restarts]).values_list("task_key", flat=True)
    notes = [f"It drops the task “{present[key].title}”." for key in dict.fromkeys(drop)]
    notes += [f"The present worker on “{present[key].title}” stops, and its lane stays." for key in sorted(started)]
    changed = (task for task in given if task.key in present and task.checks != present[task.key].checks)
    notes += [f"The checks of “{task.title}” are not those that were approved before." for task in changed]
    names = ("title", "base_branch", "budget_usd", "budget_tokens", "land_unasked", "revision")
    change = {"plan_id": plan.pk, "tasks": all_tasks, "restarts": restarts, "notes": notes}
    change["landed"] = sorted(services.landed_keys(plan))
    return ask(member, StartPlan.parse({name: getattr(plan, name) for name in names} | terms | change))


def _without_prerequisites(task: Task, dropped: set[str], present: dict[str, Task]) -> Task:
    """Return a task that waits for the prerequisites of each dropped task, in place of that task."""
    after = list(task.after)
    for key in after:  # it grows while it is read
        after += [earlier for earlier in present[key].after if earlier not in after] if key in dropped else []
    return task.model_copy(update={"after": [key for key in after if key not in dropped]})


def _with_models(member: Member, tasks: Sequence[Task]) -> list[Task]:
    """Return the tasks with their models named, so that the card shows what will run. Refuse one that is not ready."""
    named = []
    for task in tasks:
        wanted = model_for_work(member.project.pk, task.provider, task.model_id)
        selection = spawning.check_can_start(member, wanted, task.prompt, [])
        named.append(task.model_copy(update={"provider": selection.provider, "model_id": selection.model}))
    return named
