"""A project's spending over some days, cut three ways."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import Any, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import F, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from adeproj.chat.models import Spend
from adeproj.chat.usage.ledger import SUMS, Totals, totals
from adeproj.core.wire import Wire
from adeproj.projects.models import Project

Row = TypeVar("Row", bound=Totals)


class ByDay(Totals):
    day: date
    model: str


class ByUser(Totals):
    user: str | None
    """Null for background work."""


class ByChat(Totals):
    session_id: UUID | None
    title: str | None


class UsageReport(Wire):
    first_day: date
    last_day: date
    total: Totals
    by_day: list[ByDay]
    by_user: list[ByUser]
    by_chat: list[ByChat]


def report(project: Project, days: int) -> UsageReport:
    zone, today = ZoneInfo(project.time_zone), project.local(timezone.now()).date()
    first_day = today - timedelta(days=days - 1)
    spends = Spend.objects.filter(project=project, created_at__gte=datetime.combine(first_day, time(), zone))
    return UsageReport(
        first_day=first_day,
        last_day=today,
        total=totals(spends),
        by_day=_grouped(spends, ByDay, day=TruncDate("created_at", tzinfo=zone), model=F("model")),
        by_user=_grouped(spends, ByUser, user=F("user__username")),
        by_chat=_grouped(spends, ByChat, title=F("session__title"), session_id=F("session")),
    )


def _grouped(spends: QuerySet[Spend], shape: type[Row], **keys: Any) -> list[Row]:
    columns = {f"by_{name}": key for name, key in keys.items()}  # the bare names are taken by the table's own
    rows: Iterable[Any] = spends.values(**columns).annotate(**SUMS).order_by(*columns)
    return [shape(**Totals.fields_from(row), **{name: row[f"by_{name}"] for name in keys}) for row in rows]
