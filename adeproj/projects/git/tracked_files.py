"""Reading the files that git tracks in a checkout, quickly enough to do it before each turn."""

import os
import posixpath
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from adeproj.core.decoding import NotText, decode
from adeproj.core.system.files import Stamp, stamp_of
from adeproj.projects.git import git
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.git.repository import Repository

LARGEST_FILE = 1024 * 1024


@dataclass(frozen=True, eq=False)
class TrackedFiles:
    """One object stands for one state of a checkout's index, so it can be the key of a cache."""

    folder: Path
    names: frozenset[str]

    def resolve(self, name: str) -> str | None:
        """Return the tracked file to which a path leads, through any links. Return None if it leads elsewhere."""
        if "\0" in name or posixpath.isabs(name):
            return None
        target = os.path.relpath(os.path.realpath(self.folder / name), self.folder)
        return target if target in self.names else None

    def read(self, name: str) -> str | None:
        """Return the text of a plain file as it is now. Return None for a link, or a missing, huge or binary file."""
        data = agent_files.read(self.folder, name, LARGEST_FILE)
        try:
            return None if data is None else decode(data, name, errors="replace")
        except NotText:
            return None


def tracked_in(folder: Path) -> TrackedFiles:
    """Return a checkout's tracked files. git is asked only when the index has changed."""
    folder = folder.resolve()
    repository = Repository.of(folder)
    if repository is None:
        return TrackedFiles(folder, frozenset())
    return _listed(folder, stamp_of(repository.own / "index"))


def is_ignored(folder: Path, name: str) -> bool:
    """Tell whether git ignores an untracked file at the top of a checkout."""
    repository = Repository.of(folder)
    if repository is None:
        return True
    rules = (folder / ".gitignore", repository.common / "info/exclude")
    return _is_ignored(folder, name, tuple(map(stamp_of, rules)))


@lru_cache(maxsize=32)
def _listed(folder: Path, index: Stamp) -> TrackedFiles:
    return TrackedFiles(folder, frozenset(git(folder, "ls-files", "-z").split("\0")) - {""})


@lru_cache(maxsize=256)
def _is_ignored(folder: Path, name: str, rules: tuple[Stamp, ...]) -> bool:
    return not git(folder, "ls-files", "--others", "--exclude-standard", "--", name)
