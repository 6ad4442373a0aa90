"""A repository's objects, which an agent may write. A link among them could lead to another's, so none is followed."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from adeproj.projects.git import unconfined_git
from adeproj.sandbox.filesystem.plain_files import link_or_copy
from adeproj.walls.acts.base import NotSent


def store_of(checkout: Path) -> Path:
    return Path(unconfined_git(checkout, "rev-parse", "--path-format=absolute", "--git-common-dir"))


def check(store: Path) -> None:
    for _ in _files(store):
        pass


def snapshot(store: Path, into: Path) -> None:
    """An agent that is still running could put a link in place after any check, so git reads this instead."""
    for folder, name, path in _files(store):
        target = into / path
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # git has tidied it away meanwhile
            link_or_copy(folder, name, target)
            _refuse_unless_plain(target.lstat().st_mode, path)


def _files(store: Path) -> Iterator[tuple[int, str, Path]]:
    """Each as its open folder, its name there, and its path within the store."""
    for here, folders, names, descriptor in os.fwalk(store.resolve()):
        place = Path(here).relative_to(store.resolve())
        if not place.parts:
            folders[:], names[:] = {"objects"} & set(folders), {"shallow"} & set(names)
        for name in (*folders, *names):
            with suppress(FileNotFoundError):
                _refuse_unless_plain(os.lstat(name, dir_fd=descriptor).st_mode, place / name)
        yield from ((descriptor, name, place / name) for name in names)


def _refuse_unless_plain(mode: int, path: Path) -> None:
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise NotSent(f".git/{path} is a link or a special file, so the server does not push from this repository.")
