from datetime import timedelta
from typing import Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from adeproj.accounts.roles import Role
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.models import Schedule, Session
from adeproj.chat.sessions.callers import Caller, chat_command
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns.schedules import cron, services
from adeproj.core.markdown.plain_text import label_of
from adeproj.core.wire import Timestamp, Wire
from adeproj.core.zones import checked_zone

LONGEST_DELAY = timedelta(days=366)
ENDED_LISTED = 20


class CreateSchedule(OfSession):
    prompt: str
    cron: str = Field("", max_length=200)
    delay_seconds: int | None = Field(None, ge=1, le=LONGEST_DELAY.total_seconds())
    recurring: bool = True
    """For cron. A delay comes once."""
    reason: str = Field("", max_length=200)
    time_zone: str | None = None
    """Yours, by default."""

    @model_validator(mode="after")
    def _has_one_time(self) -> Self:
        if bool(self.cron) == bool(self.delay_seconds):
            raise ValueError("Give either cron or delaySeconds.")
        if self.delay_seconds and self.recurring and "recurring" in self.model_fields_set:
            raise ValueError("A delay comes once. Use cron for what recurs.")
        return self


class OfSchedule(OfSession):
    schedule_id: UUID


class SetPaused(OfSession):
    paused: bool


class Item(Wire):
    id: UUID
    session_id: UUID
    kind: Literal["cron", "delay"]
    status: Literal["scheduled", "paused", "completed", "cancelled"]
    title: str
    prompt: str
    cron: str | None
    cron_in_words: str | None
    time_zone: str
    recurring: bool
    next_run_at: Timestamp | None
    last_run_at: Timestamp | None
    problem: str | None
    created_by: str
    created_at: Timestamp
    durable: bool = True
    cancellable: bool

    @classmethod
    def of(cls, schedule: Schedule, session: Session) -> "Item":
        waits = schedule.status == Schedule.Status.SCHEDULED
        return cls(
            id=schedule.pk,
            session_id=session.pk,
            kind="cron" if schedule.cron else "delay",
            status="paused" if waits and _rests(session) else schedule.status,
            title=schedule.reason or label_of(schedule.prompt, 80),
            prompt=schedule.prompt,
            cron=schedule.cron or None,
            cron_in_words=cron.in_words(schedule.cron) if schedule.cron else None,
            time_zone=schedule.time_zone,
            recurring=schedule.recurring,
            next_run_at=schedule.next_at,
            last_run_at=schedule.last_at,
            problem=schedule.problem or None,
            created_by=schedule.creator.username,
            created_at=schedule.created_at,
            cancellable=waits,
        )


class OneItem(Wire):
    item: Item


class Pause(Wire):
    session_id: UUID
    paused: bool
    next_wake_at: Timestamp | None

    @classmethod
    def of(cls, session: Session) -> "Pause":
        times = services.waiting_in(session).order_by("next_at").values_list("next_at", flat=True)
        wake = None if _rests(session) else times.first()
        return cls(session_id=session.pk, paused=session.schedules_paused, next_wake_at=wake)


class Items(Pause):
    items: list[Item]


def _rests(session: Session) -> bool:
    return session.schedules_paused or bool(session.archived_at)


def _locked(caller: Caller, args: OfSession) -> Session:
    return eventlog.lock_session(caller.chat(args.session_id).pk)


@chat_command("createScheduledWork", Role.MEMBER, people_only=True)
def create_schedule(caller: Caller, args: CreateSchedule) -> OneItem:
    """Have a message sent in your name, after a delay or at the times of a cron expression."""
    schedule = Schedule(
        creator=caller.user,
        prompt=args.prompt,
        reason=args.reason,
        cron=args.cron,
        recurring=args.recurring and bool(args.cron),
        time_zone=checked_zone(args.time_zone) if args.time_zone else caller.user.zone.key,
    )
    session, delay = _locked(caller, args), timedelta(seconds=args.delay_seconds) if args.delay_seconds else None
    return OneItem(item=Item.of(services.create(session, schedule, delay=delay), session))


@chat_command("cancelScheduledWork", Role.MEMBER, people_only=True)
def cancel_schedule(caller: Caller, args: OfSchedule) -> OneItem:
    """End a schedule. A message that it has sent already runs on."""
    return OneItem(item=Item.of(services.cancel(session := _locked(caller, args), args.schedule_id), session))


@chat_command("setScheduledWorkPaused", Role.MEMBER, people_only=True)
def set_paused(caller: Caller, args: SetPaused) -> Pause:
    """Pause or resume all of a chat's schedules."""
    services.set_paused(session := _locked(caller, args), paused=args.paused)
    return Pause.of(session)


@chat_command("listScheduledWork", Role.VIEWER)
def list_schedules(caller: Caller, args: OfSession) -> Items:
    """A chat's schedules: those that wait, and the latest that have ended."""
    session = caller.chat(args.session_id)
    rows = session.schedules.select_related("creator")
    ended = rows.exclude(status=Schedule.Status.SCHEDULED).reverse()[:ENDED_LISTED]
    listed = [*rows.filter(status=Schedule.Status.SCHEDULED), *ended]
    return Items(**dict(Pause.of(session)), items=[Item.of(each, session) for each in listed])
