"""Sessions as callers see them."""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from adeproj.chat.context import host_settings
from adeproj.chat.models import Session
from adeproj.chat.surfaces import surface_of
from adeproj.chat.turns import roster
from adeproj.chat.turns.roster import Activity, activities_of
from adeproj.chat.usage import ledger
from adeproj.core.errors import InvalidArgument, NotFound
from adeproj.core.wire import Timestamp
from adeproj.projects.models import Project
from adeproj.providers.protocol import Effort


class SessionSummary(host_settings.Reports):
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
    lifecycle: roster.Lifecycle
    started_at: Timestamp
    archived_at: Timestamp | None
    last_activity_at: Timestamp
    last_sequence: int
    context_tokens: int
    context_window: int | None
    usage: ledger.Totals


def summarize(session: Session) -> SessionSummary:
    return summarize_all([session])[0]


def summarize_all(sessions: Sequence[Session]) -> list[SessionSummary]:
    activities, spent = activities_of(sessions), ledger.totals_by_chat(sessions)
    return [_summary(each, activities[each.pk], spent[each.pk]) for each in sessions if each.pk in activities]


def _summary(session: Session, activity: Activity, usage: ledger.Totals) -> SessionSummary:
    return SessionSummary(
        **session.selection.model_dump(by_alias=False),
        **dict(host_settings.reports(session)),
        model_id=session.selection.model,
        session_id=session.id,
        lane_id=session.lane_id,
        surface=session.surface,
        identity_key=session.identity_key or None,
        title=session.title,
        permission_mode=session.permission_mode,
        status="active" if activity.busy else "idle",
        awaiting_input=activity.has_cards,
        lifecycle=roster.lifecycle_of(session, activity),
        started_at=session.created_at,
        archived_at=session.archived_at,
        last_activity_at=session.last_activity_at,
        last_sequence=session.last_sequence,
        context_tokens=session.context_tokens,
        context_window=session.context_window,
        usage=usage,
    )


def session_in(project: Project, session_id: UUID) -> Session:
    session = project.sessions.filter(pk=session_id, deleted_at=None).first()
    if session is None:
        raise NotFound("This project has no such chat.")
    return session


def set_permission_mode(session: Session, mode: str) -> None:
    """It holds from the next tool call on."""
    if mode != session.permission_mode and surface_of(session).fixed_permissions:
        raise InvalidArgument("This chat's permissions can't be changed.")
    session.permission_mode = mode
    session.save(update_fields=("permission_mode",))


def rename(session: Session, title: str) -> None:
    session.title = title
    session.save(update_fields=("title",))
    roster.changed(session)
