"""A push of one commit to a remote branch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from django.conf import settings
from pydantic import Field

from adeproj.core.errors import InvalidArgument
from adeproj.core.masking.values import SecretMask
from adeproj.core.text import counted, shorten, storable
from adeproj.core.wire import Wire
from adeproj.projects.git import TITLE, branch_ref, commit_of, git, unconfined_git
from adeproj.projects.models import Project
from adeproj.sandbox.git.repository import LANE_BRANCHES, branches_of
from adeproj.walls.acts.base import Act, NotSent
from adeproj.walls.acts.cards import Card, listed, rows_of
from adeproj.walls.git import objects, remotes
from adeproj.walls.models import Policy
from adeproj.walls.shell.reading import Push as Wanted

MOST_NAMED = 10


class NamedCommit(Wire):
    commit: str
    title: str
    author: str
    """As the commit gives it, which proves nothing."""

    def __str__(self) -> str:
        return f"{self.commit[:10]} {self.title} ({self.author})"


class Push(Act):
    """It names a commit, so what is committed after the yes does not go along."""

    kind = "push"

    to: str
    branch: str
    commit: str
    title: str
    """The commit's first line."""
    force: bool
    overwrites: str
    """With `force`, the commit that the branch must still be at, if the checkout knows it."""
    lands: bool = False
    """It is anything but a lane's push to a branch of its own. The primary lane has none."""
    sends: list[NamedCommit] = Field(default_factory=list)
    """The latest of the commits that the remote is not known to have."""
    send_count: int = 0
    drops: list[NamedCommit] = Field(default_factory=list)
    """The latest of the commits that forcing would discard. On a lane's own branch, only someone else's count."""
    drop_count: int = 0
    replaces_own: bool = False
    """The server has found that forcing discards only what it pushed from this lane itself."""
    others: list[str] = Field(default_factory=list)
    """The patch ids of the commits that someone else has pushed to a lane's own branch."""

    @classmethod
    def of(cls, wanted: Wanted, lane: Path, mask: SecretMask) -> Self:
        objects.check(objects.store_of(lane))
        configured, current = remotes.configured(lane), git(lane, "branch", "--show-current")
        remote = wanted.remote or _default_remote(lane, current, configured)
        source = current if wanted.source in (None, "HEAD", "@") and current else wanted.source or "HEAD"
        named = wanted.branch if wanted.source else _upstream_branch(lane, current, remote)
        branch = (named or source).removeprefix("refs/heads/")
        branch_ref(lane, branch)
        if not (commit := commit_of(lane, _ref(source)) or (branch != source and commit_of(lane, source))):
            raise InvalidArgument(f"There is no branch {source!r} with a commit. The server pushes no tags.")
        url = configured.get(remote, remote)
        if (folder := remotes.local_folder(url, lane)) and not folder.is_dir():
            raise InvalidArgument(f"There is no remote {remote!r}. There are: {', '.join(configured) or 'none'}.")
        known = commit_of(lane, f"refs/remotes/{remote}/{branch}") if wanted.force and remote in configured else ""
        title = shorten(mask.apply(git(lane, "log", "-1", f"--format={TITLE}", commit, "--")), 200)
        to = remotes.recorded_form(url, lane)
        lands = not _is_own_branch(lane, branch)
        tracked = [f"--remotes={name}" for name, each in configured.items() if remotes.is_own(each, [url], lane)]
        sent = git(lane, "rev-list", commit, "--not", *tracked, "--").split()
        dropped = git(lane, "rev-list", f"{commit}..{known}", "--").split() if known else []
        return cls(
            to=to,
            branch=branch,
            commit=commit,
            title=title,
            force=wanted.force,
            overwrites=known,
            lands=lands,
            sends=describe_commits(lane, mask, sent),
            send_count=len(sent),
            drops=describe_commits(lane, mask, dropped),
            drop_count=len(dropped),
        )

    def card(self) -> Card:
        discarded = f"what ends at {self.overwrites}" if self.overwrites else "whatever is there"
        rows = {
            "To": self.to,
            "Branch": self.branch,
            "Commit": f"{self.commit}, with all before it and nothing that is committed later",
            "Title": self.title,
            "Sends": listed([*map(str, self.sends)], self.send_count, "commit"),
            "Force": self.force and f"Yes. It discards {discarded}",
            "Drops": listed([*map(str, self.drops)], self.drop_count, "commit"),
            "Why it asks": self.lands and "It moves a branch that is not a lane’s own, so others may build on it",
        }
        dropping = f"It drops {counted(self.drop_count, 'commit')} from the remote branch."
        return Card(
            name="Force-push" if self.force else "Push",
            icon="arrowUp",
            headline=f"{self.branch} → {self.to}",
            rows=rows_of(rows),
            warnings=[dropping] if self.drop_count else [],
        )

    def summary(self) -> str:
        return f"{'force-push' if self.force else 'push'} of {self.commit[:10]} to {self.branch} at {self.to}"

    def check(self, policy: Policy) -> None:
        """A repository on this machine runs its own hooks and settings, so it must be one that no agent can write."""
        if not self.to.isprintable() or self.to.startswith("-") or "::" in self.to.partition("[")[0]:
            raise NotSent("That is not an address that the server pushes to.")
        folder = remotes.local_folder(self.to, Path(policy.project.root))
        closed = [str(settings.ADE_HOME), *Project.objects.values_list("root", flat=True)]
        if folder and any(folder.is_relative_to(each) for each in closed):
            raise NotSent(f"The server does not push to {folder}, which is within a project or its own state.")

    def outdates(self, earlier: Self) -> bool:
        """A lane's later push makes the question whether to drop commits an old one."""
        is_same_branch = (self.to, self.branch) == (earlier.to, earlier.branch)
        return is_same_branch and not self.lands and not earlier.lands and bool(earlier.drops)

    def standing_yes(self, policy: Policy) -> str | None:
        is_harmless = not self.force or (self.replaces_own and bool(self.overwrites))
        return "own-remote" if is_harmless and self.is_to_own_branch(policy) else None

    def is_to_own_branch(self, policy: Policy) -> bool:
        """Return whether it is a lane's push to a branch of its own, on a repository of the project's own."""
        is_lanes_branch = not self.lands and self.branch.startswith(LANE_BRANCHES)
        return is_lanes_branch and remotes.is_own(self.to, policy.own_remotes, Path(policy.project.root))


