"""How often and how long a turn waits for a model that fails in a way that may pass."""

import asyncio

from adeproj.chat.running.host import TurnHost
from adeproj.providers.errors import ProviderBusy

WAITS = (1, 4, 15, 30, 60)
RETRIES_BEFORE_FALLBACK = 2
LONGEST_WAIT = 120
LONGEST_WAIT_BEFORE_FALLBACK = 15


class Retries:
    """A turn's retries on one model. They are fewer if a fallback can take over."""

    def __init__(self, host: TurnHost, *, has_fallback: bool) -> None:
        self._host = host
        self._most = RETRIES_BEFORE_FALLBACK if has_fallback else len(WAITS)
        self._longest_wait = LONGEST_WAIT_BEFORE_FALLBACK if has_fallback else LONGEST_WAIT
        self._count = 0
        self._finished_calls = host.finished_calls

    async def wait(self, error: ProviderBusy) -> None:
        """Wait in plain sight until the next try is due, or raise if there is to be none."""
        self._count = 1 if self._host.finished_calls > self._finished_calls else self._count + 1
        self._finished_calls = self._host.finished_calls
        seconds = WAITS[min(self._count, len(WAITS)) - 1] if error.retry_after is None else error.retry_after
        if error.retried or self._count > self._most or seconds > self._longest_wait:
            when = f"in {seconds / 60:.0f} minutes" if seconds > LONGEST_WAIT else "later"
            raise ProviderBusy(f"{error}. Try again {when}, or switch to another model.", error.retry_after) from error
        await self._host.announce_retry(
            f"{error}. Retry {self._count} of {self._most} follows in {seconds:.0f} s.", seconds
        )
        await asyncio.sleep(seconds)
