"""Sessions as callers see them."""

from typing import Literal
from uuid import UUID

from adeproj.chat import inputs
from adeproj.chat.models import Session, Turn
from adeproj.core.errors import NotFound
from adeproj.core.wire import Timestamp, Wire
from adeproj.projects.models import Project
from adeproj.providers.protocol import Effort


class SessionSummary(Wire):
    session_id: UUID
    lane_id: UUID | None
    surface: str
    identity_key: str | None
    title: str
    provider: str
    model: str
    model_id: str
    reasoning_effort: Effort | None
    fast_mode: bool
    permission_mode: str
    status: Literal["active", "idle"]
    awaiting_input: bool
    started_at: Timestamp
    last_activity_at: Timestamp
    last_sequence: int


def summarize(session: Session) -> SessionSummary:
    return SessionSummary(
        **session.selection.model_dump(by_alias=False),
        model_id=session.selection.model,
        session_id=session.id,
        lane_id=session.lane_id,
        surface=session.surface,
        identity_key=session.identity_key or None,
        title=session.title,
        permission_mode=session.permission_mode,
        status="active" if session.turns.filter(status__in=Turn.OPEN).exists() else "idle",
        awaiting_input=inputs.pending_in(session).exists(),
        started_at=session.created_at,
        last_activity_at=session.last_activity_at,
        last_sequence=session.last_sequence,
    )


def session_in(project: Project, session_id: UUID) -> Session:
    session = project.sessions.filter(pk=session_id).first()
    if session is None:
        raise NotFound("This project has no such chat.")
    return session


def rename(session: Session, title: str) -> None:
    session.title = title
    session.save(update_fields=("title",))
