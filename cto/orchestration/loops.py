"""Open loops: what must not be dropped."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from adeproj.core.background.jobs import Claim
from adeproj.core.errors import Conflict, EditConflict, NotFound
from adeproj.core.text import shorten
from adeproj.core.wire import Json
from adeproj.projects.access import Member
from adeproj.projects.models import Project
from cto import seats
from cto.orchestration import alerts, setup
from cto.orchestration.models import Alert, OpenLoop

PATIENCE = {"P0": timedelta(days=3), "P1": timedelta(days=7), "P2": timedelta(days=21)}
RAISED = {"P0": "P0", "P1": "P0", "P2": "P1", "P3": "P2"}
MOST_OPEN = 1000
WHILE_OFF = timedelta(hours=1)


def ranked(project_id: UUID) -> QuerySet[OpenLoop]:
    loops = OpenLoop.objects.filter(project=project_id, closed_at=None)
    return loops.order_by("priority", "-escalated", F("due").asc(nulls_last=True), "created_at")


def is_overdue(loop: OpenLoop, project: Project) -> bool:
    is_past = loop.due is not None and loop.due < project.local(timezone.now()).date()
    return not loop.closed_at and (loop.escalated or is_past)


def line_of(loop: OpenLoop, project: Project) -> str:
    about = (loop.owner, f"due {loop.due}" if loop.due else "", "overdue" if is_overdue(loop, project) else "")
    details = ", ".join(filter(None, about))
    return f"{loop.priority} {shorten(loop.title, 160)}" + (details and f" ({details})")


def add(member: Member, *, title: str, priority: str, owner: str, due: date | None) -> OpenLoop:
    setup.require(member)
    if ranked(member.project.pk).count() >= MOST_OPEN:
        raise Conflict(f"This project has {MOST_OPEN:,} open loops, which is the limit. Close some first.")
    loop = OpenLoop(project=member.project, title=title, priority=priority, owner=owner, due=due)
    loop.added_by, loop.by_agent = member.user, bool(member.turn_id)
    _start_clock(loop)
    loop.save(force_insert=True)
    return loop


def update(member: Member, key: UUID, changes: Json, *, base: Mapping[Any, str | None] | None = None) -> OpenLoop:
    """Change a loop, unless one of those fields no longer has the value that `base` says the caller saw."""
    loop = _locked(member, key)
    for name, seen in (base or {}).items():
        now = str(getattr(loop, name) or "")
        if name in changes and now not in (seen or "", str(changes[name] or "")):
            label = "date" if name == "due" else name
            how = f"changed meanwhile, to: “{now}”" if now else "was cleared meanwhile."
            raise EditConflict(f"This loop's {label} {how}")
    before = (loop.priority, loop.due, loop.closed_at)
    for name, value in changes.items():
        setattr(loop, name, value)
    if before != (loop.priority, loop.due, loop.closed_at):
        _start_clock(loop, late=loop.due == before[1])
        alerts.dismiss_about(member.project.pk, loop.pk)
    loop.save()
    return loop


def escalate(key: UUID, claim: Claim) -> timedelta | None:
    loop = OpenLoop.objects.get(pk=key)
    if not setup.is_on(loop.project_id):
        return WHILE_OFF
    with transaction.atomic():
        seat = seats.lock_seat(loop.project_id)
        with claim.holding():
            loop.refresh_from_db()
            if loop.escalates_at and loop.escalates_at <= timezone.now():
                was, loop.priority, loop.escalated = loop.priority, RAISED[loop.priority], True
                loop.escalates_at = None if loop.priority == "P0" else timezone.now() + PATIENCE[loop.priority]
                loop.save(update_fields=("priority", "escalated", "escalates_at"))
                change = "" if was == loop.priority else f", and rose from {was} to {loop.priority}"
                whose = loop.owner and f" Its owner is {loop.owner}."
                alerts.tell(seat, Alert.Topic.LOOPS, key, f"The open loop “{loop.title}” is overdue{change}.{whose}")
    return loop.escalates_at - timezone.now() if loop.escalates_at else None


def _start_clock(loop: OpenLoop, *, late: bool = False) -> None:
    """With `late`, a date that has passed is no news, or a priority that was just lowered would bounce back."""
    now, zone = timezone.now(), ZoneInfo(loop.project.time_zone)
    day_after = loop.due and datetime.combine(loop.due + timedelta(days=1), time(), zone)
    if day_after and not (late and day_after <= now):
        loop.escalates_at = day_after
    else:
        loop.escalates_at = now + PATIENCE[loop.priority] if loop.priority in PATIENCE else None
    loop.escalates_at = loop.due_at = None if loop.closed_at else loop.escalates_at
    loop.escalated = False


def _locked(member: Member, key: UUID) -> OpenLoop:
    setup.lock(member)
    if loop := OpenLoop.objects.select_for_update(no_key=True).filter(project=member.project, pk=key).first():
        return loop
    raise NotFound("This project has no such open loop.")
