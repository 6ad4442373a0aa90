"""Showing what commands print while they run."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from adeproj.core.background import loop
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.findings import fit_to_show, without_ansi

SHOW_SECONDS = 0.7
KEPT_BYTES = 100_000
T = TypeVar("T")


@dataclass
class LiveOutput:
    """The latest output of commands that are under way."""

    data: bytearray = field(default_factory=bytearray)
    is_shown: bool = True

    def add(self, chunk: bytes) -> None:
        self.data += chunk
        if len(self.data) > KEPT_BYTES:  # at a line's end, since the tail of a secret would not be masked
            del self.data[: self.data.find(b"\n", -KEPT_BYTES) + 1 or -KEPT_BYTES]
        self.is_shown = False

    def announce(self, command: str) -> None:
        self.add(f"{chr(10) if self.data else ''}$ {command}\n".encode())

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    async def shown_during(self, work: Awaitable[T], context: CheckContext, show: Callable[[str], None]) -> T:
        """Await the work. Meanwhile `show` gets the masked output whenever it has grown, and may use the database."""
        mask = context.provision.mask

        def mask_and_show(text: str) -> None:
            show(fit_to_show(mask.split(without_ansi(text))[0]))

        async def keep_showing() -> None:
            while True:
                await asyncio.sleep(SHOW_SECONDS)
                if not self.is_shown:
                    self.is_shown = True
                    await loop.in_db(mask_and_show, self.text)

        showing = asyncio.create_task(keep_showing())
        try:
            return await work
        finally:
            showing.cancel()
            await asyncio.gather(showing, return_exceptions=True)
