from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.core.errors import InvalidArgument
from adeproj.core.wire import Args, Json, Wire
from adeproj.projects.access import Member, project_command
from adeproj.projects.lanes.status import LaneStatus
from adeproj.walls.asking import Answer
from cto.delegation import issue_tasks
from cto.delegation.checks.schema import Check
from cto.delegation.models import Plan
from cto.delegation.plans import from_linear, proposing, services
from cto.delegation.plans.summaries import PlanSummary
from cto.delegation.plans.tasks import MOST_TASKS, Key, NewTask, Task, Title, Tokens, Usd
from linear import reads
from linear.actions.reading import OfIssue
from linear.client import Linear


class Budget(Args):
    budget_usd: Usd | None = None
    budget_tokens: Tokens | None = None


class Propose(Budget):
    title: Title | None = None
    tasks: list[NewTask] = Field(default_factory=list, max_length=MOST_TASKS)
    plan_id: UUID | None = None
    """Mends that plan: give only new or redone tasks"""
    drop: list[Key] = Field(default_factory=list, max_length=MOST_TASKS)


class ProposeFromIssue(OfIssue, Budget):
    instructions: str = Field("", max_length=2000)
    """For every task."""
    checks: list[Check] = Field(default_factory=list, max_length=20)
    """For every task."""


class ListPlans(Args):
    ended: int = Field(3, ge=0, le=50)
    """How many to give of those that have ended, beside all that are open."""


class Plans(Wire):
    plans: list[PlanSummary]
    """The open ones first, and the latest first."""


class OfPlan(Args):
    plan_id: UUID


class Resume(OfPlan, Budget):
    """A budget that is left out stays as it is."""


class PlanDetail(PlanSummary):
    definitions: list[Task]
    """The tasks in full, as they were approved."""


@project_command("plans.propose", Role.MEMBER, slow=True)
def propose(member: Member, args: Propose) -> Answer:
    """Propose dependent tasks with a budget. After one yes, the server runs them."""
    tasks = [Task(**dict(task)) for task in args.tasks]
    terms = _given(args, "title", "budget_usd", "budget_tokens")
    if args.plan_id:
        return proposing.propose_change(member, services.find(member.project, args.plan_id), tasks, args.drop, terms)
    if args.drop:
        raise InvalidArgument("drop: this needs the planId of the plan to change.")
    return proposing.propose(member, tasks, terms)


@project_command("plans.proposeFromIssue", Role.MEMBER, slow=True)
def propose_from_issue(member: Member, args: ProposeFromIssue) -> Answer:
    """Propose a plan of a Linear issue's open sub-issues. Each waits for those that block it."""
    linear = Linear(member.project.pk, fresh=True)
    issue = reads.issue(linear, args.issue_id)
    tasks, notes = from_linear.tasks_from(linear, issue, args.instructions)
    terms = _given(args, "budget_usd", "budget_tokens") | {"title": issue_tasks.title_of(issue), "notes": notes}
    return proposing.propose(member, [task.model_copy(update={"checks": args.checks}) for task in tasks], terms)


@project_command("plans.list", Role.VIEWER)
def list_plans(member: Member, args: ListPlans) -> Plans:
    """The project's plans, with each task's state and cost."""
    rows = Plan.objects.filter(project=member.project).select_related("project", "approved_by")
    open_ones = list(rows.filter(status__in=Plan.OPEN).order_by("-created_at"))
    ended = rows.exclude(status__in=Plan.OPEN).exclude(pk__in=[plan.pk for plan in open_ones])
    plans = [*open_ones, *ended.order_by("-status_since")[: args.ended]]
    return Plans(plans=PlanSummary.all_of(plans, LaneStatus(member.project)))


@project_command("plans.get", Role.VIEWER)
def get(member: Member, args: OfPlan) -> PlanDetail:
    """A plan, with its tasks in full."""
    plan = services.find(member.project, args.plan_id)
    return PlanDetail(**dict(_summary(plan)), definitions=plan.tasks)


@project_command("plans.pause", Role.MEMBER)
def pause(member: Member, args: OfPlan) -> PlanSummary:
    """Start no more of a plan's turns, and land nothing of it unasked, until a person resumes it."""
    return _summary(services.pause(member, args.plan_id))


@project_command("plans.resume", Role.MEMBER, people_only=True)
def resume(member: Member, args: Resume) -> PlanSummary:
    """Let a plan go on, with a higher budget if it needs one."""
    return _summary(services.resume(member, args.plan_id, usd=args.budget_usd, tokens=args.budget_tokens))


@project_command("plans.cancel", Role.MEMBER)
def cancel(member: Member, args: OfPlan) -> PlanSummary:
    """End a plan and stop its workers. Their lanes stay."""
    return _summary(services.cancel(member, args.plan_id))


def _summary(plan: Plan) -> PlanSummary:
    return PlanSummary.of(plan, LaneStatus(plan.project))


def _given(args: Args, *names: str) -> Json:
    return {name: value for name in names if (value := getattr(args, name)) is not None}
