"""Which parts of a checkout's repository a commit needs, and which would make git run something outside."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from adeproj.sandbox import agent_files

_SHARED_FOR_A_COMMIT = ("objects", "refs", "logs", "reftable", "lfs")


@dataclass(frozen=True)
class Repository:
    checkout: Path
    own: Path
    """Holds the checkout's index and HEAD."""
    common: Path
    """Holds the objects. For a linked worktree, it is another checkout's."""

    @classmethod
    def of(cls, checkout: Path) -> "Repository | None":
        """git is not asked, since it would believe a `commondir` file that an agent made."""
        pointer = checkout / ".git"
        if pointer.is_symlink() or not pointer.exists():
            return None
        if pointer.is_dir():
            return cls(checkout, pointer, pointer)
        own = (checkout / pointer.read_text().removeprefix("gitdir:").strip()).resolve()
        if own.parent.name == "worktrees" and (own / "gitdir").is_file():
            points_back = (own / (own / "gitdir").read_text().strip()).resolve() == pointer
            return cls(checkout, own, own.parents[1]) if points_back else None
        # A submodule, or a repository that was made with --separate-git-dir.
        return cls(checkout, own, own) if own.name != ".git" and (own / "objects").is_dir() else None

    def writable(self) -> list[Path]:
        shared = [self.common / name for name in _SHARED_FOR_A_COMMIT if self.own != self.common]
        return [self.own, *(folder for folder in shared if folder.is_dir() and not folder.is_symlink())]

    def protected_folders(self) -> list[Path]:
        inner = [folder / name for folder in self._with_submodules() for name in ("hooks", "objects/info")]
        others = self.common / "worktrees"
        return [*inner, *([others] if others.is_dir() else [])]

    def protected_files(self) -> list[Path]:
        pointers = [self.checkout / ".git", self.own / "commondir", self.own / "gitdir"]
        return [file for file in pointers if file.is_file()]

    def config_files(self) -> list[Path]:
        files = [folder / "config" for folder in self._with_submodules()]
        per_checkout = [folder / "config.worktree" for folder in {self.own, self.common}]
        others = self.common.glob("worktrees/*/config.worktree")
        return [file for file in dict.fromkeys((*files, *per_checkout, *others)) if os.path.lexists(file)]

    def tidy(self) -> None:
        """With a `commondir`, git reads another folder's configuration. No mount can keep a file from being made."""
        if self.own == self.common:
            agent_files.remove(self.own, "commondir")

    def _with_submodules(self) -> Iterator[Path]:
        yield self.common
        yield from _repositories_in(self.own / "modules")


def _repositories_in(folder: Path) -> Iterator[Path]:
    if folder.is_dir() and not folder.is_symlink():
        if (folder / "HEAD").is_file():
            yield folder
            yield from _repositories_in(folder / "modules")
        else:
            for inner in folder.iterdir():
                yield from _repositories_in(inner)
