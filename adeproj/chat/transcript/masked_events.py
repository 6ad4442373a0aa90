"""Keeping a project's secrets out of a turn's events."""

from adeproj.core.masking.values import SecretMask
from adeproj.providers.events import Reasoning, SteerRead, Text, ToolCall, ToolResult, Usage

Stored = Text | Reasoning | ToolCall | ToolResult | Usage | SteerRead


class MaskedEvents:
    """A secret may be split over several deltas, so an end that could begin one waits for the next event."""

    def __init__(self, mask: SecretMask) -> None:
        self.mask = mask
        self._waiting: Text | Reasoning | None = None

    def take(self, event: Stored) -> list[Stored]:
        """Return the events that can be stored now."""
        if not self.mask or isinstance(event, Usage):
            return [event]
        if isinstance(event, Text | Reasoning):
            return self._take_delta(event)
        if isinstance(event, ToolCall):
            event = event.model_copy(update={"args": self.mask.apply_within(event.args)})
        elif isinstance(event, ToolResult):
            event = event.model_copy(update={"result": self.mask.apply(event.result)})
        return [*self.release(), event]

    def release(self) -> list[Stored]:
        """Return what was held back, since no more of its text will come."""
        waiting, self._waiting = self._waiting, None
        return [waiting.model_copy(update={"text": self.mask.apply(waiting.text)})] if waiting else []

    def _take_delta(self, delta: Text | Reasoning) -> list[Stored]:
        earlier = self.release() if self._waiting and self._waiting.item_id != delta.item_id else []
        ready, end = self.mask.split((self._waiting.text if self._waiting else "") + delta.text)
        self._waiting = delta.model_copy(update={"text": end}) if end else None
        return [*earlier, delta.model_copy(update={"text": ready})] if ready else earlier
