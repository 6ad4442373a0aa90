"""The one clock by which a process gathers its answers' deltas.

Parsing, storing and sending a delta cost far more than its text does. So a stream is served about once in each beat,
and all streams at the same moment, which lets them share a commit.
"""

import time

SHORTEST_SECONDS, SECONDS_PER_STREAM, LONGEST_SECONDS = 0.025, 0.002, 0.1


class Beat:
    """It slows down with the number of streams that wrote during the last beat. It is for one event loop."""

    def __init__(self) -> None:
        self._ends_at = 0.0
        self._streams: set[int] = set()

    def end(self) -> float:
        """Return when the present beat ends, by `time.monotonic`. If none is under way, one begins."""
        if self._ends_at <= (now := time.monotonic()):
            self._ends_at = now + min(max(SHORTEST_SECONDS, SECONDS_PER_STREAM * len(self._streams)), LONGEST_SECONDS)
            self._streams.clear()
        return self._ends_at

    def count(self, stream: object) -> None:
        self._streams.add(id(stream))


beat = Beat()
