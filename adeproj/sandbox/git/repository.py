"""Which parts of a checkout's repository a commit needs, and which would make git run something outside.

Every path named here is a mount in every sandbox that can write beside it, so no agent can swap one for a link while
another sandbox is being built.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.mounts import Trail

LANES = Path(".ade/worktrees")
"""Within a project. Each folder in it is named `SLUG-KEY`."""
LANE_BRANCHES = "ade/"
SERVERS_FOLDER = ".ade"
"""Its name among a lane's submodules, and in a check's `objects/info`. No agent can write in either."""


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
        return None if self.own == self.common or self.has_reftable else branches_of(self.checkout)

    @property
    def has_reftable(self) -> bool:
        return (self.common / "reftable/tables.list").is_file()

    @property
    def is_lane(self) -> bool:
        return self.own != self.common and branches_of(self.checkout) is not None

    @property
    def is_disposable(self) -> bool:
        """Whether it was made for a check. No git runs in it outside a sandbox, so its settings are its own affair."""
        return self.own == self.common and self.servers_folder.is_dir()

    @property
    def is_servers(self) -> bool:
        """Whether the server made it, as a lane or for a check."""
        return self.is_lane or self.is_disposable

    @property
    def project(self) -> Path:
        """The project's folder for a lane, and otherwise the checkout itself."""
        return self.checkout.parents[len(LANES.parts)] if self.is_lane else self.checkout

    @property
    def servers_folder(self) -> Path:
        """Where the server keeps what it gives a lane or a check."""
        return self.own / ("objects/info" if self.own == self.common else "modules") / SERVERS_FOLDER

    @property
    def first_config(self) -> Path:
        """The settings that a check's repository was made with."""
        return self.servers_folder / "first-config"

    @property
    def lanes_folder(self) -> Path:
        """Where a lane keeps what only git in its sandboxes reads."""
        return self.own / "sandbox"

    def is_in_project(self, path: Path) -> bool:
        """Whether a plain chat may write there. The user's home is hidden even inside the project."""
        return Trail(path, {}).touches(frozenset({self.project}))

    def write_access(self) -> dict[Path, bool]:
        """Whether each of these is writable in a writable checkout."""
        if self.is_disposable:
            return {self.own: True, self.own / "objects/info": False}
        if own := self.only_branches:
            refs = [f"refs/heads/{own}", f"logs/refs/heads/{own}"]
            copies = [self.lanes_folder, self.lanes_folder / "hooks"]
        else:
            refs = ["refs", "logs", *(["reftable"] if self.has_reftable else [])]
            copies = []
        writable = [self.own, *(self.common / name for name in ("objects", *refs)), *copies, *self.lanes_submodules()]
        packs = {self.common / "objects/pack": not own}
        return dict.fromkeys(writable, True) | packs | dict.fromkeys(self._protected(), False)

    def _protected(self) -> list[Path]:
        """Other worktrees and submodules have hooks and configuration of their own."""
        folders = [*(self.common / name for name in ("hooks", "objects/info", "worktrees")), self.own / "modules"]
        # A commit in a lane's submodule would be in no repository once the lane is gone.
        # And outside a sandbox, git-lfs fills `lfs` with hard links to the project's files.
        parts = ("hooks", "lfs", "modules", "objects")
        folders += [submodule / name for submodule in self.lanes_submodules() for name in parts]
        pointers = [self.own / "commondir", self.own / "gitdir"] if self.own != self.common else []
        return [*folders, *pointers, *([self.checkout / ".git"] if self.own != self.checkout / ".git" else [])]

    def lanes_submodules(self) -> list[Path]:
        """Return the git folders of a lane's submodules, in which an agent may check out another commit."""
        return [file.parent for file in _configs_in(self.own / "modules")] if self.is_lane else []

    def borrowed_packs(self) -> dict[Path, Path]:
        """Return the folders of packs from which a check has its history, by the link that leads to each."""
        links = self.servers_folder.glob("history/*/pack") if self.is_disposable else ()
        return {link: link.readlink() for link in links if link.readlink().parts[-2:] == ("objects", "pack")}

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
        for folder in self.lanes_submodules():
            agent_files.remove(folder, "commondir")

    def _uses(self, extension: str) -> bool:
        config = self.common / "config"
        return config.is_file() and extension.encode() in config.read_bytes().lower()


def _configs_in(folder: Path) -> list[Path]:
    if not folder.is_dir() or folder.is_symlink():
        return []
    if (folder / "config").is_file():
        return [folder / "config", *_configs_in(folder / "modules")]
    return [file for inner in folder.iterdir() if inner.name != SERVERS_FOLDER for file in _configs_in(inner)]
