"""The `cto.*` commands."""

from cto.actions import decisions, digest, facts, history, identity, memory, search, thread

__all__ = ["decisions", "digest", "facts", "history", "identity", "memory", "search", "thread"]
