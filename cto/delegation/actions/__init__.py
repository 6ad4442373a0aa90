"""The `lanes.*`, `git.*`, `files.*`, `prs.*`, `tests.*` and `work.*` commands."""

from cto.delegation.actions import files, git, issues, lanes, overview, pulls, settings, terminals, tests, work

__all__ = ["files", "git", "issues", "lanes", "overview", "pulls", "settings", "terminals", "tests", "work"]
