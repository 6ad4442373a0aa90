"""Functions that take a `Session` expect the caller to hold its lock, which is also what makes a schedule fire once."""

import logging
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from adeproj.chat.models import Schedule, Session, Turn
from adeproj.chat.surfaces import surface_of
from adeproj.chat.transcript import eventlog, topics
from adeproj.chat.turns import queue
from adeproj.chat.turns.schedules.cron import next_after
from adeproj.core.errors import Conflict, InvalidArgument, NotFound, Refusal

logger = logging.getLogger(__name__)

Status = Schedule.Status
MOST_PER_CHAT = 50
RETRY_AFTER = timedelta(minutes=1)


def waiting_in(session: Session) -> QuerySet[Schedule]:
    return session.schedules.filter(status=Status.SCHEDULED)


def create(session: Session, schedule: Schedule, *, delay: timedelta | None) -> Schedule:
    queue.check_text(schedule.prompt)
    surface_of(session).check_author(session, schedule.creator)
    if waiting_in(session).count() >= MOST_PER_CHAT:
        raise Conflict(f"This chat has {MOST_PER_CHAT} schedules already. Cancel one first.")
    now = timezone.now()
    schedule.next_at = now + delay if delay else next_after(schedule.cron, schedule.time_zone, now)
    if schedule.next_at is None:
        raise InvalidArgument("cron: it names a time that never comes.")
    schedule.session = session
    schedule.save(force_insert=True)
    topics.announce_holder_of(session)
    return schedule


def cancel(session: Session, schedule_id: UUID) -> Schedule:
    if not (schedule := session.schedules.filter(pk=schedule_id).first()):
        raise NotFound("This chat has no such schedule.")
    if schedule.status == Status.SCHEDULED:
        schedule.status, schedule.next_at = Status.CANCELLED, None
        schedule.save()
        topics.announce_holder_of(session)
    return schedule


def set_paused(session: Session, *, paused: bool) -> None:
    """What recurs skips the times that fell in the pause. What comes once is only late."""
    if session.schedules_paused and not paused:
        for schedule in waiting_in(session).filter(recurring=True, next_at__lte=timezone.now()):
            _move_on(schedule)
    session.schedules_paused = paused
    session.save(update_fields=("schedules_paused",))
    topics.announce_holder_of(session)


@transaction.atomic
def cancel_forbidden(user_id: int, **_: object) -> None:
    """Cancel a user's schedules in each chat where they may no longer write, paused ones too."""
    waiting = Schedule.objects.filter(creator=user_id, status=Status.SCHEDULED, session__deleted_at=None)
    for session_id in sorted(set(waiting.values_list("session", flat=True))):
        session = eventlog.lock_session(session_id)
        for schedule in waiting.filter(session=session).select_related("creator"):
            if _cancel_if_forbidden(session, schedule):
                topics.announce_holder_of(session)


def fire_due() -> None:
    for key, session_id in list(_due().values_list("pk", "session")):
        try:
            _fire_if_still_due(key, session_id)
        except Exception:  # it is first in line, so it would hold up all the others
            logger.exception("Schedule %s failed", key)
            _due().filter(pk=key).update(next_at=timezone.now() + RETRY_AFTER)


@transaction.atomic
def _fire_if_still_due(key: UUID, session_id: UUID) -> None:
    """Another worker may have been first."""
    session = eventlog.lock_session(session_id)
    if schedule := _due().filter(pk=key).select_related("creator").first():
        _fire(session, schedule)


def _due() -> QuerySet[Schedule]:
    chat_is_awake = {"session__schedules_paused": False, "session__archived_at": None, "session__deleted_at": None}
    return Schedule.objects.filter(next_at__lte=timezone.now(), **chat_is_awake).order_by("next_at")


def _fire(session: Session, schedule: Schedule) -> None:
    """However many times were missed, it is sent once, and not while its last message still waits or runs."""
    topics.announce_holder_of(session)
    if _cancel_if_forbidden(session, schedule):
        return
    unfinished = session.turns.filter(status__in=(*Turn.OPEN, Turn.Status.HELD))
    if schedule.last_turn_id not in unfinished.values_list("pk", flat=True):
        turn = queue.add_message(session, Turn(author=schedule.creator, text=schedule.prompt, origin=queue.SCHEDULED))
        schedule.last_turn_id, schedule.last_at = turn.pk, turn.created_at
    _move_on(schedule)


def _cancel_if_forbidden(session: Session, schedule: Schedule) -> bool:
    """Cancel it if its creator may no longer write in the chat, and tell whether it was."""
    try:
        if not schedule.creator.is_active:
            raise Conflict(f"{schedule.creator} has been deactivated.")
        surface_of(session).check_author(session, schedule.creator)
    except Refusal as refusal:
        schedule.status, schedule.next_at = Status.CANCELLED, None
        schedule.problem = f"It can no longer be sent for {schedule.creator}. {refusal}"
        schedule.save()
        return True
    return False


def _move_on(schedule: Schedule) -> None:
    schedule.next_at = next_after(schedule.cron, schedule.time_zone, timezone.now()) if schedule.recurring else None
    schedule.status = Status.SCHEDULED if schedule.next_at else Status.COMPLETED
    schedule.save()
