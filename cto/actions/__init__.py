"""The `cto.*` commands."""

from cto.actions import identity, memory, thread

__all__ = ["identity", "memory", "thread"]
