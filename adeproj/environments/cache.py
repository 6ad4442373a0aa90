"""A project's cached downloads and installed dependencies.

Only a setup of the base branch, in a checkout that no agent has touched, writes the cache. Lanes and checks get copies,
so nothing that a worker does can change what a check runs.
"""

import fcntl
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.sandbox.filesystem import agent_files

DOWNLOADS = (
    *(".cache", "Library/Caches", ".npm/_cacache", ".local/share/pnpm/store", ".yarn/berry/cache"),
    *(".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".gradle/caches", ".gradle/wrapper"),
)
"""Where package managers keep their downloads, within the home."""
UNNEEDED_ONCE_INSTALLED = {
    "node_modules": (".npm/_cacache", ".local/share/pnpm/store", ".cache/yarn", ".cache/pnpm"),
    ".venv": (".cache/pypoetry",),  # pip and uv still need theirs, to build the commit's own code
}
"""The downloads that a setup does not read, by the installed folder that stands in for them."""
_PLAIN_PATH = re.compile(r"[\w./+-]{1,200}", re.ASCII)


class Contents(BaseModel):
    """What a snapshot holds."""

    key: str
    """Changes with the lockfiles, the manifests and the settings from which it was set up."""
    origin: str
    """The path of the checkout in which that was done."""
    downloads: list[str]
    installed: list[str]
    """Folders of that checkout, such as `.venv`."""
    naming_origin: list[str]
    """The text files in them that hold its path."""


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    contents: Contents

    def plan_for(self, key: str, checkout: Path) -> Contents:
        """Return the part that a checkout may use. A `#!` line can't hold every path."""
        if key != self.contents.key or not self.contents.installed or not _PLAIN_PATH.fullmatch(str(checkout)):
            return self.contents.model_copy(update={"installed": [], "naming_origin": []})
        folders = (Path(name).name for name in self.contents.installed)
        unneeded = {name for folder in folders for name in UNNEEDED_ONCE_INSTALLED.get(folder, ())}
        needed = [name for name in self.contents.downloads if name not in unneeded]
        return self.contents.model_copy(update={"downloads": needed})


@dataclass(frozen=True)
class Cache:
    folder: Path

    @contextmanager
    def reading(self) -> Iterator[Snapshot | None]:
        """Give the current snapshot, which is not removed within the block."""
        folder = (self.folder / "current").resolve()
        with _locked(folder, fcntl.LOCK_SH) as is_held:
            text = agent_files.read(folder, "contents.json", 2**26) if is_held else None
            yield Snapshot(folder, Contents.model_validate_json(text)) if text else None

    def key(self) -> str | None:
        with self.reading() as snapshot:
            return snapshot.contents.key if snapshot else None

    @contextmanager
    def claiming(self) -> Iterator[bool]:
        """Tell whether this is the one process that may write it, for the length of the block."""
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(0o700, exist_ok=True)
        with _locked(self.folder, fcntl.LOCK_EX) as is_held:
            yield is_held

    def save(self, key: str, home: Path, checkout: Path, installed: Sequence[str]) -> None:
        """Make what a setup left the current snapshot. The caller holds the claim."""
        folder = Path(tempfile.mkdtemp(dir=self.folder, prefix="snapshot-"))
        downloads = _copy(home, _downloads_in(home), folder / "home")
        kept = _copy(checkout, installed, folder / "checkout")
        naming = _files_naming(checkout, folder / "checkout") if kept else []
        contents = Contents(key=key, origin=str(checkout), downloads=downloads, installed=kept, naming_origin=naming)
        (folder / "contents.json").write_text(contents.model_dump_json(), encoding="utf-8")
        (link := folder.with_name(f"{folder.name}.link")).symlink_to(folder.name)
        link.replace(self.folder / "current")
        for other in set(self.folder.glob("snapshot-*")) - {folder}:
            with _locked(other, fcntl.LOCK_EX) as is_unused:
                if is_unused:
                    agent_files.remove(self.folder, other.name)


def remove_downloads(home: Path) -> None:
    for name in DOWNLOADS:
        agent_files.remove(home, name)


@contextmanager
def _locked(folder: Path, kind: int) -> Iterator[bool]:
    """Tell whether the lock was free. It never waits."""
    descriptor, is_held = None, False
    try:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
            is_held = True
        yield is_held
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _is_own_folder(root: Path, name: str) -> bool:
    return (root / name).is_dir() and (root / name).resolve() == root.resolve() / name


def _downloads_in(home: Path) -> list[str]:
    """Each program's folder in `.cache` stands alone, since a chat's home may have others there."""
    inner = sorted((home / ".cache").iterdir()) if _is_own_folder(home, ".cache") else []
    return [*(f".cache/{each.name}" for each in inner), *(name for name in DOWNLOADS if name != ".cache")]


def _copy(root: Path, names: Sequence[str], target: Path) -> list[str]:
    """Return the names of the folders that there were to copy."""
    found = [name for name in names if _is_own_folder(root, name)]
    for name in found:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        done = subprocess.run(["cp", "-a", root / name, target / name], capture_output=True, text=True, check=False)
        if done.returncode:
            raise Refusal(f"The downloads can't be cached: {shorten(done.stderr, 200)}")
    return found


def _files_naming(path: Path, folder: Path) -> list[str]:
    search = ["grep", "-r", "-I", "-l", "-F", "--null", "-e", str(path), "."]
    found = subprocess.run(search, cwd=folder, capture_output=True, check=False).stdout
    return [os.path.normpath(name) for name in found.decode(errors="replace").split("\0") if name]
