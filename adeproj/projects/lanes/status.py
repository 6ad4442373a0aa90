"""Whether lanes have landed, as git has it now. The server's own record may have been overtaken by a reset."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from adeproj.projects.git import GitError, git_bytes, join_fields, split_fields
from adeproj.projects.lanes import reading
from adeproj.projects.lanes.checkouts import Checkouts
from adeproj.projects.models import Lane, Project


class LaneStatus:
    """It asks git a few times for all of a project's lanes. If git can't answer, the server's record stands."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = Path(project.root)
        self._checkouts = Checkouts(self._root)
        self._in_base: dict[str, set[str]] = {}

    def head_of(self, lane: Lane) -> str:
        """Return the lane's commit, or nothing if that is gone."""
        head = self._checkouts.head_of(lane) if self.is_readable and not lane.deleted_at else ""
        return head or (lane.landed_commit if self.has_landed(lane) else "")

    def has_landed(self, lane: Lane) -> bool:
        """Return whether the lane's last landing is still in its base branch."""
        if not lane.landed_commit or not self.is_readable or reading.was_merged_on_github(lane):
            return bool(lane.landed_commit)
        if self.is_in_base(lane, lane.landed_commit):
            return True
        return any(reading.has_taken_in(self._root, tip, lane.landed_commit) for tip in self._tips(lane.base_branch))

    def is_in_base(self, lane: Lane, commit: str) -> bool:
        """Return whether the base branch has this commit, which is a lane's present one or one that landed."""
        if not self.is_readable:
            return False
        if lane.base_branch not in self._in_base:
            self._in_base[lane.base_branch] = self._reached_from(lane.base_branch)
        return commit in self._in_base[lane.base_branch]

    @cached_property
    def is_readable(self) -> bool:
        with suppress(GitError):
            return bool(self._checkouts.tips)
        return False

    def _tips(self, branch: str) -> list[str]:
        places = (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
        return [self._checkouts.tips[place] for place in places if place in self._checkouts.tips]

    def _reached_from(self, branch: str) -> set[str]:
        lanes = self._project.lanes.filter(base_branch=branch).only("path", "landed_commit", "deleted_at", "project")
        heads = {self._checkouts.head_of(lane) for lane in lanes if not lane.deleted_at}
        wanted = (heads | {lane.landed_commit for lane in lanes}) - {""}
        described = self._ask("cat-file", "--batch-check=%(objectname) %(objecttype)", lines=sorted(wanted))
        present = {line.removesuffix(" commit") for line in described if line.endswith(" commit")}
        outside = self._ask("rev-list", "--stdin", lines=[*present, *(f"^{tip}" for tip in self._tips(branch))])
        return present - set(outside)

    def _ask(self, *args: str, lines: list[str]) -> list[str]:
        return split_fields(git_bytes(self._root, *args, stdin=join_fields(lines, "\n")), "\n") if lines else []
