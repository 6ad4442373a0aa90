import os
from collections.abc import Iterable
from pathlib import Path

from adeproj.projects.models import Project
from adeproj.sandbox.filesystem.mounts import follow


def drop_lanes_from_path() -> None:
    drop_from_path(Project.objects.values_list("root", flat=True))


def drop_from_path(roots: Iterable[str]) -> None:
    """An activated `.venv/bin` would have the server run whichever `git` or `ssh` an agent puts there."""
    lanes = frozenset(map(Path, roots)) - {Path.home()}

    def is_safe(entry: Path) -> bool:
        trail = follow(entry)
        return entry.is_absolute() and lanes.isdisjoint(entry.parents) and not (trail and trail.touches(lanes))

    os.environ["PATH"] = os.pathsep.join(entry for entry in os.get_exec_path() if is_safe(Path(entry)))
