from adeproj.core.errors import Refusal
from adeproj.projects.lanes import reading, services
from adeproj.projects.lanes.uncommitted import uncommitted_in
from adeproj.projects.models import Lane
from adeproj.walls.acts.base import NotSent
from adeproj.walls.models import Policy
from cto.delegation.acts.change_checkout import ChangeCheckout


def send(act: ChangeCheckout, policy: Policy) -> str:
    lane = Lane.objects.get(pk=act.lane_id)
    with services.repository_lock(lane.project):
        if not reading.has_checkout(lane) or uncommitted_in(lane.folder) != act.work:
            raise NotSent("The project's folder has changed since this was asked. Deny it, and ask again.")
        try:
            act.step.apply(lane.folder, by_agent=True)
        except Refusal as refusal:
            if uncommitted_in(lane.folder) == act.work:
                raise NotSent(str(refusal)) from None
            return str(refusal)  # as when a pull has stopped at a conflict
    return ""
