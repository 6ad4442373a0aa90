"""Lanes: a project's own folder, and the git worktrees in which its workers work."""
