"""Writing an index. It is a copy: whoever owns a scope can always build it again."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby

import numpy as np
from django.db import transaction

from adeproj.core.db import locks
from adeproj.core.db.steps import batches
from adeproj.core.masking.patterns import mask
from adeproj.search import backlog, layout, postings
from adeproj.search.layout import BLOCK_SIZE, FORMAT
from adeproj.search.models import Backlog, Index, Passage
from adeproj.search.text import passages
from adeproj.search.text.languages import language_of
from adeproj.search.text.terms import fold

KEYS_AT_ONCE = 5000
POSTED_AT_ONCE = 30_000
"""Characters. The terms of more than this are left to the backlog, which is worked off after the commit."""
REMOVED = (0, 0, 0, 0, 0, 0, 0, 0)
PAUSE, LONGEST_SITTING = timedelta(hours=1), 48
_in_bulk: ContextVar[bool] = ContextVar("in_bulk", default=False)


@dataclass(frozen=True, kw_only=True)
class Document:
    kind: str
    key: str
    """Unique within its kind."""
    text: str
    at: datetime
    author: str = ""
    conversation: str = ""
    """Documents that share one lend each other context, in the order in which they were added."""


def is_current(scope: str) -> bool:
    return Index.objects.filter(scope=scope, format=FORMAT).exists()


@contextmanager
def in_bulk(scope: str) -> Iterator[None]:
    """For many writes in a row. Their terms are taken in together at the end, which is far less work."""
    # Held if it is free, or a sweep would work off each write's backlog as it comes.
    with locks.exclusive(backlog.lock_of(scope), wait=False):
        token = _in_bulk.set(True)
        try:
            yield
        finally:
            _in_bulk.reset(token)
        if not _in_bulk.get() and Backlog.objects.filter(index__scope=scope).exists():
            backlog.catch_up(scope)


@transaction.atomic
def put(scope: str, documents: list[Document]) -> None:
    """Add these, each in place of any with its kind and key."""
    for index in _locked(scope) if documents else ():
        put_into(index, documents, later=_in_bulk.get())


def put_into(index: Index, documents: list[Document], *, later: bool) -> None:
    """Like `put`, for an index whose lock the caller holds. With `later`, the caller sees to the backlog."""
    for kind in {document.kind for document in documents}:
        _remove(index, _passages(index, kind, [each.key for each in documents if each.kind == kind]), later=later)
    if documents:
        _append(index, documents, later=later)


@transaction.atomic
def remove(scope: str, kind: str, keys: list[str]) -> None:
    for index in _locked(scope) if keys else ():
        _remove(index, _passages(index, kind, keys), later=_in_bulk.get())


@transaction.atomic
def put_missing(scope: str, documents: list[Document]) -> bool:
    """Add those whose keys are new. Return False if they have to wait for the index to be built."""
    indexes = _locked(scope) if documents else []
    for index in indexes:
        _put_missing(index, documents)
    return bool(indexes or not documents)


@transaction.atomic
def put_all(scope: str, kind: str, documents: list[Document]) -> None:
    """Make these the only documents of a kind. One whose key is there already is taken to be unchanged."""
    for index in _locked(scope):
        known = Passage.objects.filter(index=index, kind=kind).values_list("key", flat=True)
        gone = list(set(known) - {document.key for document in documents})
        _remove(index, _passages(index, kind, gone), later=_in_bulk.get())
        _put_missing(index, documents)


@transaction.atomic
def drop_unused_authors(scope: str) -> None:
    """Blank the names that no passage has any more. Their places stay, since pages refer to them."""
    for index in _locked(scope):
        used = set(np.unique(layout.read_pages(index)["author"]).tolist())
        index.authors = [name if place in used else "" for place, name in enumerate(index.authors)]
        index.save(update_fields=("authors",))


def _put_missing(index: Index, documents: list[Document]) -> None:
    keyed = Passage.objects.filter(index=index, kind__in={each.kind for each in documents})
    groups = batches((document.key for document in documents), rows=KEYS_AT_ONCE)
    known = {pair for keys in groups for pair in keyed.filter(key__in=keys).values_list("kind", "key")}
    if missing := [document for document in documents if (document.kind, document.key) not in known]:
        _append(index, missing, later=_in_bulk.get())


def _locked(scope: str) -> list[Index]:
    """Lock the index and any successor. One in an old format is left out: it is built anew before it is next read."""
    rows = Index.objects.select_for_update(no_key=True)
    # PostgreSQL gives no row if the one that it waited for was replaced meanwhile.
    live = rows.filter(scope=scope).first() or rows.filter(scope=scope).first()
    successors = list(rows.filter(pk=live.successor_id)) if live and live.successor_id else []
    return [live, *successors] if live and live.format == FORMAT else successors


def _passages(index: Index, kind: str, keys: list[str]) -> list[Passage]:
    of_kind = Passage.objects.filter(index=index, kind=kind)
    return [row for batch in batches(keys, rows=KEYS_AT_ONCE) for row in of_kind.filter(key__in=batch)]


def _append(index: Index, documents: list[Document], *, later: bool) -> None:
    latest = {name: _latest_in(index, name) for name in {document.conversation for document in documents} - {""}}
    rows, predecessors = [], []
    for document in documents:
        for text in passages.split(mask(document.text)):
            row = Passage(index=index, number=index.size, **vars(document) | {"text": text})
            row.language = language_of(text)
            previous = latest.get(row.conversation)
            row.sitting = previous.sitting if previous and _continues(row, previous) else row.number
            if row.conversation:
                latest[row.conversation] = row
            rows.append(row)
            predecessors.append(previous)
            index.size += 1
    Passage.objects.bulk_create(rows)
    lengths: dict[int, int] = {}
    if later or _is_much(rows):
        _leave(index, [Backlog(index=index, first=rows[0].number, last=rows[-1].number)], later=later)
    else:
        added, lengths = postings.of_texts((row.number, row.text, row.language) for row in rows)
        stored = postings.stored(index, added)
        postings.save(index, {key: stored.get(key, b"") + new for key, new in added.items()})
    records = {
        row.number: _record(index, row, previous, lengths.get(row.number, 0))
        for row, previous in zip(rows, predecessors, strict=True)
    }
    postings.save_records(index, records)
    index.save()


def _is_much(rows: list[Passage]) -> bool:
    return sum(len(row.text) for row in rows) > POSTED_AT_ONCE


def _leave(index: Index, work: list[Backlog], *, later: bool) -> None:
    Backlog.objects.bulk_create(work)
    if not later:
        transaction.on_commit(lambda: backlog.catch_up(index.scope, wait=False), robust=True)


def _continues(row: Passage, previous: Passage) -> bool:
    return abs(row.at - previous.at) < PAUSE and row.number - previous.sitting < LONGEST_SITTING


def _record(index: Index, row: Passage, previous: Passage | None, length: int) -> tuple[int, ...]:
    kind, author = _place(index.kinds, row.kind), _place(index.authors, row.author)
    asks, back = fold(row.text.rstrip()[-1:]) == "?", row.number - (previous or row).number
    return (
        kind,
        asks,
        length,
        author,
        layout.minute_of(row.at),
        back,
        row.sitting,
        _place(index.languages, row.language),
    )


def _remove(index: Index, rows: list[Passage], *, later: bool) -> None:
    if not rows:
        return
    if later or _is_much(rows):
        by_block = groupby(sorted(row.number for row in rows), lambda number: number // BLOCK_SIZE)
        runs = [list(numbers) for _, numbers in by_block]
        _leave(index, [Backlog(index=index, first=run[0], last=run[-1], removed=True) for run in runs], later=later)
    else:
        _unpost(index, rows)
    postings.save_records(index, {row.number: REMOVED for row in rows})
    for batch in batches(rows, rows=KEYS_AT_ONCE):
        Passage.objects.filter(pk__in=[row.pk for row in batch]).delete()


def _unpost(index: Index, rows: list[Passage]) -> None:
    gone = defaultdict(list)
    for row in rows:
        for term in set(postings.terms_of(row.text, row.language)):
            gone[term, row.number // BLOCK_SIZE].append(row.number)
    stored = {key: postings.unpacked(packed) for key, packed in postings.stored(index, gone).items()}
    postings.save(index, {key: old[~np.isin(old["number"], gone[key])].tobytes() for key, old in stored.items()})


def _latest_in(index: Index, conversation: str) -> Passage | None:
    return Passage.objects.filter(index=index, conversation=conversation).order_by("number").last()


def _place(names: list[str], name: str) -> int:
    if name not in names:
        names.append(name)
    return names.index(name)
