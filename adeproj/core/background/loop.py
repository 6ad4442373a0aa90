"""The process's one background event loop, and the way from any loop to the database."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from typing import Any, NoReturn, ParamSpec, TypeVar

from django.db import connection

P = ParamSpec("P")
T = TypeVar("T")

logger = logging.getLogger(__name__)

# Few threads, because each holds a connection and SQLite lets one write at a time.
_database_threads = ThreadPoolExecutor(4, thread_name_prefix="ade-db")
_STREAM_THREAD = "ade-stream"
_stream_threads = ThreadPoolExecutor(1, thread_name_prefix=_STREAM_THREAD)
_waiting_threads = ThreadPoolExecutor(32, thread_name_prefix="ade-wait")
_starting = threading.Lock()


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    with _starting:
        loop = _running_loop()
    return asyncio.run_coroutine_threadsafe(work, loop)


@cache
def _running_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="ade-loop", daemon=True).start()
    return loop


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    return submit(work).result()


async def in_db(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run ORM code without blocking the loop."""
    return await _on(_database_threads, lambda: function(*args, **kwargs))


async def in_db_at_once(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For what a streaming answer waits on, which must not queue behind turns that are starting."""
    return await _on(_stream_threads, lambda: function(*args, **kwargs))


def is_urgent() -> bool:
    """Tell whether this is code that `in_db_at_once` runs."""
    return threading.current_thread().name.startswith(_STREAM_THREAD)


async def _on(threads: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    def call() -> T:
        try:
            return work()
        finally:
            if "pool" in connection.settings_dict["OPTIONS"]:
                connection.close()  # hands it back to the pool

    return await asyncio.get_running_loop().run_in_executor(threads, copy_context().run, call)


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For ORM code that also waits on something slow, and so must not take one of the few database threads."""

    def call() -> T:
        try:
            return function(*args, **kwargs)
        finally:
            connection.close()

    return await asyncio.get_running_loop().run_in_executor(_waiting_threads, copy_context().run, call)


async def repeat(step: Callable[[], Awaitable[object]], seconds: float, hint: asyncio.Event | None = None) -> NoReturn:
    """Run a step at an interval, and at once on a hint. A failed step is logged and tried again."""
    hint = hint or asyncio.Event()
    while True:
        hint.clear()
        try:
            await step()
        except Exception:
            logger.exception("A periodic step failed")
        await nap(seconds, hint)


async def nap(seconds: float, until: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await until.wait()
