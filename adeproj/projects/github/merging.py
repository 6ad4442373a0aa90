"""Merging a pull request. Only the gate's sender calls this."""

from typing import Literal

from adeproj.projects.github.client import GitHub
from adeproj.projects.github.pulls import Pull

Method = Literal["merge", "squash", "rebase"]


def merge(github: GitHub, pull: Pull, commit: str, method: Method | None) -> str | None:
    """Merge a pull request that is still at this commit, and return the commit that this made on its base."""
    merged = github.write("PUT", f"/pulls/{pull.number}/merge", {"sha": commit, "merge_method": method or "merge"})
    return str(merged["sha"])
