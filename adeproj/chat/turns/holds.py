"""Messages that wait for room under a cap."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from adeproj.chat.models import Session, Turn
from adeproj.chat.transcript import eventlog, topics
from adeproj.chat.transcript.events import SystemNotice
from adeproj.chat.turns import queue
from adeproj.chat.usage import caps


def held_in(*project_ids: UUID) -> QuerySet[Turn]:
    return Turn.objects.filter(status=Turn.Status.HELD, session__project__in=project_ids).order_by("created_at")


def hold_if_capped(session: Session, turn: Turn) -> bool:
    standing = caps.reached(session.project_id, turn.author_id)
    if standing:
        queue.set_status(session, turn, Turn.Status.HELD)
        eventlog.append(session, turn, [SystemNotice(notice_kind="cap_reached", message=standing.stop_message)])
        topics.announce_holder_of(session)
    return bool(standing)


def release() -> None:
    """Queue again whatever a raised cap, or a new day or month, has made room for."""
    held = Turn.objects.filter(status=Turn.Status.HELD).order_by()
    waiting = set(held.values_list("session", "session__project", "author"))
    for session_id in {session for session, project, author in waiting if not caps.reached(project, author)}:
        with transaction.atomic():
            session = eventlog.lock_session(session_id)
            turns = session.turns.filter(status=Turn.Status.HELD)
            queue.run_next(session, [turn for turn in turns if not caps.reached(session.project_id, turn.author_id)])
            topics.announce_holder_of(session)
