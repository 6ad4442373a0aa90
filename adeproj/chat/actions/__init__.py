"""The `chat.*` and `providers.*` commands."""

from adeproj.chat.actions import models, reading, turns

__all__ = ["models", "reading", "turns"]
