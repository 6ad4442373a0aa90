"""The `chat.*`, `models.*`, `providers.*` and `usage.*` commands."""

from adeproj.chat.actions import (
    attachments,
    creation,
    fallback,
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
    "creation",
    "fallback",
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
