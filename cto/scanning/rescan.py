"""Scanning a project again when its repository has changed. It happens beside the turns, which never wait for it."""

import logging
import threading
import time
from uuid import UUID

from adeproj.core.background import loop
from adeproj.projects.git import GitError
from adeproj.projects.git.fingerprints import fingerprint_of
from cto.models import Seat
from cto.scanning.scan import run_project_scan

logger = logging.getLogger(__name__)

RETRY_SECONDS = 60
_scanning = threading.Lock()
_failed_at: dict[UUID, float] = {}


def start_due_scans() -> None:
    if not _scanning.locked() and (due := projects_to_scan()):
        loop.submit(loop.in_thread(_scan_each, due))


def projects_to_scan() -> list[UUID]:
    """Return those whose scan is out of date. It takes one query and no git, since it is asked every few seconds."""
    seats = Seat.objects.filter(project__memberships__isnull=False).distinct()
    return [
        project_id
        for project_id, root, scanned in seats.values_list("pk", "project__root", "scan__fingerprint")
        if not _failed_lately(project_id) and fingerprint_of(root) not in (None, scanned)
    ]


def _failed_lately(project_id: UUID) -> bool:
    return project_id in _failed_at and time.monotonic() - _failed_at[project_id] < RETRY_SECONDS


def _scan_each(project_ids: list[UUID]) -> None:
    with _scanning:
        for project_id in project_ids:
            try:
                run_project_scan(project_id)
            except Exception as error:  # one project's folder must not hold up the others'
                _failed_at[project_id] = time.monotonic()
                logger.warning("Project %s could not be scanned", project_id, exc_info=not isinstance(error, GitError))
