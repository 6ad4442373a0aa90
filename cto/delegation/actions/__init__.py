"""The `lanes.*`, `git.*`, `files.*`, `prs.*`, `tests.*` and `work.*` commands."""

from cto.delegation.actions import files, git, lanes, overview, pulls, settings, terminals, tests, work

__all__ = ["files", "git", "lanes", "overview", "pulls", "settings", "terminals", "tests", "work"]
