"""The `chat.*`, `providers.*` and `usage.*` commands."""

from adeproj.chat.actions import inputs, lifecycle, models, reading, transcript, turns, usage

__all__ = ["inputs", "lifecycle", "models", "reading", "transcript", "turns", "usage"]
