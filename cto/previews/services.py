"""Starting and stopping previews. These only change the row, which the process that runs the app follows."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from adeproj.core.background import jobs
from adeproj.core.db import locks
from adeproj.core.errors import Conflict, Refusal
from adeproj.core.text import counted
from adeproj.projects.access import Member
from adeproj.projects.models import Lane
from adeproj.projects.topics import announce_project
from adeproj.sandbox.probe import sandbox_problem
from adeproj.walls import audit
from cto.previews import addresses
from cto.previews.models import Preview, PreviewSettings

NO_COMMAND = "This project has no run command. An owner can set one on a lane's Preview tab."
NOTES_OF_USE = 30
"""How often a preview's use is written down within its idle time, at most."""


@transaction.atomic
def set_command(owner: Member, command: str) -> None:
    PreviewSettings.objects.update_or_create(project=owner.project, defaults={"run_command": command})
    about = {"kind": "setting", "rule": "preview", "outcome": "changed", "payload_hash": audit.digest(command)}
    audit.record(owner.project.pk, owner.user.username, **about)
    announce_project(owner.project.pk)


def obstacle_for(lane: Lane) -> str | None:
    """Return why this lane can have no preview, whatever the run command."""
    if lane.is_primary:
        return "The project's own folder has no preview, since the app could change anything in it. Use a lane."
    if problem := sandbox_problem():
        return f"Previews need the sandbox, without which the app could act as anyone on this server. {problem}"
    if settings.MOST_PREVIEWS < 1:
        return "Previews are turned off on this server, by ADE_PREVIEWS."
    try:
        addresses.address_of("any")
    except Refusal as refusal:
        return str(refusal)
    return None


def start(member: Member, lane: Lane, *, again: bool = False) -> None:
    """Have a worker process start the lane's app. One that is running is left alone, unless it is to start `again`."""
    if obstacle := obstacle_for(lane):
        raise Conflict(obstacle)
    if not PreviewSettings.command_of(lane.project_id):
        raise Conflict(NO_COMMAND)
    with locks.exclusive("previews"), transaction.atomic():
        if not again and Preview.live().filter(pk=lane.pk).exists():
            return
        _check_room(lane)
        Preview.objects.get_or_create(lane=lane, defaults={"started_by": member.user})
        jobs.make_due(
            Preview,
            lane.pk,
            status=Preview.Status.STARTING,
            run=F("run") + 1,
            has_begun=False,
            started_by=member.user,
            started_at=timezone.now(),
            reason="",
            log="",
            socket="",
        )


def stop(member: Member, lane: Lane) -> None:
    live = Preview.objects.filter(pk=lane.pk, status__in=Preview.LIVE)
    live.update(status=Preview.Status.STOPPED, reason=f"{member.user.username} stopped it.", socket="")


def note_use(preview: Preview) -> None:
    """Keep a preview from being stopped as idle. A page makes hundreds of requests, so most of them write nothing."""
    now = timezone.now()
    if now - preview.used_at > timedelta(seconds=settings.PREVIEW_IDLE_SECONDS / NOTES_OF_USE):
        Preview.objects.filter(pk=preview.pk).update(used_at=now)


def forget_setup(lane: Lane, **signal: object) -> None:
    """Note that what was installed has gone with the lane's folder. The job then removes the preview's home."""
    if Preview.objects.filter(pk=lane.pk).exists():
        jobs.make_due(Preview, lane.pk, setup_key="")


def _check_room(lane: Lane) -> None:
    others = Preview.live().exclude(pk=lane.pk)
    if others.count() < settings.MOST_PREVIEWS:
        return
    names = others.filter(lane__project=lane.project_id).values_list("lane__name", flat=True)
    advice = f"Stop the one in {' or '.join(names)}." if names else "Other projects have them now, so try again later."
    raise Conflict(f"This server runs at most {counted(settings.MOST_PREVIEWS, 'preview')} at once. {advice}")
