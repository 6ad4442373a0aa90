"""The folder in which a chat works."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Workspace:
    """Where a chat's agent and its terminals work."""

    folder: Path
    writable: bool
    read_only: tuple[Path, ...] = ()
    has_repository: bool = True
    """If not, any `.git` in it is an agent's work, and is not believed."""

    @property
    def inode(self) -> int | None:
        """Return what tells its folder from an earlier one at the same path."""
        with suppress(OSError):
            return self.folder.stat().st_ino
        return None
