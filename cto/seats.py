"""Finding and locking a project's CTO, and telling others that it changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.dispatch import Signal

from adeproj.accounts.models import User
from adeproj.chat.models import Session, Turn
from adeproj.projects.access import Member
from adeproj.projects.topics import announce_project
from cto.identity.schema import Identity
from cto.models import Attributed, MirrorFile, Seat

IDENTITY_KEY = "cto"
PANE, FAN_OUT = "pane", "fanout"
"""The surfaces of the other chats that have the CTO's profile."""

IDENTITY_FILE = "identity.yaml"
MEMORY_FILE = "MEMORY.md"
ARCHIVE_FILE = "memory-archive.md"
THREAD_STATE_FILE = "thread-state.md"
SESSION_LOG_FILE = "sessions.jsonl"
CURRENT_FILE = "CURRENT.md"

changed = Signal()
"""Sent after commit, with `project_id`."""
_unsignalled: ContextVar[set[UUID] | None] = ContextVar("unsignalled", default=None)


@dataclass(frozen=True)
class Source:
    """Who is writing."""

    via: Attributed.Via
    author: User | None = None
    turn: Turn | None = None
    imported_in: int | None = None

    @classmethod
    def person(cls, user: User) -> "Source":
        return cls(Attributed.Via.PERSON, user)

    @classmethod
    def of(cls, member: Member) -> "Source":
        if member.turn_id:
            return cls(Attributed.Via.MODEL, member.user, Turn.objects.get(pk=member.turn_id))
        return cls.person(member.user)

    def fields(self) -> dict[str, Any]:
        return {"via": self.via, "author": self.author, "turn": self.turn}


BY_FILE = Source(Attributed.Via.FILE)
BY_SERVER = Source(Attributed.Via.SERVER)


def daily_file(day: date) -> str:
    return f"daily/{day.isoformat()}.md"


def seat_of(project_id: UUID) -> Seat:
    seats = Seat.objects.select_related("project")
    return seats.get_or_create(pk=project_id, defaults={"identity": Identity().dump})[0]


def lock_seat(project_id: UUID) -> Seat:
    """The thread is locked first, because the engine already holds it when it calls on memory."""
    seat_of(project_id)
    list(_threads(project_id).select_for_update(no_key=True).values_list("pk"))
    return Seat.objects.select_for_update(no_key=True, of=("self",)).select_related("project").get(pk=project_id)


def thread_of(project_id: UUID) -> Session | None:
    return _threads(project_id).first()


def project_id_of(thread: Session) -> UUID:
    assert thread.project_id is not None
    return thread.project_id


def mark_changed(seat: Seat, *files: str) -> None:
    for name in files:
        MirrorFile.objects.update_or_create(seat=seat, name=name, defaults={"stale": True})
    if (waiting := _unsignalled.get()) is None:
        _signal(seat.pk)
    else:
        waiting.add(seat.pk)
    tell_pages(seat)


@contextmanager
def mirroring_afterwards() -> Iterator[None]:
    """For many changes in a row, after each of which whole files would be written again."""
    if _unsignalled.get() is not None:
        yield
        return
    waiting: set[UUID] = set()
    token = _unsignalled.set(waiting)
    try:
        yield
    finally:
        _unsignalled.reset(token)
    for project_id in waiting:
        _signal(project_id)


def _signal(project_id: UUID) -> None:
    transaction.on_commit(lambda: changed.send(Seat, project_id=project_id), robust=True)


def long_change_lock(project_id: UUID) -> str:
    """Name the lock under which imports, long undoing and forgetting take turns."""
    return f"memory:{project_id}"


def tell_pages(seat: Seat) -> None:
    Seat.objects.filter(pk=seat.pk).update(changes=F("changes") + 1)
    announce_project(seat.pk)


def changes_of(project_id: UUID) -> int:
    return Seat.objects.filter(pk=project_id).values_list("changes", flat=True).first() or 0


def _threads(project_id: UUID) -> QuerySet[Session]:
    return Session.objects.filter(project_id=project_id, identity_key=IDENTITY_KEY)


def mirror_problems(seat: Seat) -> list[str]:
    """Return what is wrong with each mirrored file that could not be synced."""
    files = MirrorFile.objects.filter(seat=seat).exclude(problem="").order_by("name")
    return [f".ade/cto/{name}: {problem}" for name, problem in files.values_list("name", "problem")]
