"""Submodules, from the objects that the project's folder has. One that the user never initialised stays empty."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

from adeproj.projects.clones import history
from adeproj.projects.clones.clone import GITLINK, CannotClone, Clone, IndexEntry, repository_at
from adeproj.projects.git import GitError, git_bytes, split_fields
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.plain_files import create_file
from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git.repository import SERVERS_FOLDER, Repository
from adeproj.sandbox.git.settings import GitSettings

LARGEST_FILE = 1024 * 1024
_ADVICE = "Run `git submodule update --init --recursive` in the project's folder."


@dataclass(frozen=True)
class Submodule:
    """A submodule as one commit has it."""

    name: str
    path: str
    """Within the repository that has it."""
    commit: str
    source: Repository | None
    """The project's own repository of it, if there is one."""
    is_initialised: bool


def uninitialised(root: Path, commit: str = "HEAD") -> list[str]:
    """Return the paths of a commit's submodules that are empty in lanes and checks, with the nested ones."""
    project = repository_at(root)
    return [path for path, each in _walk(project, project, commit, PurePath()) if not each.source]


def check_change(root: Path, before: str, after: str) -> None:
    """Refuse a change that points a submodule at a commit which the project's folder lacks."""
    project = repository_at(root)
    unchanged = set(_walk(project, project, before, PurePath()))
    for path, submodule in _walk(project, project, after, PurePath()):
        if (path, submodule) not in unchanged:
            _check(project, submodule, path)


def of_clone(clone: Clone) -> list[Submodule]:
    """Return the submodules in a clone's index."""
    links = [entry for entry in clone.entries if entry.mode == GITLINK]
    described = next((entry for entry in clone.entries if entry.path == ".gitmodules" and entry.is_file), None)
    if not (links and described):
        return []
    return _submodules(clone.source, links, clone.git("cat-file", "blob", described.object_id))


def clone_of(parent: Clone, submodule: Submodule) -> Clone | None:
    """Return the place of a submodule in a clone. There is none if the project lacks its repository."""
    if not submodule.source:
        return None
    git_folder = parent.git_folder / "modules" / submodule.name
    return Clone(parent.project, submodule.source, parent.top, parent.folder / submodule.path, git_folder)


def add(parent: Clone, submodule: Submodule) -> Clone | None:
    """Make a submodule's repository, with no files checked out. Return None if it is to stay as it is."""
    _check(parent.project, submodule, parent.name_of(submodule.path))
    if not (clone := clone_of(parent, submodule)) or clone.git_folder.exists() or not _is_empty(clone.folder):
        return None
    inside_another = (each for each in clone.git_folder.parents if parent.git_folder in each.parents)
    if any((each / "config").exists() for each in inside_another):
        raise CannotClone(f"The submodule {parent.name_of(submodule.path)} has a name that lies within another's.")
    try:
        _make_repository(clone, submodule.commit)
        pointer = os.fsencode(f"gitdir: {os.path.relpath(clone.git_folder, clone.folder)}\n")
        create_file(clone.top.checkout, clone.folder.relative_to(clone.top.checkout) / ".git", pointer)
    except BaseException:
        agent_files.remove(clone.git_folder.parent, clone.git_folder.name)
        raise
    return clone


def registrations(source: Repository) -> list[git_config.Entry]:
    """Return the settings by which git knows the source's submodules to be initialised."""
    entries = GitSettings.of(source).values.items()
    return git_config.without_credentials(
        (key, value) for key, value in entries if key.startswith("submodule.") and key.endswith((".url", ".active"))
    )


def _make_repository(clone: Clone, commit: str) -> None:
    objects = history.History(clone.project, clone.source, clone.git_folder)
    config = [*history.filter_config(clone.settings), *registrations(clone.source)]
    history.initialise(clone.git_folder, commit, clone.source, config)
    if clone.reads_its_source:
        objects.share()
    else:
        objects.copy(commit, clone.top.servers_folder / "history")


def _check(project: Repository, submodule: Submodule, path: str) -> None:
    if submodule.is_initialised and not submodule.source:
        raise CannotClone(f"The submodule {path} is initialised, but was never fetched. {_ADVICE}")
    if submodule.source and not _has(project, submodule.source, submodule.commit):
        raise CannotClone(
            f"The project's folder lacks the commit {submodule.commit[:12]} of the submodule {path}. "
            f"Run `git -C {path} fetch` there."
        )


def _walk(project: Repository, source: Repository, commit: str, at: PurePath) -> Iterator[tuple[str, Submodule]]:
    if not _has(project, source, f"{commit}:.gitmodules"):
        return
    rows = (
        row.partition("\t")
        for row in split_fields(_read(project, source, "ls-tree", "-r", "--full-tree", "-z", commit))
    )
    links = [IndexEntry(path, GITLINK, about.split()[2]) for about, _, path in rows if about.startswith(GITLINK)]
    for submodule in _submodules(source, links, _read(project, source, "cat-file", "blob", f"{commit}:.gitmodules")):
        yield str(at / submodule.path), submodule
        if submodule.source:
            yield from _walk(project, submodule.source, submodule.commit, at / submodule.path)


def _submodules(source: Repository, links: list[IndexEntry], gitmodules: bytes) -> list[Submodule]:
    paths = ((key, path) for key, path in git_config.parse(gitmodules) if key.endswith(".path"))
    names = {path: key.removeprefix("submodule.").removesuffix(".path") for key, path in paths}
    values = GitSettings.of(source).values
    submodules = []
    for link in links:
        if not (name := names.get(link.path)):
            continue
        if any(part in ("", ".", "..", SERVERS_FOLDER) for each in (name, link.path) for part in each.split("/")):
            raise CannotClone(f"{name!r} at {link.path!r} can't be a submodule.")
        is_initialised = (
            f"submodule.{name}.url" in values
            and values.get(f"submodule.{name}.update") != "none"
            and values.get(f"submodule.{name}.active") != "false"
        )
        found = _checked_out(source, link.path) or (_by_name(source, name, link.path) if is_initialised else None)
        submodules.append(Submodule(name, link.path, link.object_id, found, is_initialised))
    return submodules


def _checked_out(source: Repository, path: str) -> Repository | None:
    """A plain chat can write the `.git` there, so it counts only if it leads to one of the source's own."""
    folder = source.checkout / path
    store = folder / ".git"
    if pointer := agent_files.read(source.checkout, f"{path}/.git", LARGEST_FILE):
        store = Path(os.path.normpath(folder / os.fsdecode(pointer).removeprefix("gitdir:").strip()))
        if not store.is_relative_to(source.own / "modules"):
            return None
    return _repository(folder, store)


def _by_name(source: Repository, name: str, path: str) -> Repository | None:
    """The project's folder may be on a branch that lacks the submodule, or has it elsewhere."""
    return _repository(source.checkout / path, source.own / "modules" / name)


def _repository(folder: Path, store: Path) -> Repository | None:
    return Repository(folder, store, store) if store.resolve() == store and (store / "objects").is_dir() else None


def _is_empty(folder: Path) -> bool:
    """In a sparse checkout, the folder may be missing."""
    return folder.resolve() == folder and folder.is_dir() and not any(folder.iterdir())


def _has(project: Repository, source: Repository, name: str) -> bool:
    with suppress(GitError):
        _read(project, source, "cat-file", "-e", name)
        return True
    return False


def _read(project: Repository, source: Repository, *args: str) -> bytes:
    return git_bytes(project.checkout, *args, env=None if source == project else history.place_of(source))
