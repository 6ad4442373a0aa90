"""Clearing erased words out of SQLite's files.

SQLite overwrites what is deleted, but it misses two places. Its log keeps the old pages. And when it moves rows between
pages, an old copy can stay in the unused middle of a page.
"""

import os
import struct
import time
from collections.abc import Collection, Iterator
from functools import cache

from django.db.backends.base.base import BaseDatabaseWrapper

CHECKPOINT_TRIES, CHECKPOINT_MS = 50, 100
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By the first byte of a page of a table or an index."""


def clear(database: BaseDatabaseWrapper, words: Collection[str] = ()) -> None:
    """Call it outside any transaction. Writing the file anew holds up all writers, so that is done only if needed."""
    if database.vendor != "sqlite":
        return
    _empty_log(database)
    wanted = {form.encode().lower() for word in words for form in (word, word.lower())}
    if wanted and any(word in gap for gap in _gaps_of(database) for word in wanted):
        with database.cursor() as cursor:
            cursor.execute("VACUUM")
        _empty_log(database)


def _empty_log(database: BaseDatabaseWrapper) -> None:
    """A checkpoint holds up all writers while it waits for a reader, so it waits only a moment at a time."""
    with database.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {CHECKPOINT_MS}")
        try:
            for _ in range(CHECKPOINT_TRIES):
                if not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return
                time.sleep(3 * CHECKPOINT_MS / 1000)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")


def _gaps_of(database: BaseDatabaseWrapper) -> Iterator[bytes]:
    """Yield what lies in the unused middle of each page, in lower case."""
    with database.cursor() as cursor:
        (size,) = cursor.execute("PRAGMA page_size").fetchone()
        path = cursor.execute("PRAGMA database_list").fetchone()[2]
    if not path:  # it is in memory
        return
    file = _opened(path)
    for start in range(size, os.fstat(file).st_size, size):  # the first page has only the schema
        page = os.pread(file, size, start)
        if len(page) == size and (header := _HEADER_BYTES.get(page[0])):
            rows, first_row = struct.unpack_from(">HH", page, 3)
            if gap := page[header + 2 * rows : first_row or size].strip(b"\0"):
                yield gap.lower()


@cache
def _opened(path: str) -> int:
    """It is never closed, since closing any descriptor of a file gives up all of the process's locks on it."""
    return os.open(path, os.O_RDONLY)
