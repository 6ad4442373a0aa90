"""The one way to claim work that is due, so that one process at a time does it.

The broker only carries hints, which may be lost or come twice. `docs/architecture.md` names the few exceptions.
"""

import asyncio
import logging
import uuid
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, ClassVar, TypeVar

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, connection, models, transaction
from django.db.models import QuerySet
from django.utils import timezone

from adeproj.core.background import loop
from adeproj.core.background.tasks import enqueue
from adeproj.core.errors import Conflict, Refusal

logger = logging.getLogger(__name__)

T = TypeVar("T")
Key = TypeVar("Key", uuid.UUID, int)
RENEW_SECONDS = 1
AFTER_A_FAULT = timedelta(minutes=1)


class Claimable(models.Model):
    """A row that one process at a time can claim. A claim that is not renewed runs out."""

    claim = models.UUIDField(null=True)
    claimed_until = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Job(Claimable):
    """A row on which the server has work to do once it is due."""

    task: ClassVar[str]
    """The Celery task that takes the row's key."""

    due_at = models.DateTimeField(null=True, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class ClaimLost(Exception):
    """The row is no longer this process's, so it must write nothing more."""


class Claim:
    """One process's hold on a row."""

    def __init__(self, row: QuerySet[Any]) -> None:
        self.row = row
        """It is empty once the claim is lost."""
        self._waiting: Future[Any] | None = None

    @contextmanager
    def holding(self) -> Iterator[None]:
        """A transaction in which the claim is still good."""
        with transaction.atomic():
            if not self.renew():
                raise ClaimLost
            yield

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        """The work is cancelled if the claim is lost."""
        if not connection.in_atomic_block:
            connection.close()  # the wait may be long, and connections are few
        self._waiting = loop.submit(work)
        try:
            return self._waiting.result()  # type: ignore[no-any-return]
        except CancelledError:
            raise ClaimLost from None

    async def keep(self) -> None:
        if not await loop.in_db(self.renew) and self._waiting:
            self._waiting.cancel()

    def renew(self) -> bool:
        """Extend the claim, and return whether it still held."""
        return bool(self.row.update(claimed_until=next_expiry()))


def next_expiry() -> datetime:
    """Return when a claim or a lease that is renewed now runs out."""
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


def take(table: type[Claimable], key: object, **conditions: object) -> Claim | None:
    """Claim a row that meets the conditions, unless another process holds it."""
    token = uuid.uuid4()
    row = table._default_manager.filter(pk=key)
    free = row.filter(claimed_until__lte=timezone.now(), **conditions)
    return Claim(row.filter(claim=token)) if free.update(claim=token, claimed_until=next_expiry()) else None


@contextmanager
def faults_as_refusals() -> Iterator[None]:
    """For work that would fail the same way each time it was tried again."""
    try:
        yield
    except (ClaimLost, Refusal, DatabaseError):
        raise
    except Exception:
        logger.exception("A check failed within the server")
        raise Conflict("The server failed while it checked. Its log has the cause.") from None


def make_due(table: type[Job], key: uuid.UUID | int, **changes: object) -> None:
    """Mark a row as due now, and have a worker take it up after the commit."""
    table._default_manager.filter(pk=key).update(due_at=timezone.now(), **changes)
    transaction.on_commit(lambda: enqueue(table.task, key))


def run(table: type[Job], key: Key, step: Callable[[Key, Claim], timedelta | None]) -> None:
    """Claim a row if it is due, and do its step, which returns when the row is due again."""
    if not (claim := take(table, key, due_at__lte=timezone.now())):
        return
    mine = claim.row
    due_at = mine.values_list("due_at", flat=True).first()
    again = None
    keeping = loop.submit(_keep(claim))
    try:
        again = step(key, claim)
    except ClaimLost:
        return
    except Exception:
        logger.exception("Work on %s %s failed", table.__name__, key)
        again = AFTER_A_FAULT
    finally:
        keeping.cancel()
    mine.filter(due_at=due_at).update(due_at=None if again is None else timezone.now() + again)  # unless made due anew
    mine.update(claim=None, claimed_until=timezone.now())


def sweep() -> None:
    """Enqueue each row that is due and unclaimed, in case its hint was lost."""
    for table in (model for model in apps.get_models() if issubclass(model, Job)):
        for key in _due(table).values_list("pk", flat=True):
            enqueue(table.task, key)


def _due(table: type[Job]) -> QuerySet[Any]:
    now = timezone.now()
    return table._default_manager.filter(due_at__lte=now, claimed_until__lte=now)


async def _keep(claim: Claim) -> None:
    await asyncio.sleep(RENEW_SECONDS)
    await loop.repeat(claim.keep, RENEW_SECONDS)
