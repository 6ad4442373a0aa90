"""Asking the database once, where many small functions that build one thing all want the same row."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_known: ContextVar[dict[object, Any] | None] = ContextVar("known", default=None)


@contextmanager
def query_cache() -> Iterator[None]:
    """Within it, each `cached_query` runs once for its arguments. Nothing within it may change what those read."""
    token = _known.set({})
    try:
        yield
    finally:
        _known.reset(token)


def cached_query(read: Callable[P, T]) -> Callable[P, T]:
    """Have a function's results remembered for as long as a `query_cache` is open."""

    @wraps(read)
    def remembered(*args: P.args, **kwargs: P.kwargs) -> T:
        if (known := _known.get()) is None:
            return read(*args, **kwargs)
        if (key := (read, args, *kwargs.items())) not in known:
            known[key] = read(*args, **kwargs)
        return known[key]  # type: ignore[no-any-return]

    return remembered
