"""Partial clones, which get a file's content from their remote when it is first needed. No sandbox can do that."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.dispatch import Signal

from adeproj.core.errors import Refusal
from adeproj.projects.clones.clone import CannotClone, repository_at
from adeproj.projects.git import GitError, git_bytes, join_fields, split_fields
from adeproj.sandbox.git.settings import GitSettings

RECENT_COMMITS = 100
objects_wanted = Signal()
"""With `root`, the project's folder, and `object_ids`. A receiver fetches them into the project's repository."""


def is_partial(folder: Path) -> bool:
    return bool(GitSettings.of(repository_at(folder)).partial_clone_remote)


def fetch_commits(folder: Path, *commits: str) -> None:
    """Fetch what a partial clone lacks of the files of these commits."""
    if commits and is_partial(folder):
        _fetch(folder, "--no-walk", *commits)


def fetch_for_diff(folder: Path, *commits: str) -> None:
    """Fetch what a partial clone lacks of the files that differ between two commits, or one and the work tree."""
    if not (commits and is_partial(folder)):
        return
    _fetch(folder, "--no-walk", "--filter=blob:none", *commits)  # a clone may lack the trees too
    comparing = ("diff-tree", "-r") if len(commits) > 1 else ("diff-index",)
    changes = split_fields(git_bytes(folder, *comparing, "--ignore-submodules", "-z", *commits, "--"))[::2]
    blobs = {name for change in changes for name in change.split()[2:4] if name.strip("0")}
    _fetch_until_none(folder, lambda: _missing_among(folder, blobs))


def fetch_recent(folder: Path) -> None:
    """Fetch the files of a checkout's latest commits if that is possible, so that `git show` works on them."""
    if is_partial(folder):
        with suppress(Refusal):
            _fetch(folder, f"--max-count={RECENT_COMMITS}", "HEAD")


def fetch_for_merge(folder: Path, ours: str, theirs: str) -> None:
    """Fetch what a partial clone lacks to merge two commits, or to rebase ours onto theirs."""
    if is_partial(folder):
        own_side = split_fields(git_bytes(folder, "rev-list", "--boundary", ours, f"^{theirs}", "--"), "\n")
        _fetch(folder, "--no-walk", ours, theirs, *(commit.removeprefix("-") for commit in own_side))


def _fetch(folder: Path, *revisions: str) -> None:
    _fetch_until_none(folder, lambda: _missing(folder, *revisions))


def _fetch_until_none(folder: Path, find_missing: Callable[[], list[str]]) -> None:
    fetched: list[str] = []
    while missing := find_missing():  # a tree that arrives may name more
        if missing == fetched:
            raise CannotClone("The project is a partial clone, and its remote did not give the files that it lacks.")
        try:
            objects_wanted.send(None, root=repository_at(folder).project, object_ids=missing)
        except GitError as error:
            raise CannotClone(
                f"The project is a partial clone, and the files it lacks can't be fetched. {error}"
            ) from None
        fetched = missing


def _missing(folder: Path, *revisions: str) -> list[str]:
    listed = git_bytes(folder, "rev-list", "--objects", "--quiet", "--missing=print", *revisions, "--")
    return sorted(line.removeprefix("?") for line in split_fields(listed, "\n") if line.startswith("?"))


def _missing_among(folder: Path, blobs: set[str]) -> list[str]:
    """`git cat-file` would try to fetch each."""
    asking = ("rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin")
    return sorted(blobs - set(split_fields(git_bytes(folder, *asking, stdin=join_fields(blobs, "\n")), "\n")))
