"""Fetching a pull request's commit and its base branch, and nothing else."""

from pathlib import Path

from adeproj.core.errors import Conflict
from adeproj.projects.git import branch_ref, commit_of
from adeproj.projects.github.pulls import Pull
from adeproj.walls.git import forge, transport
from adeproj.walls.models import Policy


def fetch_base(policy: Policy, repository: str, pull: Pull) -> str:
    """Fetch a pull request's commit and its base branch, and return the commit that the base is at on GitHub."""
    root = Path(policy.project.root)
    address = forge.address_of(repository, policy)
    base = branch_ref(root, pull.base)
    # The base's repository has this ref even if the branch is in a fork, or has been deleted.
    head = [] if commit_of(root, pull.commit) else [f"refs/pull/{pull.number}/head"]
    with transport.link_to(address, policy) as link:
        if base not in (found := link.remote_tips(base, *head)):
            raise Conflict(f"{repository} no longer has {pull.base}, the base of pull request #{pull.number}.")
        tip = transport.fetch_refs(link, address, policy, list(found))[base]
    if not commit_of(root, pull.commit):
        raise Conflict(f"Pull request #{pull.number} is no longer at {pull.commit[:10]}. Ask for its landing again.")
    transport.fetch_contents(address, policy, tip, pull.commit)
    return tip
