"""The `lanes.*`, `landings.*`, `git.*`, `files.*`, `prs.*`, `tests.*` and `work.*` commands."""

from cto.delegation.actions import (
    environment,
    files,
    git,
    issues,
    landings,
    lanes,
    overview,
    pulls,
    settings,
    terminals,
    tests,
    work,
)

__all__ = [
    "environment",
    "files",
    "git",
    "issues",
    "landings",
    "lanes",
    "overview",
    "pulls",
    "settings",
    "terminals",
    "tests",
    "work",
]
