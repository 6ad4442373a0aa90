"""Why a preview stops by itself."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from adeproj.accounts.roles import Role
from adeproj.core.text import counted
from adeproj.environments.provisions import provisions_of
from adeproj.projects.access import projects_of
from adeproj.projects.lanes.reading import has_checkout
from cto.previews.models import Preview

LONGEST_HOURS = 12
COULD_LEAK = (
    "A project with secrets or copied files has no previews, since a page could send them away from your browser."
)
SERVER_STOPPED = "The server was stopped while it ran."


def could_leak(project_id: UUID) -> bool:
    """Return whether lanes are handed anything secret. A worker could write it into a page, which no firewall holds."""
    handed = provisions_of(project_id)
    return bool(handed.sealed_secrets or handed.copied_files)


def reason_to_stop(preview: Preview) -> str | None:
    """Return why a preview that is starting or running must stop now, if it must."""
    lane = preview.lane
    now = timezone.now()
    if lane.deleted_at:
        return "Its lane was deleted."
    if lane.landed_at and lane.landed_at > preview.started_at:
        return "Its lane has landed."
    if could_leak(lane.project_id):
        return COULD_LEAK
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
