"""Running the user's content filters on a clone whose files were written as git stores them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath

from adeproj.projects.clones import attributes, history, lfs
from adeproj.projects.clones.clone import CannotClone, Clone, IndexEntry, parse_index
from adeproj.projects.git import GitError, git_bytes, join_fields, split_fields
from adeproj.projects.git import failures as git_failures
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.plain_files import is_plain_file, open_file
from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git import lending
from adeproj.sandbox.git import programs as git_programs
from adeproj.sandbox.git.settings import LFS


def switched_off(clone: Clone) -> dict[str, str]:
    """Return the settings with which git runs no filter."""
    off = {"clean": "", "smudge": "", "process": "", "required": "false"}
    return {f"filter.{name}.{key}": value for name in clone.settings.filter_names for key, value in off.items()}


def prepare(clone: Clone) -> list[IndexEntry]:
    """Return the files that need a filter, or refuse if one can't work.

    A filter that the user has not defined does nothing, as it does nothing for them. Git LFS is the exception where
    there are pointers, since a commit made without it then corrupts the repository.
    """
    filtered = attributes.filtered_in_clone(clone)
    names = sorted(filtered.keys() & (clone.settings.filter_names | {LFS}))
    for name in names:
        if name == LFS:
            filtered[name] = lfs.provide(clone, filtered[name])
            continue
        lending.lend(clone.top, clone.project.checkout, git_programs.of_filters(clone.settings))
        try:
            _try_out(clone, name, filtered[name])
        except GitError as error:
            raise _failed(name, str(error)) from None
    return [entry for name in names for entry in filtered[name]]


def smudge(clone: Clone, files: Sequence[IndexEntry]) -> None:
    """Write these files again through their filters. One that has been edited or removed stays as it is."""
    present = [entry for entry in files if is_plain_file(clone.top.checkout, _within_top(clone, entry))]
    if not present:
        return
    names = join_fields((git_config.quoted(entry.path) for entry in present), "\n")
    hashing = partial(clone.git, "hash-object", "--stdin-paths", stdin=names, config=switched_off(clone))
    # Even with no filter, git may have converted the line endings or the encoding of what it wrote.
    as_written, converted = (split_fields(hashing(*options), "\n") for options in (["--no-filters"], []))
    hashed = zip(present, as_written, converted, strict=True)
    stored = [entry for entry, *found in hashed if entry.object_id in found or _is_as_git_wrote_it(clone, entry)]
    for entry in stored:  # git writes no file that it takes to be up to date
        agent_files.remove(clone.top.checkout, str(_within_top(clone, entry)))
    paths = join_fields(entry.path for entry in stored)
    writing = ("checkout-index", "--index", "--force", "--stdin", "-z")
    try:
        clone.git(*writing, writes=True, stdin=paths, config=clone.settings.filters)
    except GitError as error:
        clone.git(*writing, writes=True, stdin=paths, config=switched_off(clone))
        raise CannotClone(f"A content filter fails in the sandbox. {error}") from None


def _is_as_git_wrote_it(clone: Clone, entry: IndexEntry) -> bool:
    """Compare a file with what git writes when no filter runs. Mixed line endings can't be converted back."""
    showing = ("cat-file", "--filters", f"--path={entry.path}", entry.object_id)
    written = clone.git(*showing, config=switched_off(clone))
    return agent_files.read(clone.top.checkout, str(_within_top(clone, entry)), len(written)) == written


def _try_out(clone: Clone, name: str, files: Sequence[IndexEntry]) -> None:
    """Run the filter both ways with no more than a check has, and compare with the user's own file.

    Some filters that lack their key report nothing, and hand on what they were given.
    """
    users_own = _unchanged_in_source(clone, files)
    entry = users_own or files[0]
    line_endings = {key: text for key, text in clone.settings.values.items() if key in ("core.autocrlf", "core.eol")}
    with attributes.scratch_folder() as scratch:
        store = scratch / "repository"
        history.initialise(store, entry.object_id, clone.source, history.filter_config(clone.settings))
        place = dict.fromkeys(("GIT_DIR", "GIT_COMMON_DIR"), str(store)) | {"GIT_WORK_TREE": str(clone.folder)}

        git = partial(
            git_bytes,
            clone.top.checkout,
            opening=[scratch],
            submodule=clone.folder,
            config=clone.settings.filters | line_endings,
            env=place,
        )
        git("hash-object", "-w", "--no-filters", "--stdin", stdin=clone.git("cat-file", "blob", entry.object_id))
        smudged = git("cat-file", "--filters", f"--path={entry.path}", entry.object_id)
        content = _read(clone.project.checkout, _within_top(clone, entry)) if users_own else smudged
        cleaned = git("hash-object", "--stdin", f"--path={entry.path}", stdin=content).decode().strip()
    if cleaned != entry.object_id and smudged != content:
        raise _failed(name, f"It does not give {clone.name_of(entry.path)} as the project's folder has it.")


def _unchanged_in_source(clone: Clone, files: Sequence[IndexEntry]) -> IndexEntry | None:
    """Return one of the files that the project's folder has in the same version, and with no edits."""
    source = Clone(clone.project, clone.source, clone.project, clone.source.checkout, clone.source.own)
    with suppress(GitError):  # the project's folder may be on a branch that lacks the submodule
        same = set(parse_index(source.git("ls-files", "--stage", "-z")))
        listing = ("diff-files", "--name-only", "--ignore-submodules", "-z")
        edited = set(split_fields(source.git(*listing, config=switched_off(clone))))
        candidates = (entry for entry in files if entry in same and entry.path not in edited)
        root = clone.project.checkout
        return next((each for each in candidates if is_plain_file(root, _within_top(clone, each))), None)
    return None


def _within_top(clone: Clone, entry: IndexEntry) -> PurePath:
    return clone.folder.relative_to(clone.top.checkout) / entry.path


def _read(root: Path, name: PurePath) -> bytes:
    with open_file(root, name) as file:
        return file.read()


def _failed(name: str, cause: str) -> CannotClone:
    said = f"The git filter {name!r} does not work in the sandbox, which has no network and none of the user's keys."
    return CannotClone(git_failures.joined(said, cause, "An admin can add a file that it needs to ADE_SANDBOX_PATHS."))
