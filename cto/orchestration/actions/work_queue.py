from typing import Annotated
from uuid import UUID

from django.db.models import Case, When
from pydantic import Field, StringConstraints

from adeproj.accounts.roles import Role
from adeproj.chat.models import Spend
from adeproj.chat.usage import ledger
from adeproj.core.wire import Args, Json, Timestamp, Wire
from adeproj.projects.access import Member, project_command
from adeproj.walls.classifier.work import classify
from cto.delegation import work_status
from cto.delegation.checks.schema import Check
from cto.delegation.models import WorkSettings
from cto.delegation.summaries import ProofSummary
from cto.orchestration import setup
from cto.orchestration.actions.fields import Line, OfRow, Page, Title
from cto.orchestration.models import QueueItem
from cto.orchestration.work_queue import items, taking

Status = QueueItem.Status
Instruction = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
Diagnosis = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)]
ORDER = (*QueueItem.TAKEN, Status.PARKED, Status.DENIED, Status.ESCALATED, Status.PROPOSED, Status.APPROVED)


class Propose(Args):
    title: Line = ""
    instruction: Instruction
    """What to build"""
    diagnosis: Diagnosis = ""
    """What is wrong"""
    checks: list[Check] = Field(default_factory=list, max_length=20)


class Edit(OfRow):
    title: Title | None = None
    instruction: Instruction | None = None
    diagnosis: Diagnosis | None = None
    checks: list[Check] | None = Field(None, max_length=20)


class Approve(OfRow):
    revision: int
    """Of the item as you read it."""


class Item(Wire):
    id: UUID
    title: str
    status: Status
    revision: int
    instruction: str
    diagnosis: str
    checks: list[Json]
    checks_in_full: list[str]
    verdict: str
    """The classifier's: ALLOW, DENY or ESCALATE."""
    verdict_reason: str
    proposed_by: str
    by_agent: bool
    approved_by: str | None
    attempts: int
    retry_at: Timestamp | None
    problem: str
    session_id: UUID | None
    """Its worker's chat."""
    proof: ProofSummary | None
    usage: ledger.Totals | None
    """Of all its workers."""

    @classmethod
    def of(cls, item: QueueItem) -> "Item":
        plain = ("id", "title", "status", "revision", "instruction", "diagnosis", "checks", "by_agent", "attempts")
        found, workers = classify(item.instruction, item.diagnosis), [each.pk for each in item.delegations.all()]
        checks = map(Check.parse, item.checks)
        proof = item.delegation and work_status.latest_proof(item.delegation)
        return cls(
            **{name: getattr(item, name) for name in (*plain, "retry_at", "problem")},
            checks_in_full=[each.command if each.kind == "command" else each.in_full() for each in checks],
            verdict=found.verdict,
            verdict_reason=found.reason,
            proposed_by=item.proposed_by.username,
            approved_by=item.approved_by.username if item.approved_by else None,
            session_id=item.delegation_id,
            proof=ProofSummary.of(proof, head="") if proof else None,
            usage=ledger.totals(Spend.objects.filter(session__in=workers)) if workers else None,
        )


class Queue(Wire):
    paused: bool
    interval_minutes: int
    next_at: Timestamp
    """No item is taken before then."""
    max_attempts: int
    total: int
    items: list[Item]


@project_command("queue.list", Role.VIEWER)
def list_items(member: Member, args: Page) -> Queue:
    """The work queue: what runs, what needs a person, what waits, and then what has ended."""
    settings, rows = setup.settings_of(member.project.pk), QueueItem.objects.filter(project=member.project)
    rank = Case(*(When(status=status, then=at) for at, status in enumerate(ORDER)), default=len(ORDER))
    in_line = Case(When(status=Status.APPROVED, then="approved_at"))
    ranked = rows.order_by(rank, in_line, "-created_at").select_related(
        "proposed_by", "approved_by", "delegation__lane"
    )
    return Queue(
        paused=settings.queue_paused,
        interval_minutes=settings.interval_minutes,
        next_at=taking.next_turn_of(settings),
        max_attempts=WorkSettings.of(member.project.pk).max_attempts,
        total=rows.count(),
        items=[*map(Item.of, ranked.prefetch_related("delegations")[: args.limit])],
    )


@project_command("queue.propose", Role.MEMBER)
def propose(member: Member, args: Propose) -> Item:
    """Propose a build for the work queue. It runs unattended, once a person has approved it."""
    return Item.of(items.propose(member, **dict(args)))


@project_command("queue.edit", Role.MEMBER)
def edit(member: Member, args: Edit) -> Item:
    """Change an item, which then needs a new approval."""
    changes = args.model_dump(by_alias=False, include={"title", "instruction", "diagnosis"}, exclude_none=True)
    changes |= {} if args.checks is None else {"checks": [check.dump() for check in args.checks]}
    return Item.of(items.edit(member, args.id, changes))


@project_command("queue.approve", Role.MEMBER, people_only=True)
def approve(member: Member, args: Approve) -> Item:
    """Let an item run with your rights. For a parked one, that starts afresh."""
    return Item.of(items.approve(member, args.id, args.revision))


@project_command("queue.withdraw", Role.MEMBER, people_only=True)
def withdraw(member: Member, args: OfRow) -> Item:
    """Take an item out of the queue, and stop its worker."""
    return Item.of(items.withdraw(member, args.id))


@project_command("queue.runAnyway", Role.MEMBER, people_only=True)
def run_anyway(member: Member, args: Approve) -> Item:
    """Run an escalated item with your rights, without waiting for the interval."""
    return Item.of(items.run_anyway(member, args.id, args.revision))
