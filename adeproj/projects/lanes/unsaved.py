"""What would be lost with a lane."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from adeproj.core.text import storable
from adeproj.core.wire import Wire
from adeproj.projects.lanes import reading
from adeproj.projects.models import Lane
from adeproj.sandbox.repository import branches_of

MOST_NAMED = 30


class Unsaved(Wire):
    files: list[str]
    """The first of those that are not committed."""
    file_count: int
    commits: list[str]
    """The first of those that no other branch or remote has."""
    commit_count: int
    fingerprint: str
    """Changes with any of it."""

    def __bool__(self) -> bool:
        return bool(self.file_count or self.commit_count)


def unsaved_in(lane: Lane) -> Unsaved:
    root, has_checkout = Path(lane.project.root), reading.has_checkout(lane)
    paths = [change.path for change in reading.changes_in(lane.folder)] if has_checkout else _all_files(lane.folder)
    tips = sorted({*reading.own_branches(lane).values(), *([reading.head_of(lane)] if has_checkout else [])} - {""})
    landed = reading.landed_commit_of(lane)
    elsewhere = [f"--exclude={branches_of(lane.folder)}*", "--branches", "--remotes", "--tags", landed]
    only_here = [*tips, "--not", *filter(None, elsewhere)]
    return Unsaved(
        files=paths[:MOST_NAMED],
        file_count=len(paths),
        commits=[f"{each.hash[:10]} {each.title}" for each in reading.commits_in(root, *only_here, limit=MOST_NAMED)],
        commit_count=reading.count_commits(root, *only_here),
        fingerprint=hashlib.sha256(repr([tips, *(_stamp(lane.folder / path) for path in paths)]).encode()).hexdigest(),
    )


def _all_files(folder: Path) -> list[str]:
    """With git unable to say which are committed, none counts as saved."""
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(storable(str(path.relative_to(folder))) for path in found)


def _stamp(path: Path) -> tuple[object, ...]:
    with suppress(OSError):
        found = path.lstat()
        return path, found.st_size, found.st_ctime_ns
    return (path,)
