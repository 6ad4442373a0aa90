"""Telling the files that the server put into a lane, or that a test run can make again, from everyone else's."""

import json
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from adeproj.projects.clones.clone import repository_at
from adeproj.projects.git import git_bytes, split_fields
from adeproj.sandbox.filesystem import agent_files

RECORD = "made-files.json"
LARGEST_RECORD = 2**28
UNREADABLE = "unreadable"
# Each tool's own files by their shape, so that a person's file in such a folder is not among them.
_LEFT_BY_TESTS = re.compile(
    r"""(?:.*/)?(?:__pycache__/(?:[^/]+\.pyc(?:\.\d+)?)
    |\.(?:pytest|mypy|ruff)_cache/(?:\.gitignore|CACHEDIR\.TAG)
    |\.pytest_cache/(?:README\.md|v/cache/(?:lastfailed|nodeids|stepwise))
    |\.mypy_cache/\d+\.\d+/(?:.*\.(?:data|meta)\.(?:json|ff)|@plugins_snapshot\.json|cache(?:\.\d+)?\.db)
    |\.ruff_cache/[\d.]+/\d+
    |node_modules/\.vite/vitest/(?:\w+/)?results\.json
    |node_modules/\.vite/deps(?:_temp_\w+)?/(?:[^/]+\.js(?:\.map)?|_metadata\.json|package\.json)
    |\.nyc_output/(?:processinfo/)?(?:[\da-f-]{36}|index)\.json
    |\.coverage|\.eslintcache|[^/]+\.tsbuildinfo)""",
    re.VERBOSE,
)
Stamps = dict[str, str]
"""The size and the time of the last write, by path."""


def others_in(folder: Path) -> list[str]:
    """Return the files that git does not look after, and that nothing would make again as they are."""
    return sorted(_of_others(folder, _beside_git(folder)))


def record_all(folder: Path) -> None:
    """Note that the server has made all that is in a new lane."""
    _save(folder, _beside_git(folder))


@contextmanager
def recording(folder: Path, was_shared: Callable[[], bool] = lambda: False) -> Iterator[None]:
    """Note the files that are made within the block, unless somebody else has worked in the folder meanwhile.

    One that was someone's before stays theirs, even if it changes.
    """
    theirs = _of_others(folder, _beside_git(folder))
    try:
        yield
    finally:
        made = {path: stamp for path, stamp in _beside_git(folder).items() if path not in theirs}
        if not was_shared():
            _save(folder, made)


def _of_others(folder: Path, present: Stamps) -> set[str]:
    made = json.loads(agent_files.read(repository_at(folder).servers_folder, RECORD, LARGEST_RECORD) or b"{}")
    changed = (path for path, stamp in present.items() if stamp == UNREADABLE or made.get(path) != stamp)
    return {path for path in changed if not _LEFT_BY_TESTS.fullmatch(path)}


def _save(folder: Path, made: Stamps) -> None:
    place = repository_at(folder).servers_folder
    place.mkdir(parents=True, exist_ok=True)
    agent_files.write(place, RECORD, json.dumps(made).encode())


def _beside_git(folder: Path) -> Stamps:
    """The folder is walked, since git lists neither what a nested repository holds nor a submodule's ignored files."""
    listed = git_bytes(folder, "ls-files", "-v", "-z", "--recurse-submodules", config={"submodule.active": "."})
    # With another letter, git has been told to overlook the file's edits.
    watched = {entry[2:] for entry in split_fields(listed) if entry[0] in "HM"}
    return {path: stamp for path, stamp in _walk(folder) if path not in watched}


def _walk(folder: Path) -> Iterator[tuple[str, str]]:
    """Yield each file and link with its stamp. A `.git` file only points to a repository elsewhere."""
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        try:
            with os.scandir(folder / prefix) as entries:
                found = [(entry.name, entry.stat(follow_symlinks=False)) for entry in entries]
        except OSError:
            yield prefix, UNREADABLE
            continue
        for name, status in found:
            if stat.S_ISDIR(status.st_mode):
                waiting.append(f"{prefix}{name}/")
            elif name != ".git" and (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
                yield prefix + name, f"{status.st_size}:{status.st_mtime_ns}"
