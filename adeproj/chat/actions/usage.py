from decimal import Decimal
from typing import Literal

from django.db import transaction
from django.db.models import Q, QuerySet
from pydantic import Field

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.accounts.users import find_user, name_meant_by
from adeproj.chat.models import Cap
from adeproj.chat.turns import holds
from adeproj.chat.usage import caps, ledger, report
from adeproj.commands.registry import runtime_command
from adeproj.core.errors import NotFound
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.projects.access import Member, project_command


class GetReport(Args):
    days: int = Field(30, ge=1, le=366)


class Limits(Args):
    """With neither limit, the cap is removed."""

    period: Literal["day", "month"]
    usd: Decimal | None = Field(None, ge=0, max_digits=12, decimal_places=2)
    tokens: int | None = Field(None, ge=0, le=10**15)
    """Counts models with no known price too."""


class SetCap(Limits):
    user: str | None = None
    """A member. Without one, the cap is the whole project's."""


class SetUserCap(Limits):
    user: str


class CapRow(Wire):
    scope: Literal["project", "server"]
    user: str | None
    period: str
    usd: float | None
    tokens: int | None
    spent: ledger.Totals
    share: float
    state: Literal["ok", "warning", "reached"]
    label: str
    resets_at: Timestamp


class CapList(Wire):
    caps: list[CapRow]

    @classmethod
    def of(cls, chosen: QuerySet[Cap]) -> "CapList":
        return cls(caps=[_row(standing) for standing in caps.standings(chosen)])


class ProjectCaps(CapList):
    held_messages: int
    members: list[str]


def _row(standing: caps.Standing) -> CapRow:
    cap = standing.cap
    return CapRow(
        scope="project" if cap.project else "server",
        user=cap.user.username if cap.user else None,
        period=cap.period,
        usd=None if cap.usd is None else float(cap.usd),
        tokens=cap.tokens,
        spent=standing.spent,
        share=standing.share,
        state=standing.state,
        label=standing.label,
        resets_at=standing.resets_at,
    )


@project_command("usage.report", Role.VIEWER)
def get_report(member: Member, args: GetReport) -> report.UsageReport:
    """The project's tokens and cost by day and model, by user and by chat."""
    return report.report(member.project, args.days)


@project_command("usage.listCaps", Role.VIEWER, people_only=True)
def list_caps(member: Member, args: Args) -> ProjectCaps:
    """The project's caps and your own server-wide ones. An admin sees those of all its members."""
    members = User.objects.filter(memberships__project=member.project).order_by("username")
    visible = Q(project=member.project) | Q(project=None, user__in=members if member.user.is_admin else [member.user])
    return ProjectCaps(
        caps=CapList.of(Cap.objects.filter(visible)).caps,
        held_messages=holds.held_in(member.project.id).count(),
        members=[user.username for user in members],
    )


@project_command("usage.setCap", Role.OWNER)
def set_cap(member: Member, args: SetCap) -> ProjectCaps:
    """Cap the project, or one member within it. Held messages run if there is room again."""
    user = User.objects.filter(username=name_meant_by(args.user or ""), memberships__project=member.project).first()
    if args.user is not None and user is None:
        raise NotFound(f"{member.project} has no member {args.user!r}.")
    caps.set_cap(member.project, user, args.period, usd=args.usd, tokens=args.tokens)
    transaction.on_commit(holds.release, robust=True)
    return list_caps(member, Args())


@runtime_command("usage.setUserCap", admin=True)
def set_user_cap(admin: User, args: SetUserCap) -> CapList:
    """Cap a user across the whole server."""
    user = find_user(args.user)
    caps.set_cap(None, user, args.period, usd=args.usd, tokens=args.tokens)
    transaction.on_commit(holds.release, robust=True)
    return CapList.of(user.caps.filter(project=None))
