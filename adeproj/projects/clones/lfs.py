"""Git LFS: having the content of a commit's files at hand, and keeping content out of git itself."""

import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from adeproj.projects.clones import attributes
from adeproj.projects.clones.clone import CannotClone, Clone, IndexEntry
from adeproj.projects.git import join_fields, split_fields
from adeproj.sandbox.git import lfs_store
from adeproj.sandbox.git import pointers as git_pointers
from adeproj.sandbox.git.lfs_store import Store
from adeproj.sandbox.git.repository import Repository
from adeproj.sandbox.git.settings import LFS, GitSettings
from adeproj.sandbox.git.writing import without_links

LARGEST_POINTER = 1024
NOT_INSTALLED = "The repository uses Git LFS, which is not set up on the server. Install it, and run `git lfs install`."
_POINTER = re.compile(rb"version https://\S+\r?\n(?:ext-.+\n)*oid sha256:([0-9a-f]{64})\r?\nsize \d+\s*")


def is_installed(settings: GitSettings) -> bool:
    return LFS in settings.filter_names and bool(shutil.which("git-lfs"))


def collect(repository: Repository) -> Store:
    """Bring all that was committed in sandboxes into the project's store, and return that store."""
    settings = GitSettings.of(repository)
    git_pointers.collect(repository, settings, everywhere=True)
    return lfs_store.projects_store(repository, settings)


def has_pointers(clone: Clone, commit: str) -> bool:
    files = attributes.filtered_in_commit(clone, commit).get(LFS)
    return bool(files and any(_pointers(clone, files).values()))


def leaves_pointers(clone: Clone) -> bool:
    """Return whether this is the user's own folder, and their git writes pointers there in place of content."""
    if clone.top.is_servers:
        return False
    commands = (clone.settings.values.get(f"filter.{LFS}.{key}") for key in ("process", "smudge"))
    command = next(filter(None, commands), None)
    return not command or "--skip" in command.split()


def environment_for_move(clone: Clone) -> dict[str, str]:
    """Return the variables with which a move writes LFS files as the user's own git would."""
    return {"GIT_LFS_SKIP_SMUDGE": "1"} if leaves_pointers(clone) else {}


def provide(clone: Clone, files: Sequence[IndexEntry]) -> list[IndexEntry]:
    """Return those of the files that are pointers, and see to it that the clone can get their content, or refuse."""
    if not (pointers := {entry: object_id for entry, object_id in _pointers(clone, files).items() if object_id}):
        return []
    if not is_installed(clone.settings):
        raise CannotClone(NOT_INSTALLED)
    source = collect(clone.source)
    without_links(source.folder)
    folder = lfs_store.private_store(clone.git_folder).folder if clone.top.is_lane else clone.git_folder / LFS
    own = Store(clone.top.own, folder.relative_to(clone.top.own))
    for entry, object_id in pointers.items():
        if not (source.has_intact(object_id) if clone.reads_its_source else own.take(object_id, source)):
            raise _absent(clone, entry, "HEAD")
    return list(pointers)


def check_change(root: Path, before: str, after: str) -> None:
    """Refuse a lane's change whose LFS files are stored in git itself, or whose content the project lacks."""
    clone = Clone.at(root)
    raw = _check_content(clone, before, after)
    if raw and (is_installed(clone.settings) or has_pointers(clone, before) or has_pointers(clone, after)):
        raise CannotClone(
            f"{raw[0]} belongs in Git LFS, but its content was committed to git itself. "
            "Run `git add --renormalize` on it, and amend that commit."
        )


def check_available(clone: Clone, before: str, after: str) -> None:
    """Refuse a move between commits that needs content which the project lacks. git would stop halfway through it."""
    if not leaves_pointers(clone):
        _check_content(clone, before, after)


def _check_content(clone: Clone, before: str, after: str) -> list[str]:
    """Refuse if a changed file's content is missing. Return the paths of the changed LFS files that are no pointers."""
    if not (files := attributes.filtered_in_commit(clone, after).get(LFS)):
        return []
    changed = set(split_fields(clone.git("diff-tree", "-r", "--name-only", "-z", before, after)))
    store = collect(clone.source)
    pointers = _pointers(clone, [entry for entry in files if entry.path in changed])
    for entry, object_id in pointers.items():
        if object_id and not store.has_intact(object_id):
            raise _absent(clone, entry, after)
    return [clone.name_of(entry.path) for entry, object_id in pointers.items() if object_id is None]


def _absent(clone: Clone, entry: IndexEntry, commit: str) -> CannotClone:
    """A plain `git lfs fetch` gets only what is checked out in the project's folder, so the advice names the ref."""
    is_branch = commit.startswith("refs/heads/")
    ref = commit.removeprefix("refs/heads/") if is_branch else clone.git("rev-parse", commit).decode()[:12]
    remotes = [found[1] for key in clone.settings.values if (found := re.fullmatch(r"remote\.(.+)\.url", key))]
    remote = remotes[0] if remotes and "origin" not in remotes else "origin"
    git = ["git", *(["-C", clone.name_of(".")] if clone.is_submodule else []), "lfs"]
    return CannotClone(
        f"The Git LFS content of {clone.name_of(entry.path)} is missing or damaged in the project's folder. "
        f"Run `{shlex.join([*git, 'fetch', remote, ref])}` there. "
        f"Before that, `{shlex.join([*git, 'fsck', '--objects', ref])}` sets damaged content aside."
    )


def _pointers(clone: Clone, files: Sequence[IndexEntry]) -> dict[IndexEntry, str | None]:
    """Return the object that each file points to. It is None for a file that is no pointer, and "" for an empty one."""
    blobs = sorted({entry.object_id for entry in files})
    listed = clone.git("cat-file", "--batch-check=%(objectsize)", stdin=join_fields(blobs, "\n"))
    sizes = dict(zip(blobs, split_fields(listed, "\n"), strict=True))
    small = {blob: int(size) for blob, size in sizes.items() if size.isdigit() and int(size) <= LARGEST_POINTER}
    contents = clone.git("cat-file", "--batch=%(objectname)", stdin=join_fields(small, "\n"))
    found = {}
    end = 0
    for blob, size in small.items():
        start = end + len(blob) + 1
        end = start + size + 1
        if pointer := _POINTER.fullmatch(contents, start, start + size):
            found[blob] = pointer[1].decode()
        elif not size:
            found[blob] = ""
    return {entry: found.get(entry.object_id) for entry in files}
