"""Writing the files of a lane or a check.

A filter may be a script of the commit. So all files and submodules are first written as git stores them, and no
filter runs until the server has done its own writing.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from adeproj.projects.clones import filters, history, packs, partial, submodules
from adeproj.projects.clones.clone import Clone, IndexEntry, repository_at
from adeproj.projects.git import git_bytes, join_fields, split_fields
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.plain_files import create_file
from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git import hooks as git_hooks
from adeproj.sandbox.git import lfs_store
from adeproj.sandbox.git.repository import Repository
from adeproj.sandbox.git.settings import GitSettings

LARGEST_HOOK = 1024 * 1024
_COMPLETE = "complete"


def fill_check(source: Path, commit: str, overlay: Sequence[IndexEntry], folder: Path) -> None:
    """Make an empty folder a clone at the commit. The overlay replaces its files, or removes them with mode 0."""
    project = repository_at(source)
    folder = folder.resolve()
    top = Repository(folder, folder / ".git", folder / ".git")
    blobs = [entry.object_id for entry in overlay if entry.is_blob]
    settings = GitSettings.of(project)
    config = history.filter_config(settings)
    history.initialise(top.own, commit, project, [*config, *submodules.registrations(project)])
    top.servers_folder.mkdir()
    trusted = ((key, value) for key, value in config if key not in settings.untrusted)
    top.first_config.write_text(git_config.as_text(trusted), encoding="utf-8")
    history.History(project, project, top.own).copy(commit, top.servers_folder / "history", blobs)
    clone = Clone.of(project, top)
    _write_stored_files(clone, overlay)
    run_filters([clone, *add_submodules(clone)])


def fill_lane(folder: Path) -> None:
    """Write the files of a new worktree."""
    top = repository_at(folder)
    packs.trust_at_first(top)
    partial.fetch_commits(folder, "HEAD")
    partial.fetch_recent(folder)
    _write_stored_files(Clone.at(folder))
    complete_lane(folder)


def complete_lane(folder: Path) -> None:
    """Give a lane its submodules, the content of its filtered files and its ignored hooks, unless it has had them."""
    top = repository_at(folder)
    if not top.is_lane or (top.servers_folder / _COMPLETE).exists():
        return
    clone = Clone.at(folder)
    _copy_ignored_hooks(clone)
    run_filters([clone, *add_submodules(clone)])
    lfs_store.drop_copies(top, clone.settings)
    top.servers_folder.mkdir(parents=True, exist_ok=True)
    (top.servers_folder / _COMPLETE).touch()


def add_submodules(parent: Clone) -> Iterator[Clone]:
    """Check out the submodules that are still empty, as git stores their files, and yield each."""
    for submodule in submodules.of_clone(parent):
        if clone := submodules.add(parent, submodule):
            _write_stored_files(clone)
            yield clone
            yield from add_submodules(clone)


def run_filters(clones: Sequence[Clone]) -> None:
    filtered = [filters.prepare(clone) for clone in clones]
    for clone, files in zip(clones, filtered, strict=True):
        filters.smudge(clone, files)


def _write_stored_files(clone: Clone, overlay: Sequence[IndexEntry] = ()) -> None:
    off = filters.switched_off(clone)
    if not overlay:
        clone.git("read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD", writes=True, config=off)
        return
    changes = join_fields(f"{entry.mode} {entry.object_id}\t{entry.path}" for entry in overlay)
    clone.git("read-tree", "HEAD", writes=True)
    clone.git("update-index", "-z", "--index-info", writes=True, stdin=changes, config=off)
    clone.git("checkout-index", "--all", "--index", writes=True, config=off)


def _copy_ignored_hooks(clone: Clone) -> None:
    """husky keeps the hooks that git runs in an ignored folder, and git says nothing if they are missing."""
    hooks = git_hooks.folder_of(clone.project, clone.settings)
    if hooks.is_absolute() or not hooks.parts:
        return
    root = clone.project.checkout
    listing = ("--literal-pathspecs", "ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--")
    wanted = {str(hooks / name) for name in git_hooks.needed_in(hooks)}
    for name in wanted.intersection(split_fields(git_bytes(root, *listing, str(hooks)))):
        if (text := agent_files.read(root, name, LARGEST_HOOK)) is not None:
            with suppress(FileExistsError, NotADirectoryError):
                create_file(clone.folder, PurePath(name), text, mode=(root / name).lstat().st_mode & 0o777)
