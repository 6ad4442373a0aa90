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
