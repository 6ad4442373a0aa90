"""The `chat.*`, `providers.*` and `usage.*` commands."""

from adeproj.chat.actions import (
    attachments,
    inputs,
    lifecycle,
    models,
    reading,
    removal,
    schedules,
    terminals,
    transcript,
    turns,
    usage,
)

__all__ = [
    "attachments",
    "inputs",
    "lifecycle",
    "models",
    "reading",
    "removal",
    "schedules",
    "terminals",
    "transcript",
    "turns",
    "usage",
]
