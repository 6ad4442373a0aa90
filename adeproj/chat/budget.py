from dataclasses import dataclass

from adeproj.core.text import BYTES_PER_TOKEN


@dataclass(frozen=True)
class Budget:
    """Sizes for the parts of a context, as shares of the model's window."""

    window_tokens: int

    def share(self, fraction: float, *, at_most: int) -> int:
        return min(int(self.window_tokens * BYTES_PER_TOKEN * fraction), at_most)

    @property
    def tool_result(self) -> int:
        return self.share(0.12, at_most=32_000)

    @property
    def kept_turns(self) -> int:
        """What a compaction at the threshold keeps word for word."""
        return self.share(0.15, at_most=60_000)
