"""Whether lanes have landed, as git has it now. The server's own record may have been overtaken by a reset."""

from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from adeproj.projects.git import GitError, git_bytes, is_ancestor, join_fields, split_fields
from adeproj.projects.lanes import reading, stacks
from adeproj.projects.lanes.checkouts import Checkouts
from adeproj.projects.models import Lane, Project

# What holds between two commits never changes, and pages ask again every few seconds. A failure is not remembered.
_lacks_changes_of = lru_cache(maxsize=4096)(reading.lacks_changes_of)


class LaneStatus:
    """It asks git a few times for all of a project's lanes. If git can't answer, the server's record stands."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = Path(project.root)
        self._checkouts = Checkouts(self._root)
        self._in_base: dict[str, set[str]] = {}
        self._latest_tips: dict[str, str] = {}
        self._diverged: dict[str, bool] = {}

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
        return any(self.has_taken_in(tip, lane.landed_commit) for tip in self._tips(lane.base_branch))

    def is_in_base(self, lane: Lane, commit: str) -> bool:
        """Return whether the base branch has this commit, which is a lane's present one or one that landed."""
        return self.is_readable and commit in self._reached_from(lane.base_branch)

    def has_taken_in(self, tip: str, commit: str) -> bool:
        """Return whether a history has a commit, or copies of all that it adds. Both are full hashes."""
        with suppress(GitError):  # the commit is gone
            return bool(tip) and not _lacks_changes_of(self._root, tip, commit)
        return False

    def tip_of(self, branch: str) -> str:
        if branch not in self._latest_tips:
            self._latest_tips[branch] = reading.tip_of(self._root, branch)
        return self._latest_tips[branch]

    def parent_of(self, lane: Lane) -> Lane | None:
        """Return the lane on whose branch this one stands. It may have been deleted."""
        if not (ending := stacks.parents_ending(lane)):
            return None
        others = (each for each in reversed(self._lanes) if not each.is_primary and each.pk != lane.pk)
        return next((each for each in others if each.path.endswith(ending)), None)

    def target_of(self, lane: Lane) -> str:
        """Return the branch on which the lane lands."""
        parent = self.parent_of(lane)
        return self.target_of(parent) if parent else lane.base_branch

    def inherits_commits(self, lane: Lane, commit: str) -> bool:
        """Answer as `stacks.inherits_commits` does. git is asked about this lane alone only if that may be so."""
        target = self.target_of(lane)
        if self.is_readable and not self._has_diverged(target):
            reached = self._reached_from(target)
            own_tip = self._checkouts.tips.get(f"refs/heads/{lane.base_branch}", "")
            if self.parent_of(lane) and {lane.base_commit, own_tip} - {""} - reached:
                return False  # it waits for its parent
            # Its own work begins at an ancestor of one of these.
            if {lane.base_commit, lane.landed_commit or lane.base_commit, *self._tips(lane.base_branch)} <= reached:
                return False
        return stacks.inherits_commits(lane, commit)

    @cached_property
    def is_readable(self) -> bool:
        with suppress(GitError):
            return bool(self._checkouts.tips)
        return False

    def _tips(self, branch: str) -> list[str]:
        places = (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
        return [self._checkouts.tips[place] for place in places if place in self._checkouts.tips]

    @cached_property
    def _lanes(self) -> list[Lane]:
        return list(self._project.lanes.defer("description"))

    def _has_diverged(self, branch: str) -> bool:
        """Return whether the branch and its copy on the remote each have commits that the other lacks."""
        if branch not in self._diverged:
            tips = set(self._tips(branch))
            tip = self.tip_of(branch) if len(tips) > 1 else ""
            self._diverged[branch] = bool(tip) and not all(is_ancestor(self._root, each, tip) for each in tips - {tip})
        return self._diverged[branch]

    def _reached_from(self, branch: str) -> set[str]:
        """Return which of their commits the branch has, for the lanes that stand on it or land on it."""
        if branch not in self._in_base:
            wanted = set(self._tips(branch))
            for lane in self._lanes:
                if branch in (lane.base_branch, self.target_of(lane)):
                    head = "" if lane.deleted_at else self._checkouts.head_of(lane)
                    wanted |= {head, lane.landed_commit, lane.base_commit, *self._tips(lane.base_branch)}
            shape = "--batch-check=%(objectname) %(objecttype)"
            described = self._ask("cat-file", shape, lines=sorted(wanted - {""}))
            present = {line.removesuffix(" commit") for line in described if line.endswith(" commit")}
            outside = self._ask("rev-list", "--stdin", lines=[*present, *(f"^{tip}" for tip in self._tips(branch))])
            self._in_base[branch] = present - set(outside)
        return self._in_base[branch]

    def _ask(self, *args: str, lines: list[str]) -> list[str]:
        return split_fields(git_bytes(self._root, *args, stdin=join_fields(lines, "\n")), "\n") if lines else []
