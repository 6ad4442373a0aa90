"""The `chat.*`, `providers.*` and `usage.*` commands."""

from adeproj.chat.actions import inputs, models, reading, turns, usage

__all__ = ["inputs", "models", "reading", "turns", "usage"]
