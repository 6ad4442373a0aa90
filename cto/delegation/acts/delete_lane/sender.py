from adeproj.projects.lanes import services
from adeproj.projects.lanes.unsaved import unsaved_in
from adeproj.projects.models import Lane
from adeproj.walls.acts.base import NotSent
from adeproj.walls.models import Policy
from cto.delegation.acts.delete_lane import DeleteLane


def send(act: DeleteLane, policy: Policy) -> str:
    lane = Lane.objects.get(pk=act.lane_id)
    if unsaved_in(lane) != act.loses:
        raise NotSent("The lane has changed since this was asked. Deny it, and ask again.")
    services.remove(lane)
    return ""
