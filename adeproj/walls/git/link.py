"""An empty repository with a snapshot of the project's objects, in which git reaches a remote."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from adeproj.projects.git import git, git_bytes, join_fields, unconfined_git
from adeproj.sandbox.git import config as git_config

REMOTE = "target"
PROMISOR = "promisor"
"""The remote that has what a partial clone lacks."""


@dataclass(frozen=True)
class Link:
    root: Path
    """The project's folder."""
    folder: Path
    config: dict[str, str]
    env: dict[str, str]
    seconds: float

    def git(self, *args: str, stdin: bytes = b"") -> str:
        env = self.env | git_config.as_environment(self.config)
        return unconfined_git(self.folder, *args, env=env, seconds=self.seconds, stdin=stdin)

    def note_known_commits(self, names: Iterable[str]) -> None:
        """Note the project's branches, and those it knows of these remotes, so that a fetch does not bring them."""
        places = ["refs/heads", *(f"refs/remotes/{name}/" for name in names)]
        known = git(self.root, "for-each-ref", "--format=%(objectname) refs/known/%(refname)", *places)
        (self.folder / "packed-refs").write_text(known and f"{known}\n", encoding="utf-8")

    def remote_tips(self, *refs: str) -> dict[str, str]:
        """Return the commit of each of these refs that the remote has."""
        rows = (line.split("\t") for line in self.git("ls-remote", REMOTE, *refs).splitlines())
        return {ref: commit for commit, ref in rows if ref in refs}

    def fetch_objects(self, object_ids: Iterable[str]) -> None:
        """Fetch objects that a partial clone lacks, all at once."""
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none", "--stdin")
        self.git(
            "-c", "fetch.negotiationAlgorithm=noop", "fetch", *options, PROMISOR, stdin=join_fields(object_ids, "\n")
        )

    def packs(self) -> set[Path]:
        return set(self.folder.glob("objects/pack/*.pack"))

    def hand_over(self, packs: Iterable[Path]) -> None:
        """Add packs from a partial clone's remote to the project's repository, marked as that remote's."""
        for pack in packs:
            git_bytes(self.root, "index-pack", "--stdin", "--promisor", writes="refs", stdin=pack)