def describe_commits(folder: Path, mask: SecretMask, commits: Sequence[str]) -> list[NamedCommit]:
    """Return the title and author of the first few of these commits."""
    if not commits:
        return []
    shape = f"--format=%H%n%<(200,trunc)%an%n{TITLE}"
    listed = storable(git(folder, "log", "--no-walk=unsorted", "-z", shape, *commits[:MOST_NAMED], "--").split("\0"))
    return [
        NamedCommit(commit=commit, title=shorten(mask.apply(title), 100), author=shorten(mask.apply(author), 60))
        for commit, author, title in (entry.split("\n", 2) for entry in listed if entry)
    ]


def _ref(branch: str) -> str:
    return f"refs/heads/{branch.removeprefix('refs/heads/')}"


def _is_own_branch(lane: Path, branch: str) -> bool:
    own = branches_of(lane)
    return own is not None and branch.startswith(own)


def _setting(lane: Path, key: str) -> str:
    return unconfined_git(lane, "config", "--default=", "--get", key)


def _default_remote(lane: Path, branch: str, configured: dict[str, str]) -> str:
    for key in (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote"):
        if (remote := _setting(lane, key)) not in ("", "."):
            return remote
    return next(iter(configured)) if len(configured) == 1 else "origin"


def _upstream_branch(lane: Path, branch: str, remote: str) -> str | None:
    follows = _setting(lane, "push.default") in ("upstream", "tracking")
    tracked = follows and _setting(lane, f"branch.{branch}.remote") == remote
    return _setting(lane, f"branch.{branch}.merge") if tracked else None
