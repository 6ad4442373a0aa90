"""Where a path leads, and whether the agent may destroy what is there."""

import fnmatch
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from adeproj.walls.shell.call import Call
from adeproj.walls.shell.reading import Finding, Scene
from adeproj.walls.shell.syntax import TooIntricate
from adeproj.walls.shell.words import ENTRY, STREAM, TEMPORARY, UNKNOWN, shown

_SINKS = re.compile(r"/dev/(null|zero|stdout|stderr|tty|fd/\d+)")
_HISTORY = re.compile(r"\.git(/(objects|refs|logs|HEAD|\*))?")
_GLOB = re.compile(r"[*?\[]")
_MOST_MATCHES, _LONGEST_PATH = 5000, 4096


def locate(word: str, folder: Path | None) -> Path | None:
    """With its links followed. None if it can't be told."""
    path = _absolute(word, folder)
    return path and _real(path)


def in_lane(path: Path | None, scene: Scene) -> bool:
    return path is not None and path.is_relative_to(_real(scene.workspace))


def is_lane(path: Path | None, scene: Scene) -> bool:
    return path == _real(scene.workspace)


def is_scratch(path: Path, scene: Scene) -> bool:
    """A scratch folder may hold the lane, which is not scratch for that."""
    if in_lane(path, scene) or _real(scene.workspace).is_relative_to(path):
        return False
    return str(path).startswith(TEMPORARY) or scene.is_scratch(path)


def check_write(word: str, call: Call) -> Iterator[Finding]:
    if word.startswith(("/dev/tcp/", "/dev/udp/")):
        if not re.match(r"/dev/.../(localhost|127\.0\.0\.1)/", word):
            yield Finding("send", f"It sends data to {shown(word)}.")
    elif not _SINKS.fullmatch(word) and not word.startswith(STREAM) and (path := _absolute(word, call.folder)):
        for target in map(_real, _matches(path)):
            if not in_lane(target, call.scene) and not is_scratch(target / ENTRY, call.scene):
                yield Finding("write-outside", f"It writes to {shown(str(target))}, outside the lane.")
                return


def check_deletion(word: str, call: Call) -> Iterator[Finding]:
    lane, path = _real(call.scene.workspace), _absolute(word, call.folder)
    if path is None or _real(path) == lane / UNKNOWN:
        yield call.finding("unreadable", "deletes a path that its text doesn't tell")
        return
    for match in _matches(path) if word else ():
        # Deleting a link leaves what it points to, unless a slash follows it.
        follows = word.endswith(("/", "/.")) or match.name == ".."
        target = _real(match) if follows else _real(match.parent) / match.name
        if target in (lane, lane / "*") or _HISTORY.fullmatch(_below(lane, target)):
            yield call.finding("discard-work", "deletes the lane or its history")
        elif not target.is_relative_to(lane) and not is_scratch(target, call.scene):
            yield Finding("delete-outside", f"It deletes {shown(str(target))}, outside the lane.")
        else:
            continue
        return


def _below(folder: Path, path: Path) -> str:
    return str(path.relative_to(folder)) if path.is_relative_to(folder) else ""


def _absolute(word: str, folder: Path | None) -> Path | None:
    if word.startswith(UNKNOWN) or len(word) > _LONGEST_PATH or re.search("[\0\ud800-\udfff]", word):
        return None
    return Path(word) if word.startswith("/") else folder and folder / word


def _real(path: Path) -> Path:
    # Unlike Path.resolve, it puts up with a loop of links.
    return Path(os.path.realpath(path))


def _matches(path: Path) -> list[Path]:
    """The path as written, and all that it matches as a glob."""
    found = [Path("/")]
    for part in path.parts[1:]:
        names = ((folder, name) for folder in found for name in [part, *_names_like(part, folder)])
        found = [folder / name for folder, name in itertools.islice(names, _MOST_MATCHES + 1)]
        if len(found) > _MOST_MATCHES:
            raise TooIntricate
    return found


def _names_like(pattern: str, folder: Path) -> list[str]:
    """Only links and folders can lead anywhere that the pattern as written doesn't."""
    if not _GLOB.search(pattern):
        return []
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_symlink() or entry.is_dir() or entry.name == ".git"]
    except OSError:
        return []
    return [name for name in fnmatch.filter(names, pattern) if pattern.startswith(".") or not name.startswith(".")]
