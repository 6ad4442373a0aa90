"""Handing work to a worker."""

from collections.abc import Sequence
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
from adeproj.projects.lanes import folders, reading, stacks
from adeproj.projects.lanes import services as lanes
from adeproj.projects.models import Lane, Project
from adeproj.providers import runtimes
from adeproj.providers.protocol import Selection
from adeproj.sandbox.git.repository import LANES
from cto.delegation import prerequisites, work_status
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
    after: Sequence[Delegation] = (),
    origin: str = "",
) -> Delegation:
    """Whatever can refuse it is asked before a lane is made. If none can be made, no other is used."""
    rules = WorkSettings.of(member.project.pk)
    origin = orders.origin_for(member) or origin
    selection = check_can_start(member, selection, prompt, checks)
    if lane_id:
        lane = _free_lane(member, lane_id)
        prerequisites.check_lane(lane, after)
    else:
        lane = lanes.create(member.project, title, base_branch=stacks.target_of(after[0].lane) if after else None)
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
        delegation.after.set(after)
        # An older lane may lack submodules that the project has since fetched.
        if rules.setup_command or lane_id or after:
            jobs.make_due(Delegation, delegation.pk, needs_setup=True, is_blocked=bool(after))
        if prompt is not None:
            queue.send_message(session.pk, member.user, prompt, origin=origin)
    return delegation


def check_can_start(member: Member, selection: Selection, prompt: str | None, checks: list[Check]) -> Selection:
    """Refuse work that could not start, and return its model."""
    selection = runtimes.checked(selection)
    model_access.describe(selection, member.user)
    if prompt is not None:
        queue.check_text(prompt)
    screen_checks(member.project, checks)
    return selection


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
    if work_status.is_in_use(lane) or lane.delegations.filter(is_blocked=True).exists():
        raise Conflict(f"A chat is at work in the lane {lane}. Leave laneId out, or steer that chat.")
    return folders.restore(lane)
