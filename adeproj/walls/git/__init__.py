"""Reaching a project's remote repositories: which are its own, and fetching from and pushing to them."""
