"""A landing as callers see it."""

from uuid import UUID

from adeproj.core.wire import Timestamp, Wire
from adeproj.projects.lanes import stacks
from cto.delegation.landing.news import title_of
from cto.delegation.models import Landing


class LandingSummary(Wire):
    landing_id: UUID
    request_id: UUID | None
    """Its draft, as in `walls.listRequests`."""
    lane_id: UUID | None
    title: str
    into: str
    commit: str
    status: Landing.Status
    place: int | None
    """In its queue, from 1."""
    after: str | None
    """The lane beneath it, which must land first."""
    merged: str | None
    """The merge that is checked, and that the branch has once it has landed."""
    is_proven: bool
    was_sent_back: bool
    reason: str
    at: Timestamp

    @classmethod
    def of(cls, landing: Landing) -> "LandingSummary":
        is_open = landing.status in Landing.OPEN
        ahead = Landing.objects.filter(queue=landing.queue_id, status__in=Landing.OPEN)
        is_waiting = landing.status == Landing.Status.WAITING
        parent = stacks.parent_of(landing.lane) if is_waiting and landing.lane else None
        return cls(
            landing_id=landing.pk,
            request_id=landing.draft_id,
            lane_id=landing.lane_id,
            title=title_of(landing),
            into=landing.queue.branch,
            commit=landing.commit,
            status=Landing.Status(landing.status),
            place=ahead.filter(created_at__lte=landing.created_at).count() if is_open else None,
            after=parent and parent.name,
            merged=landing.merged or None,
            is_proven=landing.is_proven,
            was_sent_back=bool(landing.sent_back_for),
            reason=landing.reason,
            at=landing.ended_at or landing.created_at,
        )
