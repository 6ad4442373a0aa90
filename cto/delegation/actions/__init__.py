"""The `lanes.*`, `landings.*`, `git.*`, `files.*`, `plans.*`, `prs.*`, `tests.*` and `work.*` commands."""

from cto.delegation.actions import (
    environment,
    files,
    git,
    handover,
    issues,
    landings,
    lanes,
    overview,
    plans,
    pulls,
    review,
    settings,
    terminals,
    tests,
    work,
)

__all__ = [
    "environment",
    "files",
    "git",
    "handover",
    "issues",
    "landings",
    "lanes",
    "overview",
    "plans",
    "pulls",
    "review",
    "settings",
    "terminals",
    "tests",
    "work",
]
