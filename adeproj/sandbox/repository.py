"""Which parts of a checkout's repository a commit needs, and which would make git run something outside.

Every path named here is a mount in every sandbox that can write beside it, so no agent can swap one for a link while
another sandbox is being built.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from adeproj.sandbox import agent_files

LANES = Path(".ade/worktrees")
"""Within a project. Each folder in it is named `SLUG-KEY`."""
LANE_BRANCHES = "ade/"


def branches_of(checkout: Path) -> str | None:
    """How the names of a lane's own branches begin. A checkout that the server did not make has none."""
    is_lane = checkout.parent.parts[-2:] == LANES.parts
    return f"{LANE_BRANCHES}{checkout.name.rpartition('-')[2]}/" if is_lane else None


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
        if not pointer.exists():
            return None
        if pointer.is_dir():
            return cls(checkout, pointer, pointer)
        own = (checkout / pointer.read_text().removeprefix("gitdir:").strip()).resolve()
        if own.parent.name == "worktrees" and (own / "gitdir").is_file():
            points_back = (own / (own / "gitdir").read_text().strip()).resolve() == pointer
            return cls(checkout, own, own.parents[1]) if points_back else None
        # A submodule, or a repository that was made with --separate-git-dir.
        return cls(checkout, own, own) if own.name != ".git" and (own / "objects").is_dir() else None

    @property
    def only_branches(self) -> str | None:
        """In a lane, no other ref can be moved. A reftable holds all refs in one, so it can't be divided."""
        return None if self.own == self.common or self._uses("reftable") else branches_of(self.checkout)

    def write_access(self) -> dict[Path, bool]:
        """Whether each of these is writable in a writable checkout."""
        if own := self.only_branches:
            refs, packs = [f"refs/heads/{own}", f"logs/refs/heads/{own}"], [self.common / "objects/pack"]
        else:
            refs, packs = ["refs", "logs", *(["reftable"] if self._uses("reftable") else [])], []
        writable = [self.own, *(self.common / name for name in ("objects", *refs))]
        return dict.fromkeys(writable, True) | dict.fromkeys((*packs, *self._protected()), False)

    def _protected(self) -> list[Path]:
        """Other worktrees and submodules have hooks and configuration of their own."""
        folders = [*(self.common / name for name in ("hooks", "objects/info", "worktrees")), self.own / "modules"]
        pointers = [self.own / "commondir", self.own / "gitdir"] if self.own != self.common else []
        return [*folders, *pointers, *([self.checkout / ".git"] if self.own != self.checkout / ".git" else [])]

    def borrowed_objects(self) -> list[Path]:
        """As after `git clone --shared`. No agent can write the file that names them."""
        listed = agent_files.read(self.common, "objects/info/alternates", 65536) or b""
        folders = ((self.common / "objects" / line).resolve() for line in os.fsdecode(listed).splitlines() if line)
        return [folder for folder in folders if folder.name == "objects" and folder.is_dir()]

    def own_config_files(self) -> list[Path]:
        per_checkout = {self.own, self.common} if self._uses("worktreeconfig") else set()
        return [self.common / "config", *(folder / "config.worktree" for folder in per_checkout)]

    def other_config_files(self) -> list[Path]:
        submodules = [file for folder in {self.own, self.common} for file in _configs_in(folder / "modules")]
        return [*submodules, *self.common.glob("worktrees/*/config.worktree")]

    def tidy(self) -> None:
        """With a `commondir`, git reads another folder's configuration. No mount can keep a file from being made."""
        if self.own == self.common:
            agent_files.remove(self.own, "commondir")

    def _uses(self, extension: str) -> bool:
        config = self.common / "config"
        return config.is_file() and extension.encode() in config.read_bytes().lower()


def _configs_in(folder: Path) -> list[Path]:
    if not folder.is_dir() or folder.is_symlink():
        return []
    if (folder / "config").is_file():
        return [folder / "config", *_configs_in(folder / "modules")]
    return [file for inner in folder.iterdir() for file in _configs_in(inner)]
