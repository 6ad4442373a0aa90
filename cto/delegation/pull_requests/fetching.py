"""Fetching what the check of a pull request's merge needs."""

from pathlib import Path

from adeproj.core.errors import Conflict
from adeproj.projects.git import commit_of
from adeproj.projects.github.pulls import Pull
from adeproj.walls import forge, transport
from adeproj.walls.models import Policy


def fetch_base(policy: Policy, repository: str, pull: Pull) -> str:
    """Fetch a pull request's commit and its base branch, and return the commit that the base is at on GitHub."""
    root = Path(policy.project.root)
    transport.fetch(policy)
    address = forge.own_repositories(policy).get(repository.lower())
    names = [name for name, each in transport.own_names(policy).items() if each == address]
    tip = commit_of(root, f"refs/remotes/{names[0]}/{pull.base}") if names else ""
    if not (tip and commit_of(root, pull.commit)):
        raise Conflict(f"Pull request #{pull.number} can't be fetched, so its merge can't be checked.")
    return tip
