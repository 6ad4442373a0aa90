"""Keeping a move from deleting a submodule's folder or an ignored file.

To write a file or a link where one of those lies, git removes it with all that is in it, unasked.
"""

import os
from pathlib import Path

from adeproj.core.errors import Conflict
from adeproj.projects.clones.clone import GITLINK, Clone, IndexEntry
from adeproj.projects.git import split_fields


def check_move(clone: Clone, commit: str, *, since: str | None = None) -> None:
    """Refuse if writing the commit's files would delete what git does not track. With `since`, only changes count."""
    entries = _changed(clone, since, commit) if since else _all(clone, commit)
    for entry in entries:
        place = clone.folder / entry.path
        if entry.is_blob and os.path.isdir(place) and place.resolve() == place:  # noqa: PTH112
            _refuse_repositories_in(clone, place)
    _refuse_untracked(clone, {entry.path for entry in entries if entry.is_blob})


def check_replay(clone: Clone, *revisions: str) -> None:
    """Refuse if a rebase would delete a repository's folder with one of the commits that it applies."""
    log = ("log", "--format=", "--name-only", "--diff-filter=AT", "--no-renames", "--no-merges", "-z")
    added = set(split_fields(clone.git(*log, *revisions, "--"))) - {""}
    for path in added:
        place = clone.folder / path
        if place.is_dir() and place.resolve() == place:
            touching = clone.git("rev-list", "--full-history", *revisions, "--", f":(literal){path}")
            for commit in split_fields(touching, "\n"):
                check_move(clone, commit, since="HEAD")
    _refuse_untracked(clone, added)


def _refuse_untracked(clone: Clone, written: set[str]) -> None:
    present = {path for path in written if (clone.folder / path).is_file()}
    if untracked := present and present - set(split_fields(clone.git("ls-files", "-z"))):
        raise Conflict(f"That would overwrite {min(untracked)}, which git does not track. Move it elsewhere first.")


def _refuse_repositories_in(clone: Clone, folder: Path) -> None:
    links = (clone.folder / entry.path for entry in clone.entries if entry.mode == GITLINK)
    filled = [link for link in links if link.is_relative_to(folder) and link.is_dir() and any(link.iterdir())]
    # A submodule that an earlier commit removed is in no index, but its folder has stayed.
    left = (Path(here) for here, folders, files in os.walk(folder) if ".git" in (*folders, *files))
    if found := next(iter(filled), None) or next(left, None):
        raise Conflict(
            f"That would put a file or a link at {clone.name_of(str(folder))}, and delete the submodule's folder "
            f"{clone.name_of(str(found))} with all that is in it. Move that folder elsewhere first."
        )


def _all(clone: Clone, commit: str) -> list[IndexEntry]:
    rows = (row.partition("\t") for row in split_fields(clone.git("ls-tree", "-r", "--full-tree", "-z", commit)))
    return [IndexEntry(path, *about.split()[::2]) for about, _, path in rows]


def _changed(clone: Clone, before: str, after: str) -> list[IndexEntry]:
    fields = split_fields(clone.git("diff-tree", "-r", "--ignore-submodules=none", "-z", before, after, "--"))
    return [IndexEntry(path, *about.split()[1:4:2]) for about, path in zip(fields[::2], fields[1::2], strict=True)]
