"""A read defaults to the primary lane. A change has no default."""

from pydantic import model_validator

from adeproj.core.wire import Args
from adeproj.projects.access import Member
from adeproj.projects.lanes import folders, services
from adeproj.projects.models import Lane


class ReadLane(Args):
    lane_id: str | None = None

    def lane(self, member: Member) -> Lane:
        """Return the lane, with its folder made again if that is missing."""
        return folders.restore(self.row(member))

    def row(self, member: Member) -> Lane:
        """Return the lane, for a command that needs no folder."""
        return services.find(member.project, self.lane_id)


class ChangeLane(ReadLane):
    lane_id: str

    @model_validator(mode="before")
    @classmethod
    def _names_a_lane(cls, given: object) -> object:
        if isinstance(given, dict) and not (given.get("laneId") or given.get("lane_id")):
            raise ValueError(f"laneId is missing, and this has no default lane. {services.WHERE_TO_LOOK}")
        return given
