"""Claiming a row that is due. The broker only carries hints, which may be lost or come twice."""

import asyncio
import logging
import uuid
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, ClassVar, TypeVar

from django.apps import apps
from django.db import DatabaseError, connection, models, transaction
from django.db.models import QuerySet
from django.utils import timezone

from adeproj.chat.leases import next_expiry
from adeproj.core import loop
from adeproj.core.errors import Conflict, Refusal
from adeproj.core.task_hints import hint_at

logger = logging.getLogger(__name__)

T = TypeVar("T")
RENEW_SECONDS = 1
AFTER_A_FAULT = timedelta(minutes=1)


class Job(models.Model):
    """A row on which the server has work to do, in one process at a time."""

    task: ClassVar[str]
    """The Celery task that takes the row's key."""

    due_at = models.DateTimeField(null=True, db_index=True)
    claim = models.UUIDField(null=True)
    claimed_until = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class ClaimLost(Exception):
    """The row is no longer this process's, so it must write nothing more."""


class Claim:
    def __init__(self, row: QuerySet[Any]) -> None:
        self._row = row
        self._waiting: Future[Any] | None = None

    @contextmanager
    def holding(self) -> Iterator[None]:
        """A transaction in which the claim is still good."""
        with transaction.atomic():
            if not self._renew():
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
        if not await loop.in_db(self._renew) and self._waiting:
            self._waiting.cancel()

    def _renew(self) -> bool:
        return bool(self._row.update(claimed_until=next_expiry()))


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


def make_due(table: type[Job], key: uuid.UUID, **changes: object) -> None:
    table._default_manager.filter(pk=key).update(due_at=timezone.now(), **changes)
    transaction.on_commit(lambda: hint_at(table.task, key))


def run(table: type[Job], key: uuid.UUID, step: Callable[[uuid.UUID, Claim], timedelta | None]) -> None:
    """The step tells when it is due again."""
    token, row = uuid.uuid4(), table._default_manager.filter(pk=key)
    if not _due(table).filter(pk=key).update(claim=token, claimed_until=next_expiry()):
        return
    mine = row.filter(claim=token)
    claim, due_at, again = Claim(mine), row.values_list("due_at", flat=True).first(), None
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
    for table in (model for model in apps.get_models() if issubclass(model, Job)):
        for key in _due(table).values_list("pk", flat=True):
            hint_at(table.task, key)


def _due(table: type[Job]) -> QuerySet[Any]:
    now = timezone.now()
    return table._default_manager.filter(due_at__lte=now, claimed_until__lte=now)


async def _keep(claim: Claim) -> None:
    await asyncio.sleep(RENEW_SECONDS)
    await loop.repeat(claim.keep, RENEW_SECONDS)
