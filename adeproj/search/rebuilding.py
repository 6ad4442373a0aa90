"""Building an index anew beside the old one, which goes on answering and is then replaced at once."""

import time
from collections.abc import Callable, Iterable
from uuid import uuid4

from django.db import connection

from adeproj.core.db import locks
from adeproj.core.db.steps import delete_in_steps, step
from adeproj.search import backlog, index
from adeproj.search.index import Document
from adeproj.search.layout import FORMAT
from adeproj.search.models import Backlog, Index, Page, Passage, Postings

NEXT, RETIRED = "next:", "retired:"
LAST_SEARCH_SECONDS = 0.5
BUILDERS: dict[str, Callable[[str], object]] = {}
"""For scopes such as `project:ID`, by their first part: a function that builds the index of that id if it is stale."""


def ensure(scope: str) -> None:
    """Build an index that is new, or that an upgrade has left in an old format."""
    if not index.is_current(scope):
        family, _, key = scope.partition(":")
        BUILDERS[family](key)


def rebuild(
    scope: str, parts: Iterable[list[Document]], *, if_stale: bool = False, lock: Callable[[], object] = lambda: None
) -> int:
    """Build the index, and return how many passages it has.

    `parts` must read each part from the database only when it is asked for it, which is under the index's lock. What
    is written meanwhile goes to both indexes. `lock` waits for writers that began before the index had a row.
    """
    with locks.exclusive(backlog.lock_of(scope)) as is_mine:
        if is_mine and not (if_stale and index.is_current(scope)):
            successor = _begin(scope, lock)
            _fill(scope, successor, parts)
            backlog.work_off(successor)
            _replace(scope)
            drop_retired()
        elif not is_mine:  # whoever is building it may not have made its row yet, and a search needs that
            Index.objects.get_or_create(scope=scope)
    return Passage.objects.filter(index__scope=scope).count()


def settle(scope: str, *, wait: bool = True) -> None:
    """Finish or discard what was left half done, so that no removed passage has left a trace."""
    with locks.exclusive(backlog.lock_of(scope), wait=wait) as is_mine:
        if is_mine:
            with step():
                _discard_successor(Index.objects.select_for_update(no_key=True).filter(scope=scope).first())
            backlog.catch_up(scope)
            drop_retired(wait=wait)


def sweep() -> None:
    """Build indexes in an old format anew, and take over from a process that died while it worked on one."""
    for scope in list(Index.objects.filter(format__range=(1, FORMAT - 1)).values_list("scope", flat=True)):
        if not scope.startswith((NEXT, RETIRED)):
            ensure(scope)
    unfinished = Index.objects.filter(pk__in=Backlog.objects.values("index")) | Index.objects.exclude(successor=None)
    for scope in list(unfinished.values_list("scope", flat=True)):
        if not scope.startswith((NEXT, RETIRED)):
            settle(scope, wait=False)
    drop_retired(wait=False)


def drop_retired(*, wait: bool = True) -> None:
    retired = Index.objects.filter(scope__startswith=RETIRED)
    if not retired.exists():
        return
    with locks.exclusive(RETIRED, wait=wait) as is_mine:
        for old in retired if is_mine else ():
            if old.size and not connection.in_atomic_block:
                time.sleep(LAST_SEARCH_SECONDS)  # one that began before the change still reads it
            for table in (Backlog, Passage, Postings, Page):
                delete_in_steps(table.objects.filter(index=old), 1000)
            old.delete()


def _begin(scope: str, lock: Callable[[], object]) -> Index:
    with step():
        lock()
        Index.objects.get_or_create(scope=scope)
        live = Index.objects.select_for_update(no_key=True).get(scope=scope)
        _discard_successor(live)
        live.successor = successor = Index.objects.create(
            scope=f"{NEXT}{uuid4()}", format=FORMAT, kinds=[""], authors=[""]
        )
        live.save(update_fields=("successor",))
    return successor


def _fill(scope: str, successor: Index, parts: Iterable[list[Document]]) -> None:
    remaining = iter(parts)
    while True:
        with step():
            Index.objects.select_for_update(no_key=True).get(scope=scope)
            if (documents := next(remaining, None)) is None:
                return
            index.put_into(Index.objects.select_for_update(no_key=True).get(pk=successor.pk), documents, later=True)


def _replace(scope: str) -> None:
    with step():
        live = Index.objects.select_for_update(no_key=True).get(scope=scope)
        Index.objects.filter(pk=live.pk).update(scope=f"{RETIRED}{uuid4()}", successor=None)
        Index.objects.filter(pk=live.successor_id or 0).update(scope=scope)
    backlog.catch_up(scope)


def _discard_successor(live: Index | None) -> None:
    if live and live.successor_id:
        Index.objects.filter(pk=live.successor_id).update(scope=f"{RETIRED}{uuid4()}")
        Index.objects.filter(pk=live.pk).update(successor=None)
