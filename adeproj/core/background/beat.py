"""The one clock by which a process gathers its answers' deltas.

Parsing, storing and sending a delta cost far more than its text does. So a stream that has been served rests until a
later beat, and the streams that wake on one beat share a commit. The more there are, the more beats each one skips.
They don't all wake on the same beat, since each would then wait for the work of all the others.
"""

import math
import time

SECONDS = 0.025
STREAMS_PER_BEAT, LONGEST_REST = 8, 5
COUNTED_SECONDS = 0.5


class Beat:
    """It is for one event loop."""

    def __init__(self) -> None:
        self._streams: set[int] = set()
        self._counted_before = 0
        self._count_ends_at = 0.0

    def end_of_rest(self) -> float:
        """Return when a stream that is served now has its next turn, by `time.monotonic`."""
        streams = max(len(self._streams), self._counted_before, 1)
        beats = min(math.ceil(streams / STREAMS_PER_BEAT), LONGEST_REST)
        return (time.monotonic() // SECONDS + beats) * SECONDS

    def count(self, stream: object) -> None:
        """Note that a stream is writing."""
        if (now := time.monotonic()) >= self._count_ends_at:
            self._counted_before = len(self._streams) if now < self._count_ends_at + COUNTED_SECONDS else 0
            self._count_ends_at = now + COUNTED_SECONDS
            self._streams.clear()
        self._streams.add(id(stream))


beat = Beat()
