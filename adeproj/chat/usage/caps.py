"""Daily and monthly limits on spending."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.models import Cap, Spend
from adeproj.chat.transcript.events import SystemNotice
from adeproj.chat.usage import ledger
from adeproj.core.errors import Refusal
from adeproj.projects.models import Project
from adeproj.projects.topics import announce_project

WARNING_SHARE = 0.8


class CapReached(Refusal):
    code = "cap_reached"


@dataclass(frozen=True)
class Standing:
    """A cap, and what has been spent in its current period."""

    cap: Cap
    since: datetime
    spent: ledger.Totals

    @property
    def resets_at(self) -> datetime:
        if self.cap.period == Cap.Period.DAY:
            return self.since + timedelta(days=1)
        return (self.since + timedelta(days=31)).replace(day=1)

    @property
    def share(self) -> float:
        pairs = ((self.spent.cost_usd or 0, self.cap.usd), (self.spent.tokens, self.cap.tokens))
        return max(used / float(limit) if limit else 1 for used, limit in pairs if limit is not None)

    @property
    def state(self) -> Literal["ok", "warning", "reached"]:
        return "reached" if self.share >= 1 else "warning" if self.share >= WARNING_SHARE else "ok"

    @property
    def label(self) -> str:
        cap = self.cap
        limits = [f"${cap.usd:,.2f}"] if cap.usd is not None else []
        limits += [f"{cap.tokens:,} tokens"] if cap.tokens is not None else []
        whose = " in ".join(str(holder) for holder in (cap.user, cap.project) if holder)
        return f"{'daily' if cap.period == Cap.Period.DAY else 'monthly'} cap for {whose} ({' or '.join(limits)})"

    @property
    def stop_message(self) -> str:
        keeper = "an owner" if self.cap.project else "an admin"
        return (
            f"The {self.label} is used up. Held messages run when {keeper} raises it under Settings → Usage, "
            f"or when it resets on {self.resets_at:%Y-%m-%d}."
        )


def standings(caps: QuerySet[Cap]) -> list[Standing]:
    return [_standing(cap) for cap in caps.select_related("project", "user")]


def reached(project_id: UUID | None, user_id: int | None) -> Standing | None:
    """A cap that forbids this user to spend more in this project."""
    return next((each for each in standings(_applying(project_id, user_id)) if each.state == "reached"), None)


def new_warnings(project_id: UUID | None, user_id: int | None) -> list[SystemNotice]:
    """Each cap warns once in a period."""
    notices = []
    for standing in standings(_applying(project_id, user_id)):
        unwarned = Cap.objects.filter(pk=standing.cap.pk).exclude(warned_for=standing.since)
        if standing.state != "ok" and unwarned.update(warned_for=standing.since):
            message = f"{min(standing.share, 1):.0%} of the {standing.label} is used."
            notices.append(SystemNotice(notice_kind="cap_warning", message=message))
    if notices and project_id:
        announce_project(project_id)
    return notices


def set_cap(
    project: Project | None, user: User | None, period: str, *, usd: Decimal | None, tokens: int | None
) -> None:
    """With neither limit, the cap is removed."""
    key: dict[str, Any] = {"project": project, "user": user, "period": period}
    if usd is None and tokens is None:
        Cap.objects.filter(**key).delete()
    else:
        Cap.objects.update_or_create(**key, defaults={"usd": usd, "tokens": tokens, "warned_for": None})
    if project:
        announce_project(project.id)


def _applying(project_id: UUID | None, user_id: int | None) -> QuerySet[Cap]:
    return Cap.objects.filter(Q(project=None) | Q(project=project_id), Q(user=None) | Q(user=user_id))


def _standing(cap: Cap) -> Standing:
    now = cap.project.local(timezone.now()) if cap.project else timezone.localtime()
    since = now.replace(hour=0, minute=0, second=0, microsecond=0, day=now.day if cap.period == Cap.Period.DAY else 1)
    holders = {name: holder for name, holder in (("project", cap.project), ("user", cap.user)) if holder}
    return Standing(cap, since, ledger.totals(Spend.objects.filter(created_at__gte=since, **holders)))
