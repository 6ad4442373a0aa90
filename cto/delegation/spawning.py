"""Handing work to a worker."""

from pathlib import Path

from django.db import transaction

from adeproj.chat.context import model_access
from adeproj.chat.context.host_settings import HostSettings
from adeproj.chat.context.workspace import Workspace
from adeproj.chat.inputs import screening
from adeproj.chat.sessions import orders, project_chats
from adeproj.chat.turns import queue
from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, InvalidArgument
from adeproj.projects.access import Member
from adeproj.projects.lanes import folders, reading
from adeproj.projects.lanes import services as lanes
from adeproj.projects.models import Lane, Project
from adeproj.providers import runtimes
from adeproj.providers.protocol import Selection
from adeproj.sandbox.git.repository import LANES
from cto.delegation import work_status
from cto.delegation.checks.schema import Check
from cto.delegation.models import WORKER, Delegation, WorkSettings


def spawn(
    member: Member,
    selection: Selection,
    *,
    title: str,
    prompt: str | None,
    lane_id: str | None,
    checks: list[Check],
    open_pr: bool,
    for_queue: bool = False,
) -> Delegation:
    """Whatever can refuse it is asked before a lane is made. If none can be made, no other is used."""
    rules, origin, selection = (
        WorkSettings.of(member.project.pk),
        orders.origin_for(member),
        runtimes.checked(selection),
    )
    model_access.describe(selection, member.user)
    if prompt is not None:
        queue.check_text(prompt)
    screen_checks(member.project, checks)
    lane = _free_lane(member, lane_id) if lane_id else lanes.create(member.project, title)
    start = reading.head_of(lane)
    with transaction.atomic():
        mode = rules.worker_permission_mode
        session = project_chats.create(
            member, selection, lane, title=title, mode=mode, settings=HostSettings(), surface=WORKER
        )
        delegation = Delegation.objects.create(
            session=session,
            lane=lane,
            asked_by=member.user,
            turn_id=member.turn_id,
            checks=[check.dump() for check in checks],
            test_command=rules.test_command,
            start_commit=start,
            open_pr=open_pr,
            for_queue=for_queue,
        )
        if rules.setup_command or lane_id:  # an older lane may lack submodules that the project has since fetched
            jobs.make_due(Delegation, delegation.pk, needs_setup=True)
        if prompt is not None:
            queue.send_message(session.pk, member.user, prompt, origin=origin)
    return delegation


def screen_checks(project: Project, checks: list[Check]) -> None:
    any_lane = Workspace(folder=Path(project.root) / LANES / "check", writable=True)
    for check in checks:
        if check.is_of_live_site and not (check.kind == "journey" and WorkSettings.of(project.pk).live_url):
            raise InvalidArgument(
                f"This check of kind {check.kind} has no site to visit. Give `serve`, or a whole URL."
            )
        for command in check.commands:
            screening.check_unattended(command, any_lane, project.pk)


def _free_lane(member: Member, lane_id: str) -> Lane:
    lane = lanes.find(member.project, lane_id)
    if lane.is_primary:
        raise InvalidArgument("No worker works in the primary lane. Leave laneId out, and it gets a lane of its own.")
    if work_status.is_in_use(lane):
        raise Conflict(f"A chat is at work in the lane {lane}. Leave laneId out, or steer that chat.")
    return folders.restore(lane)
