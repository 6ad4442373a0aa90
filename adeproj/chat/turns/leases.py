"""A worker's right to run one turn of one session. Unless it is renewed, a sweeper takes it away."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from django.db import OperationalError, transaction
from django.utils import timezone

from adeproj.chat.models import Session, Turn
from adeproj.chat.transcript import eventlog
from adeproj.core.background.jobs import next_expiry

T = TypeVar("T")

TRIES_WHEN_LOCKED = 15
GRACE_SECONDS = 1.5
LONG_WAIT_SECONDS = 0.5


class LeaseLost(Exception):
    """The turn is no longer this worker's, so it must write nothing more."""


@dataclass(frozen=True)
class Lease:
    token: uuid.UUID
    turn: Turn
    resume_token: str


def pause_of(project_id: uuid.UUID) -> str:
    """Name the lock that keeps a project's chats from starting turns. Their messages wait in their queues."""
    return f"turns:{project_id}"


@contextmanager
def holding(lease: Lease) -> Iterator[Session]:
    """A transaction in which the session is locked and the lease is still good."""
    with transaction.atomic():
        session = eventlog.lock_session(lease.turn.session_id)
        if not is_held(session, lease):
            raise LeaseLost
        yield session


def is_held(session: Session, lease: Lease) -> bool:
    """A lease that has lapsed still holds until a sweeper takes it, since until then nobody else can have it."""
    return session.lease_token == lease.token


def has_lapsed(session: Session) -> bool:
    return session.lease_expires_at is not None and session.lease_expires_at <= timezone.now()


def renew(tokens: Iterable[uuid.UUID]) -> list[uuid.UUID]:
    """Renew these leases, and return those that could not be, because another transaction holds their session."""
    if not (tokens := list(tokens)):
        return []
    held = Session.objects.filter(lease_token__in=tokens)
    with transaction.atomic():
        free = list(held.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))
        held.filter(pk__in=free).update(lease_expires_at=next_expiry())
    return [token for token in held.exclude(pk__in=free).values_list("lease_token", flat=True) if token]


def patiently(write: Callable[[], T]) -> T:
    """Make a transaction again if SQLite gave up waiting for its lock, so that a busy database costs no answer."""
    for _ in range(TRIES_WHEN_LOCKED - 1):
        try:
            return write()
        except OperationalError as error:
            if "database is locked" not in str(error):
                raise
    return write()


class Grace:
    """A sweeper's doubt. A worker that only waited for the database renews its lease as soon as that is free."""

    def __init__(self) -> None:
        self._lapsed_since: dict[tuple[uuid.UUID | None, datetime | None], float] = {}

    def spares(self, session: Session, waited: float) -> bool:
        """Tell whether to leave a lapsed lease for now. `waited` is how long the session's lock took to get."""
        lease = (session.lease_token, session.lease_expires_at)
        now = time.monotonic()
        self._lapsed_since = {each: since for each, since in self._lapsed_since.items() if now - since < 60}
        if waited > LONG_WAIT_SECONDS:  # its worker may have waited too, and the others' as well
            self._lapsed_since.clear()
        return now - self._lapsed_since.setdefault(lease, now) < GRACE_SECONDS


def expire_all() -> None:
    """For a process that knows that no other worker exists."""
    Session.objects.filter(lease_token__isnull=False).update(lease_expires_at=timezone.now())
