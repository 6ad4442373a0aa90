"""A landing as callers see it."""

from datetime import datetime
from functools import cached_property
from uuid import UUID

from adeproj.core.wire import Timestamp, Wire
from adeproj.projects.lanes import stacks
from adeproj.projects.lanes.status import LaneStatus
from cto.delegation.landing.news import title_of
from cto.delegation.models import Landing


class Places:
    """Where a project's open landings stand in their queues. They are read once, if any is asked about."""

    def __init__(self, project_id: UUID) -> None:
        self._project_id = project_id

    def of(self, landing: Landing) -> int:
        return sum(queue == landing.queue_id and at <= landing.created_at for queue, at in self._open)

    @cached_property
    def _open(self) -> list[tuple[UUID, datetime]]:
        rows = Landing.objects.filter(queue__project=self._project_id, status__in=Landing.OPEN)
        return list(rows.values_list("queue", "created_at"))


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
    def of(cls, landing: Landing, places: Places | None = None, status: LaneStatus | None = None) -> "LandingSummary":
        """A list passes the `places` and the `status` that its rows share."""
        places = places or Places(landing.queue.project_id)
        is_waiting = landing.status == Landing.Status.WAITING
        parent = (status or stacks).parent_of(landing.lane) if is_waiting and landing.lane else None
        return cls(
            landing_id=landing.pk,
            request_id=landing.draft_id,
            lane_id=landing.lane_id,
            title=title_of(landing),
            into=landing.queue.branch,
            commit=landing.commit,
            status=Landing.Status(landing.status),
            place=places.of(landing) if landing.status in Landing.OPEN else None,
            after=parent and parent.name,
            merged=landing.merged or None,
            is_proven=landing.is_proven,
            was_sent_back=bool(landing.sent_back_for),
            reason=landing.reason,
            at=landing.ended_at or landing.created_at,
        )
