from datetime import date
from typing import Annotated, Literal
from uuid import UUID

from django.utils import timezone
from pydantic import AfterValidator, Field

from adeproj.accounts.roles import Role
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.projects.access import Member, project_command
from cto.orchestration import loops
from cto.orchestration.actions.fields import Line, OfRow, Page, Title
from cto.orchestration.models import OpenLoop

YEARS = range(2000, 2200)


def _plausible(day: date) -> date:
    if day.year not in YEARS:
        raise ValueError(f"must be between the years {YEARS[0]} and {YEARS[-1]}")
    return day


Due = Annotated[date, AfterValidator(_plausible)]


class Add(Args):
    title: Title
    priority: OpenLoop.Priority
    owner: Line | None = None
    due: Due | None = None


class Update(OfRow):
    title: Title | None = None
    priority: OpenLoop.Priority | None = None
    owner: Line | None = None
    due: Due | None = None
    """Null clears it, or the owner"""
    reopen: bool = False
    base: dict[Literal["title", "priority", "owner", "due"], str | None] = Field(default_factory=dict)
    """Their old values, to refuse if changed since"""


class Close(OfRow):
    resolution: Line = ""


class ListLoops(Page):
    closed: bool = Field(False, description="The closed ones instead")


class Loop(Wire):
    id: UUID
    title: str
    priority: OpenLoop.Priority
    owner: str | None
    due: date | None
    overdue: bool
    added_by: str
    by_agent: bool
    created_at: Timestamp
    closed_at: Timestamp | None
    resolution: str | None

    @classmethod
    def of(cls, loop: OpenLoop, member: Member) -> "Loop":
        plain = ("id", "title", "priority", "due", "by_agent", "created_at", "closed_at")
        return cls(
            **{name: getattr(loop, name) for name in plain},
            owner=loop.owner or None,
            overdue=loops.is_overdue(loop, member.project),
            added_by=loop.added_by.username,
            resolution=loop.resolution or None,
        )


class Loops(Wire):
    total: int
    loops: list[Loop]


@project_command("cto.addOpenLoop", Role.MEMBER, queueable=True)
def add(member: Member, args: Add) -> Loop:
    """Track something that must not be dropped. P0 is the most urgent."""
    return Loop.of(
        loops.add(member, title=args.title, priority=args.priority, owner=args.owner or "", due=args.due), member
    )


@project_command("cto.listOpenLoops", Role.VIEWER)
def list_loops(member: Member, args: ListLoops) -> Loops:
    """The open loops, most urgent first."""
    closed = OpenLoop.objects.filter(project=member.project).exclude(closed_at=None).order_by("-closed_at")
    rows = (closed if args.closed else loops.ranked(member.project.pk)).select_related("added_by")
    return Loops(total=rows.count(), loops=[Loop.of(each, member) for each in rows[: args.limit]])


@project_command("cto.updateOpenLoop", Role.MEMBER)
def update(member: Member, args: Update) -> Loop:
    """Change the fields that you give."""
    changes = args.model_dump(by_alias=False, include={"title", "priority"}, exclude_none=True)
    changes |= {"owner": args.owner or ""} if "owner" in args.model_fields_set else {}
    changes |= {"due": args.due} if "due" in args.model_fields_set else {}
    changes |= {"closed_at": None, "resolution": ""} if args.reopen else {}
    return Loop.of(loops.update(member, args.id, changes, base=args.base), member)


@project_command("cto.closeOpenLoop", Role.MEMBER)
def close(member: Member, args: Close) -> Loop:
    """Close a loop that is done or dropped."""
    return Loop.of(loops.update(member, args.id, {"closed_at": timezone.now(), "resolution": args.resolution}), member)
