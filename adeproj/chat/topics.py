"""Names under which hints are broadcast."""

from uuid import UUID

from adeproj.chat.models import Session
from adeproj.core.broadcast import announce

WORKERS = "workers"
"""A turn was interrupted or steered, or its pending input was answered."""


def of_session(session_id: UUID) -> str:
    """Carries newly committed envelopes."""
    return f"session.{session_id}"


def of_project(project_id: UUID) -> str:
    """Something changed that the project's pages show outside a transcript."""
    return f"project.{project_id}"


def announce_project_of(session: Session) -> None:
    if session.project_id:
        announce(of_project(session.project_id))
