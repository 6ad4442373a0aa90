"""A repository's commit messages."""

import re
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from adeproj.projects.git import git, git_bytes, join_fields
from cto.models import RepositoryText

MOST_COMMITS = 20_000
LONGEST_MESSAGE = 8000
_TRAILER = re.compile(r"^(?:[\w-]+-by|Change-Id|git-svn-id): .*\n?", re.IGNORECASE | re.MULTILINE)
_BARE_MERGE = re.compile(r"Merge (?:branch|remote-tracking branch|pull request|tag|commit) .*")


def newest_commits(root: Path, tip: str, *, after: str = "") -> list[str]:
    """Return the hashes of the commits that lead to a tip, the oldest first."""
    stop = [f"^{after}"] if after else []
    return git(root, "rev-list", "--reverse", f"--max-count={MOST_COMMITS}", tip, *stop, "--").split()


def commits_of(root: Path, tip: str) -> set[str]:
    return set(git(root, "rev-list", tip, "--").split())


def kept_commits(root: Path) -> set[str]:
    """Return those that some branch or tag still has."""
    return set(git(root, "rev-list", "HEAD", "--branches", "--tags", "--remotes", "--").split())


def read_commits(root: Path, hashes: list[str], masked: Callable[[str], str]) -> Iterator[RepositoryText]:
    """Yield each commit that says something. Its author is named as the repository's `.mailmap` has it."""
    options = ("--no-walk=unsorted", "--stdin", "--no-notes", "--encoding=UTF-8", "-z", "--format=%H%n%at%n%aN%n%B")
    output = git_bytes(root, "log", *options, stdin=join_fields(hashes, "\n")).decode(errors="replace")
    for record in output.split("\0")[:-1]:
        key, seconds, author, message = record.replace("\r\n", "\n").split("\n", 3)
        text = _TRAILER.sub("", masked(message)[:LONGEST_MESSAGE]).strip()
        if text and not _BARE_MERGE.fullmatch(text):
            yield RepositoryText(key=key, author=author, at=moment_of(seconds), text=text)


def moment_of(seconds: str) -> datetime:
    """Old repositories hold commits with no date, or one in the future."""
    return datetime.fromtimestamp(min(int(seconds), time.time()) if seconds.isdigit() else 0, UTC)
