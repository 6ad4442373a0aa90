"""The commands for Linear."""

from linear.actions import connection, reading, writing

__all__ = ["connection", "reading", "writing"]
