"""The `cto.*` commands."""

from cto.actions import facts, history, identity, memory, search, thread

__all__ = ["facts", "history", "identity", "memory", "search", "thread"]
