"""How much a caller may send. `docs/limits.md` states these."""

import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from adeproj.core.errors import InvalidArgument, Refusal

MIB = 1024 * 1024
LONGEST_MESSAGE = 200_000
LARGEST_ATTACHMENT = 10 * MIB
LARGEST_REQUEST = 16 * MIB  # an attachment, as base64
LARGEST_INFLATED_PAYLOAD = 4 * MIB
LARGEST_RPC_MESSAGE = 64 * MIB
LARGEST_IMPORT = 256 * MIB
MOST_VALUES, DEEPEST = 1_000_000, 64
COMMANDS_PER_SECOND, COMMANDS_AT_ONCE = 100, 3000
LONG_COMMANDS_PER_USER, LONG_COMMANDS = 4, 8
QUICK_SECONDS, MOST_WAITING = 3, 12


class TooFast(Refusal):
    code = "rate_limited"
    status = 429


def check_breadth(document: str | bytes) -> None:
    """Before it is parsed, since a value of three bytes takes a hundred in memory. Commas within text count too."""
    counts = map(document.count, ",[{") if isinstance(document, str) else map(document.count, b",[{")
    if sum(counts) > MOST_VALUES:
        raise InvalidArgument(f"The request has more than {MOST_VALUES:,} values. Send it in parts.")


def check_depth(value: object) -> None:
    level = [value]
    for _ in range(DEEPEST + 1):
        inner = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [item for items in inner for item in items]):
            return
    raise InvalidArgument(f"The request is nested too deeply. The limit is {DEEPEST} levels.")


class Allowance:
    """A token bucket for each caller, within this process."""

    def __init__(self) -> None:
        self._full_at: dict[Hashable, float] = {}

    def spend(self, caller: Hashable) -> None:
        now = time.monotonic()
        full_at = max(self._full_at.get(caller, now), now) + 1 / COMMANDS_PER_SECOND
        if full_at - now > COMMANDS_AT_ONCE / COMMANDS_PER_SECOND:
            raise TooFast(f"You are sending more than {COMMANDS_PER_SECOND} commands a second. Wait a moment.")
        self._full_at[caller] = full_at


class LongCommands:
    """Counts the long commands of this process. Each takes a thread and a connection, which others need too.

    Most turn out to be quick. So one that finds no room waits for it, unless all that are in its way have proved long.
    """

    def __init__(self) -> None:
        self._running: list[tuple[Hashable, float]] = []
        self._waiting = 0
        self._changed = threading.Condition()

    @contextmanager
    def counting(self, caller: Hashable) -> Iterator[None]:
        with self._changed:
            self._wait_for_room(caller)
            self._running.append(entry := (caller, time.monotonic()))
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(entry)
                self._changed.notify_all()

    def _wait_for_room(self, caller: Hashable) -> None:
        while starts := self._starts_in_the_way(caller):
            patience = max(starts) + QUICK_SECONDS - time.monotonic()
            if patience <= 0 or self._waiting >= MOST_WAITING:
                raise TooFast("Too many imports or other long changes to memory are running. Wait for one to end.")
            self._waiting += 1
            self._changed.wait(patience)
            self._waiting -= 1

    def _starts_in_the_way(self, caller: Hashable) -> list[float]:
        own = [start for whose, start in self._running if whose == caller]
        if len(own) >= LONG_COMMANDS_PER_USER:
            return own
        return [start for _, start in self._running] if len(self._running) >= LONG_COMMANDS else []
