from collections.abc import Sequence

from adeproj.chat.models import Session
from adeproj.chat.sessions.services import SessionSummary, summarize_all
from personalchats.models import PersonalChat


class PersonalSummary(SessionSummary):
    requested_cwd: str | None
    manually_named: bool
    pinned: bool
    unread: bool
    """A turn has ended since `markRead`."""
    last_output_preview: str | None


def summaries_of(sessions: Sequence[Session]) -> list[PersonalSummary]:
    chats = PersonalChat.objects.in_bulk([session.pk for session in sessions])
    return [
        PersonalSummary(
            **dict(summary),
            requested_cwd=chat.requested_cwd or None,
            manually_named=chat.manually_named,
            pinned=chat.pinned,
            unread=chat.unread,
            last_output_preview=chat.preview or None,
        )
        for summary in summarize_all(sessions)
        if (chat := chats.get(summary.session_id))
    ]


def summary_of(session: Session) -> PersonalSummary:
    return summaries_of([session])[0]
