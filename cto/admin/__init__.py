"""The CTO's pages in the admin."""

from cto.admin import identity, memory

__all__ = ["identity", "memory"]
