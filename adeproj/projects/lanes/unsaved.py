"""What would be lost with a lane."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path, PurePath

from adeproj.core.text import storable
from adeproj.core.wire import Wire
from adeproj.projects.git import commit_of
from adeproj.projects.lanes import made_files, reading
from adeproj.projects.models import Lane
from adeproj.sandbox.git import lane_settings
from adeproj.sandbox.git.repository import Repository, branches_of

MOST_NAMED = 30


class Unsaved(Wire):
    files: list[str]
    """The first of those that are not committed, be they ignored or not."""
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
    repository = Repository.of(lane.folder) if has_checkout else None
    if repository:
        tips += [commit for commit in lane_settings.stashed_commits(repository) if commit_of(root, commit)]
        paths += _with_own_commits(repository)
        paths += _hidden_from_status(lane.folder, paths)
    stamps = stamps_of(lane.folder, paths)
    landed = reading.landed_commit_of(lane)
    elsewhere = [f"--exclude={branches_of(lane.folder)}*", "--branches", "--remotes", "--tags", landed]
    only_here = [*tips, "--not", *filter(None, elsewhere)]
    return Unsaved(
        files=storable(paths[:MOST_NAMED]),
        file_count=len(paths),
        commits=[f"{each.hash[:10]} {each.title}" for each in reading.commits_in(root, *only_here, limit=MOST_NAMED)],
        commit_count=reading.count_commits(root, *only_here),
        fingerprint=hashlib.sha256(repr([tips, *stamps]).encode()).hexdigest(),
    )


def stamps_of(folder: Path, paths: list[str]) -> list[tuple[object, ...]]:
    """Return what changes whenever one of these files does. git names a submodule that has edits, and not its files."""
    inner = [f"{path}/{name}" for path in paths if _is_folder(folder / path) for name in _all_files(folder / path)]
    return [_stamp(folder / path) for path in (*paths, *inner)]


def _hidden_from_status(folder: Path, named: list[str]) -> list[str]:
    """Return the ignored files that are someone's. The shallowest come first, or a large folder would hide them."""
    known = set(map(PurePath, named))
    others = (
        path for path in made_files.others_in(folder) if known.isdisjoint((PurePath(path), *PurePath(path).parents))
    )
    return sorted(others, key=lambda path: path.count("/"))


def _with_own_commits(repository: Repository) -> list[str]:
    """Return the submodules in which a person has committed. Their objects are in the lane alone."""
    modules = repository.own / "modules"
    written = (folder for folder in repository.lanes_submodules() if any(folder.glob("objects/??/*")))
    return [storable(f"commits in the submodule {folder.relative_to(modules)}") for folder in written]


def _all_files(folder: Path) -> list[str]:
    """With git unable to say which are committed, none counts as saved."""
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(storable(str(path.relative_to(folder))) for path in found)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _stamp(path: Path) -> tuple[object, ...]:
    with suppress(OSError):
        found = path.lstat()
        return path, found.st_size, found.st_ctime_ns
    return (path,)
