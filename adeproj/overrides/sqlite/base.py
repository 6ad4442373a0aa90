"""Django's SQLite backend, with this process's writers in a queue.

SQLite has them sleep and look again, for up to 100 ms at a time and in no order, so under load some starve. Here
a streaming answer's write also goes ahead of the others.
"""

import threading
from collections.abc import Callable
from typing import Any

from django.db.backends.sqlite3 import base

from adeproj.core.background.loop import is_urgent

_writing = threading.Lock()
_in_line = threading.Lock()
"""Writers that are not urgent pass it one at a time, so that an urgent one waits for at most one of them."""


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._held: list[threading.Lock] = []
        self.execute_wrappers.append(self._queue_a_lone_write)

    def _queue_a_lone_write(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if self.in_atomic_block or not sql.startswith(("INSERT", "UPDATE", "DELETE")):
            return execute(sql, *rest)
        self._await_turn()
        try:
            return execute(sql, *rest)
        finally:
            self._end_turn()

    def _start_transaction_under_autocommit(self) -> None:
        self._await_turn()
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._end_turn()
            raise

    def commit(self) -> None:
        super().commit()  # if it fails, a rollback follows
        self._end_turn()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._end_turn()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._end_turn()

    def _await_turn(self) -> None:
        for lock in (_writing,) if is_urgent() else (_in_line, _writing):
            if not lock.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
                return
            self._held.append(lock)

    def _end_turn(self) -> None:
        while self._held:
            self._held.pop().release()
