"""Named locks for work that spans transactions. They hold across processes, and end with their holder."""

import fcntl
import hashlib
import os
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection

FOLDER = "locks"
RETRY_SECONDS = 0.05


class _Held(threading.local):
    def __init__(self) -> None:
        self.names: set[str] = set()


_held = _Held()


@contextmanager
def exclusive(name: str, *, wait: bool = True) -> Iterator[bool]:
    """Hold a lock, and tell whether it was had. A transaction never waits, since the holder may be waiting for it."""
    if name in _held.names:
        yield True
        return
    while True:
        with _attempt(name) as is_had:
            if is_had or not wait or connection.in_atomic_block:
                _held.names |= {name} if is_had else set()
                try:
                    yield is_had
                finally:
                    _held.names.discard(name)
                return
        time.sleep(RETRY_SECONDS)


def is_taken(name: str) -> bool:
    """Tell whether anyone holds it. Call it in a transaction."""
    if connection.vendor == "postgresql":
        return not _ask("pg_try_advisory_xact_lock_shared", name)
    with _file_lock(name, shared=True) as is_free:
        return not is_free


def _attempt(name: str) -> AbstractContextManager[bool]:
    return _advisory_lock(name) if connection.vendor == "postgresql" else _file_lock(name, shared=False)


@contextmanager
def _advisory_lock(name: str) -> Iterator[bool]:
    if connection.in_atomic_block:  # a failed transaction could not unlock
        yield _ask("pg_try_advisory_xact_lock", name)
        return
    is_had = _ask("pg_try_advisory_lock", name)
    try:
        yield is_had
    finally:
        if is_had:
            with suppress(DatabaseError):  # a lost connection holds nothing
                _ask("pg_advisory_unlock", name)


@contextmanager
def _file_lock(name: str, *, shared: bool) -> Iterator[bool]:
    folder = Path(settings.ADE_HOME, FOLDER)
    folder.mkdir(mode=0o700, exist_ok=True)
    with open(folder / _digest(name).hex(), "a", opener=partial(os.open, mode=0o600)) as file:
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            is_had = False
        else:
            is_had = True
        yield is_had


def _ask(function: str, name: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s::bigint)", [int.from_bytes(_digest(name), signed=True)])
        return bool(cursor.fetchone()[0])


def _digest(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()[:8]
