"""Long work as many short transactions, so that it holds up no other writer."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import QuerySet

from adeproj.core.wire import Json

T = TypeVar("T")

STEP_ROWS, STEP_CHARACTERS = 250, 100_000
LONGEST_REST = 0.11  # a writer in another process looks for SQLite's lock at least every 100 ms
_thread = threading.local()


@contextmanager
def step() -> Iterator[None]:
    """Open a transaction, once others have had about as long to write as this thread's last step took."""
    if not connection.in_atomic_block:
        time.sleep(max(getattr(_thread, "rests_until", 0) - time.monotonic(), 0))
    with transaction.atomic():
        began = time.monotonic()
        yield
    ended = time.monotonic()
    _thread.rests_until = ended + min(ended - began, LONGEST_REST)


def batches(items: Iterable[T], size_of: Callable[[T], int] = lambda _: 0, rows: int = STEP_ROWS) -> Iterator[list[T]]:
    """Group items into as many as one step should write. A larger item goes alone."""
    batch: list[T] = []
    characters = 0
    for item in items:
        size = size_of(item)
        if batch and (len(batch) == rows or characters + size > STEP_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(item)
        characters += size
    if batch:
        yield batch


def delete_in_steps(rows: QuerySet[Any], at_once: int = STEP_ROWS) -> None:
    while keys := list(rows.order_by().values_list("pk", flat=True)[:at_once]):
        with step():
            rows.model._base_manager.filter(pk__in=keys).only("pk").delete()


def rewrite_in_steps(
    rows: QuerySet[Any], columns: Sequence[str], rewrite: Callable[[Json], Json], at_once: int = 100
) -> bool:
    """Give each row the values that `rewrite` makes of its own, and tell whether any changed.

    That is worked out in no transaction. Only a row that was changed meanwhile is worked out again, under its lock.
    """
    keys = list(rows.order_by().values_list("pk", flat=True))
    table = rows.model._base_manager
    parts = (table.filter(pk__in=part).values("pk", *columns) for part in batches(keys, rows=at_once))
    edits = ((row, new) for part in parts for row in part if (new := row | rewrite(row)) != row)
    has_changed = False
    for batch in batches(edits, lambda edit: len(str(edit[0])), rows=100):
        with step():
            locked = table.select_for_update(no_key=True).filter(pk__in=[row["pk"] for row, _ in batch]).order_by("pk")
            current = {row["pk"]: row for row in locked.values("pk", *columns)}
            for row, new in batch:
                if now := current.get(row["pk"]):
                    values = new if now == row else rewrite(now)
                    table.filter(pk=row["pk"]).update(**{k: v for k, v in values.items() if v != now.get(k)})
        has_changed = True
    return has_changed


def read_in_parts(rows: QuerySet[Any], size_of: Callable[[Any], int], order: str = "pk") -> Iterator[list[Any]]:
    """Yield a step's worth of rows at a time. Each part is read only when it is asked for, so none is stale."""
    remaining = rows.order_by(order)
    at_once = 16
    while part := next(batches(remaining[:at_once], size_of), None):
        yield part
        remaining = rows.order_by(order).filter(**{f"{order}__gt": getattr(part[-1], order)})
        at_once = min(2 * len(part), STEP_ROWS)
