"""Where all of a repository's lanes stand, from one listing of its checkouts and one of its branches."""

import re
from functools import cached_property
from pathlib import Path

from adeproj.projects.git import git
from adeproj.projects.models import Lane
from adeproj.sandbox.git.repository import LANE_BRANCHES, branches_of

_OF_A_LANE = re.compile(f"(refs/heads/{LANE_BRANCHES}[^/]*/)(.*)")
_KEPT_ASIDE = re.compile(r"(undone|aborted)-[0-9a-f]{10}")


class Checkouts:
    def __init__(self, root: Path) -> None:
        self._root = root

    def head_of(self, lane: Lane) -> str:
        """Return the lane's commit, or nothing if both its folder and its branches are gone."""
        head = self._worktrees.get(lane.path, {}).get("HEAD", "")
        return head if head.strip("0") else self.tips.get(f"refs/heads/{self.branch_of(lane)}", "")

    def branch_of(self, lane: Lane) -> str:
        """Return the branch that git has noted for the lane's folder, or else the lane's latest."""
        noted = self._worktrees.get(lane.path, {}).get("branch", "")
        latest = self._latest_branches.get(f"refs/heads/{branches_of(lane.folder)}", "")
        return (noted if noted in self.tips else latest).removeprefix("refs/heads/")

    @cached_property
    def _latest_branches(self) -> dict[str, str]:
        """Each lane's latest branch, by how the names of its branches begin."""
        found = (match for ref in reversed(self.tips) if (match := _OF_A_LANE.fullmatch(ref)))
        return {match[1]: match[0] for match in found if not _KEPT_ASIDE.fullmatch(match[2])}

    @cached_property
    def tips(self) -> dict[str, str]:
        """The commit of each branch by its full name, the latest first."""
        listing = ("--sort=-committerdate", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes/origin")
        return dict(line.split(" ") for line in git(self._root, "for-each-ref", *listing).split("\n") if line)

    @cached_property
    def _worktrees(self) -> dict[str, dict[str, str]]:
        entries = filter(None, git(self._root, "worktree", "list", "--porcelain", "-z").split("\0\0"))
        described = (dict(field.partition(" ")[::2] for field in entry.split("\0")) for entry in entries)
        return {fields["worktree"]: fields for fields in described}
