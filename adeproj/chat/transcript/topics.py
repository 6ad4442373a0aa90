"""Names under which hints are broadcast."""

from uuid import UUID

from adeproj.chat.models import Session
from adeproj.core.background.broadcast import announce
from adeproj.projects.topics import announce_project

WORKERS = "workers"
"""A turn was interrupted or steered, or its pending input was answered."""


def of_session(session_id: UUID) -> str:
    """Carries newly committed envelopes."""
    return f"session.{session_id}"


def of_user(user_id: int) -> str:
    """One of their personal chats was made, changed or removed, or began or ended a turn."""
    return f"user.{user_id}"


def of_terminal(terminal_id: UUID) -> str:
    """Carries what it shows."""
    return f"terminal.{terminal_id}"


def to_terminal(terminal_id: UUID) -> str:
    """Carries what is typed into it."""
    return f"terminal.{terminal_id}.input"


def of_terminals(user_id: int) -> str:
    """Carries the raw output of the terminals in their personal chats."""
    return f"user.{user_id}.terminals"


def announce_holder_of(session: Session) -> None:
    if session.project_id:
        announce_project(session.project_id)
    elif session.owner_id:
        announce(of_user(session.owner_id))
