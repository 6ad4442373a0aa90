"""How much of a model's window each part of a context may take."""

from dataclasses import dataclass

from adeproj.core.text import BYTES_PER_TOKEN

SMALL_WINDOW = 48_000


@dataclass(frozen=True)
class Budget:
    """Sizes for the parts of a context, as shares of the model's window."""

    window_tokens: int

    def share(self, fraction: float, *, at_most: int) -> int:
        return min(int(self.window_tokens * BYTES_PER_TOKEN * fraction), at_most)

    @property
    def is_small(self) -> bool:
        """All of a chat's tool schemas would take too much of it."""
        return self.window_tokens < SMALL_WINDOW

    @property
    def tool_result(self) -> int:
        return self.share(0.12, at_most=32_000)

    @property
    def kept_turns(self) -> int:
        """What a compaction at the threshold keeps word for word."""
        return self.share(0.15, at_most=60_000)
