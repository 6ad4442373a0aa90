"""The `cto.*` commands."""

from cto.actions import decisions, facts, history, identity, memory, search, thread

__all__ = ["decisions", "facts", "history", "identity", "memory", "search", "thread"]
