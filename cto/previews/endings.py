"""Why a preview stops by itself."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from adeproj.accounts.roles import Role
from adeproj.core.text import counted
from adeproj.projects.access import projects_of
from adeproj.projects.lanes.reading import has_checkout
from cto.previews.models import Preview

LONGEST_HOURS = 12
SERVER_STOPPED = "The server was stopped while it ran."


def reason_to_stop(preview: Preview) -> str | None:
    """Return why a preview that is starting or running must stop now, if it must."""
    lane = preview.lane
    now = timezone.now()
    if lane.deleted_at:
        return "Its lane was deleted."
    if lane.landed_at and lane.landed_at > preview.started_at:
        return "Its lane has landed."
    if not has_checkout(lane):
        return "Its lane's folder is gone."
    if not projects_of(preview.started_by, Role.MEMBER).filter(pk=lane.project_id).exists():
        return f"{preview.started_by.username}, who started it, is no longer a member."
    if now - preview.started_at > timedelta(hours=LONGEST_HOURS):  # a forgotten tab may go on making requests
        return f"It had run for {LONGEST_HOURS} hours."
    idle = timedelta(seconds=settings.PREVIEW_IDLE_SECONDS)
    if preview.status == Preview.Status.RUNNING and now - preview.used_at > idle:
        return f"Nobody had used it for {counted(max(round(idle / timedelta(minutes=1)), 1), 'minute')}."
    return None
