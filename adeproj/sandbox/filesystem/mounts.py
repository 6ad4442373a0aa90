"""A sandbox's file tree. It begins empty, and the mount nearest above a path decides what that path is."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

MOST_LINKS = 40


@dataclass(frozen=True)
class Mount:
    kind: Literal["--ro-bind", "--bind", "--symlink", "--tmpfs", "--dir"]
    source: Path | None = None
    is_pin: bool = False
    is_sealed: bool = False


@dataclass(frozen=True)
class Trail:
    """Where a path leads, and the links on the way."""

    end: Path
    links: dict[Path, Path]

    def touches(self, folders: frozenset[Path]) -> bool:
        """The user's home is hidden even inside one of them, so what lies in it does not count."""
        home = Path.home().resolve()
        marks = folders | {home}
        paths = (self.end, *self.links)
        return any(next((each for each in (path, *_parents(path)) if each in marks), home) != home for path in paths)


@lru_cache(maxsize=4096)
def _parents(path: Path) -> tuple[Path, ...]:
    """Return a path's parents, nearest first. Each sandbox asks for the same ones, which pathlib makes slowly."""
    return tuple(path.parents)


def follow(path: Path) -> Trail | None:
    """None if nothing is there, or if the path is relative."""
    if not path.is_absolute():
        return None
    here, steps = "/", list(reversed(path.parts))
    links: dict[Path, Path] = {}
    for _ in range(MOST_LINKS):
        while steps and not os.path.islink(here):  # noqa: PTH114
            here = os.path.normpath(os.path.join(here, steps.pop()))  # noqa: PTH118
        if not os.path.islink(here):  # noqa: PTH114
            return Trail(Path(here), links) if os.access(here, os.F_OK) else None
        link = Path(here)
        links[link] = link.readlink()
        here, steps = str(link.parent), [*steps, *reversed(links[link].parts)]
    return None


class Mounts:
    def __init__(self, known: "Mounts | None" = None) -> None:
        self._at: dict[Path, Mount] = dict(known._at) if known else {}

    def bind(self, source: Path, at: Path | None = None, *, writable: bool = False) -> None:
        self._at[at or source] = Mount("--bind" if writable else "--ro-bind", source)

    def pin(self, path: Path, *, writable: bool) -> None:
        """It can't be moved, removed or replaced."""
        self._at[path] = Mount("--bind" if writable else "--ro-bind", path, is_pin=True)

    def show(self, trail: Trail, *, writable: bool = False) -> None:
        self._at |= {link: Mount("--symlink", target) for link, target in trail.links.items()}
        self.bind(trail.end, writable=writable)

    def cover(self, folder: Path) -> None:
        """With an empty folder, in which deeper mounts still show."""
        self._at[folder] = Mount("--tmpfs", is_sealed=True)

    def make(self, folder: Path, *, links: dict[str, Path], folders: tuple[str, ...]) -> None:
        """A writable folder that goes with the sandbox."""
        self._at[folder] = Mount("--tmpfs")
        self._at |= {folder / name: Mount("--symlink", target) for name, target in links.items()}
        self._at |= {folder / name: Mount("--dir") for name in folders}

    def shows(self, path: Path) -> bool:
        return self._is_itself(path if path in self._at else self._above(path))

    def tops_below(self, folder: Path) -> set[str]:
        """The names in a folder that lead to a mount, or are one."""
        depth = len(folder.parts)
        return {path.parts[depth] for path in self._at if path != folder and path.parts[:depth] == folder.parts}

    def __contains__(self, path: Path) -> bool:
        return path in self._at

    def arguments(self) -> list[str]:
        needed = {path: mount for path, mount in self._at.items() if not self._is_there_already(path, mount)}
        ordered = sorted((dict(self._pins(needed)) | needed).items(), key=lambda entry: len(entry[0].parts))
        words = [word for path, mount in ordered for word in (mount.kind, mount.source, path) if word]
        sealed = [word for path, mount in ordered if mount.is_sealed for word in ("--remount-ro", path)]
        return [*map(str, (*words, *sealed))]

    def _above(self, path: Path) -> Path | None:
        return next((parent for parent in _parents(path) if parent in self._at), None)

    def _is_itself(self, path: Path | None) -> bool:
        return path is not None and self._at[path].source == path

    def _is_there_already(self, path: Path, mount: Mount) -> bool:
        above = self._above(path)
        if above is None or not self._is_itself(above):
            return False
        return mount.kind == "--symlink" or mount == Mount(self._at[above].kind, path)

    def _pins(self, needed: dict[Path, Mount]) -> Iterator[tuple[Path, Mount]]:
        """A mount moves with a folder above it, and leaves its place free. A folder that is a mount can't be moved."""
        for path in needed:
            above = self._above(path)
            if above and (outer := self._at[above]).kind == "--bind" and outer.source:
                for between in path.relative_to(above).parents[:-1]:
                    yield above / between, Mount("--bind", outer.source / between)
