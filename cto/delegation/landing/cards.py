"""Withdrawing the landing drafts that git has overtaken."""

from uuid import UUID

from adeproj.projects.lanes.status import LaneStatus
from adeproj.projects.models import Lane, Project
from adeproj.walls import drafts
from adeproj.walls.models import Draft
from cto.delegation.acts.land import Land
from cto.delegation.landing import entries


def withdraw_outdated(project_id: UUID, **signal: object) -> None:
    """Withdraw each held or queued landing whose lane has another commit, is deleted, or has landed some other way."""
    waiting = (Draft.Status.HELD, Draft.Status.APPROVED)
    if not (cards := list(Draft.objects.filter(project=project_id, kind=Land.kind, status__in=waiting))):
        return
    status = LaneStatus(Project.objects.get(pk=project_id))
    for draft in cards if status.is_readable else ():
        act = Land.parse(draft.payload)
        if not (lane := act.lane):
            continue
        head = status.head_of(lane)
        reason = act.why_outdated(lane, head)
        has_landed = status.is_in_base(lane, head) or (head == lane.landed_commit and status.has_landed(lane))
        if not reason and draft.status == Draft.Status.HELD and has_landed and act.into == lane.base_branch:
            reason = "It has landed already."
        if reason and drafts.withdraw(draft, reason):
            entries.interrupt(draft)


def withdraw_for(lane: Lane, **signal: object) -> None:
    withdraw_outdated(lane.project_id)
