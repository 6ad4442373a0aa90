"""Names under which hints are broadcast."""

from uuid import UUID

from adeproj.chat.models import Session
from adeproj.projects.topics import announce_project

WORKERS = "workers"
"""A turn was interrupted or steered, or its pending input was answered."""


def of_session(session_id: UUID) -> str:
    """Carries newly committed envelopes."""
    return f"session.{session_id}"


def announce_project_of(session: Session) -> None:
    if session.project_id:
        announce_project(session.project_id)
