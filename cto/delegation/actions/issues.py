from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.core.errors import Conflict
from adeproj.projects.access import Member, project_command
from adeproj.projects.models import Lane
from cto.delegation import issue_tasks
from cto.delegation.actions import work
from cto.delegation.checks.schema import Check
from cto.delegation.summaries import Work
from linear import reads, reflection
from linear.actions.reading import OfIssue
from linear.client import Linear
from linear.models import IssueLink


class StartFromIssue(OfIssue):
    instructions: str = Field("", max_length=50_000)
    checks: list[Check] = Field(default_factory=list, max_length=20)
    again: bool = False
    """Even if a lane is at work on it"""


@project_command("work.startFromIssue", Role.MEMBER, slow=True)
def start_from_issue(member: Member, args: StartFromIssue) -> Work:
    """Hand a Linear issue to a worker, in a new lane that is linked to it."""
    issue = reads.issue(linear := Linear(member.project.pk, fresh=True), args.issue_id)
    open_lanes = Lane.objects.filter(project=member.project, landed_at=None, deleted_at=None, archived_at=None)
    if not args.again and (link := IssueLink.objects.filter(lane__in=open_lanes, issue_id=issue.id).first()):
        raise Conflict(f"{issue.identifier} has a lane already, on {link.branch}. The `again` option starts another.")
    task = issue_tasks.prompt_for(linear, issue, args.instructions)
    started = work.spawn(member, work.Spawn(title=issue_tasks.title_of(issue), initial_prompt=task, checks=args.checks))
    lane = Lane.objects.get(pk=started.lane.lane_id)
    reflection.link(linear, issue, lane, started.session_id, by_a_person=not member.turn_id)
    return started
