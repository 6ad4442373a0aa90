"""Bringing an index's postings in step with its passages, after many were added or removed.

The terms are found outside any transaction, and written in steps. Each step can be made twice, so whoever comes after a
crash starts again.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from adeproj.core.db import locks
from adeproj.core.db.steps import batches, step
from adeproj.search import layout, postings
from adeproj.search.layout import BLOCK_SIZE, Array
from adeproj.search.models import Backlog, Index, Passage, Postings
from adeproj.search.postings import TERMS_AT_ONCE, Key

PASSAGES_AT_ONCE = 8000


def lock_of(scope: str) -> str:
    """Name the lock of whoever works off an index's backlog, or builds it anew."""
    return f"index:{scope}"


def catch_up(scope: str, *, wait: bool = True) -> None:
    with locks.exclusive(lock_of(scope), wait=wait) as is_mine:
        for index in Index.objects.filter(scope=scope, format=layout.FORMAT) if is_mine else ():
            work_off(index)


def work_off(index: Index) -> None:
    """Post what was added, and clear out what was removed. The caller holds `lock_of` its scope."""
    while due := list(Backlog.objects.filter(index=index).order_by("pk")):
        added = (number for each in due if not each.removed for number in range(each.first, each.last + 1))
        for numbers in batches(added, rows=PASSAGES_AT_ONCE):
            _post(index, numbers)
        for block in sorted({each.first // BLOCK_SIZE for each in due if each.removed}):
            _clear_out(index, block)
        for done in batches(due):
            Backlog.objects.filter(pk__in=[each.pk for each in done]).delete()


def _post(index: Index, numbers: list[int]) -> None:
    rows = Passage.objects.filter(index=index, number__in=numbers).order_by("number")
    added, lengths = postings.of_texts(list(rows.values_list("number", "text", "language")))
    with _locked_step(index) as (locked, records):
        standing = [number for number in lengths if records["kind"][number]]
        measured = records[standing]
        measured["length"] = [lengths[number] for number in standing]
        postings.save_records(locked, dict(zip(standing, measured.tolist(), strict=True)))
    posted = np.array(list(lengths), np.intp)
    for keys in batches(sorted(added), lambda key: len(added[key]) // 4, TERMS_AT_ONCE):
        with _locked_step(index) as (locked, records):
            is_live = records["kind"] > 0
            before = postings.stored(locked, keys)
            are_all_live = is_live[posted].all()
            merged = {}
            for key in keys:
                old = before.get(key, b"")
                merged[key] = added[key] if are_all_live and not old else _joined(old, added[key], is_live)
            postings.save(locked, merged)


def _joined(old: bytes, new: bytes, is_live: Array) -> bytes:
    both = postings.unpacked(old + new)
    both = both[np.unique(both["number"], return_index=True)[1]]
    return bytes(both[is_live[both["number"]]].tobytes())


def _clear_out(index: Index, block: int) -> None:
    for keys in batches(_stale_in(index, block), rows=TERMS_AT_ONCE):
        with _locked_step(index) as (locked, records):
            is_live = records["kind"] > 0
            before = postings.stored(locked, keys)
            postings.save(locked, {key: _joined(old, b"", is_live) for key, old in before.items()})


def _stale_in(index: Index, block: int) -> list[Key]:
    is_removed = np.zeros(BLOCK_SIZE, bool)
    kinds = layout.read_pages(index)["kind"][block * BLOCK_SIZE : (block + 1) * BLOCK_SIZE]
    is_removed[: len(kinds)] = kinds == 0
    rows = Postings.objects.filter(index=index, block=block).values_list("term", "packed")
    return [
        (bytes(term).decode(), block)
        for term, packed in rows.iterator()
        if is_removed[postings.unpacked(bytes(packed))["number"] % BLOCK_SIZE].any()
    ]


@contextmanager
def _locked_step(index: Index) -> Iterator[tuple[Index, Array]]:
    """Give the index and its passages' records as they are now, since others write between the steps."""
    with step():
        locked = Index.objects.select_for_update(no_key=True).get(pk=index.pk)
        yield locked, layout.read_pages(locked)
