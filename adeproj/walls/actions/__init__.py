"""The `walls.*` commands. Importing a module declares its commands."""

from adeproj.walls.actions import requests, settings

__all__ = ["requests", "settings"]
