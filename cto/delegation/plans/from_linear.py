"""Making a plan's tasks from a Linear issue's sub-issues and what blocks them."""

from adeproj.core.errors import Conflict
from adeproj.core.text import counted
from cto.delegation import issue_tasks
from cto.delegation.plans.tasks import MOST_TASKS, Task
from linear import reads
from linear.api.shapes import Issue
from linear.client import Linear
from linear.reflection import ENDED


def tasks_from(linear: Linear, parent: Issue, instructions: str) -> tuple[list[Task], list[str]]:
    """Return a task for each open sub-issue, and notes on the blockers for which the plan can't wait."""
    children = [each for each in reads.sub_issues(linear, parent.id) if each.state_type not in ENDED]
    if not children:
        raise Conflict(f"{parent.identifier} has no open sub-issue. Start work on the issue itself.")
    if len(children) > MOST_TASKS:
        raise Conflict(
            f"{parent.identifier} has {counted(len(children), 'open sub-issue')}. A plan holds {MOST_TASKS}."
        )
    keys = {each.identifier for each in children}
    tasks, notes = [], []
    for child in children:
        blockers = [
            each.identifier for each in child.relations if each.type == "blocks" and each.state_type not in ENDED
        ]
        if outside := [key for key in blockers if key not in keys]:
            notes.append(f"{child.identifier} is blocked by {', '.join(outside)}, for which this plan does not wait.")
        task = {
            "key": child.identifier,
            "title": issue_tasks.title_of(child),
            "prompt": issue_tasks.prompt_for(linear, child, instructions, parent=parent),
            "after": [key for key in blockers if key in keys],
            "issue": child.identifier,
        }
        tasks.append(Task.parse(task))
    return tasks, notes
