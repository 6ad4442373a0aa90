"""Keeping submodules in step when the server moves a checkout.

git leaves a submodule where it was, and the next commit of all changes would then move its pointer back.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from adeproj.core.errors import Conflict, Refusal
from adeproj.projects.clones import filling, lfs, replacing, submodules
from adeproj.projects.clones.clone import GITLINK, Clone
from adeproj.projects.git import failures as git_failures
from adeproj.sandbox.git.repository import LANE_BRANCHES


@contextmanager
def submodules_following(folder: Path, *, must_follow: bool = True) -> Iterator[None]:
    """Check out the new commit of each submodule whose pointer the block moves, if it was at the old one."""
    clone = Clone.at(folder)
    before = _pointers(clone) if (folder / ".gitmodules").exists() else {}
    try:
        yield
    except Refusal:  # a merge that stops at conflicts has moved the other pointers
        with suppress(Refusal):
            _follow(clone, before)
        raise
    with nullcontext() if must_follow else suppress(Refusal):
        _follow(clone, before)


def _pointers(clone: Clone) -> dict[str, str]:
    return {entry.path: entry.object_id for entry in clone.entries if entry.mode == GITLINK}


def _follow(parent: Clone, before: dict[str, str]) -> None:
    if not (parent.folder / ".gitmodules").exists():
        return
    parent = replace(parent)  # its index is read anew
    problems = []
    for submodule in submodules.of_clone(parent):
        clone = submodules.clone_of(parent, submodule)
        if clone and not clone.top.is_lane:
            clone = replace(clone, git_folder=clone.source.own)
        old = before.get(submodule.path)
        if clone and old and old != submodule.commit and (clone.folder / ".git").exists():
            try:
                _move(clone, old, submodule.commit)
            except Refusal as error:
                problems.append(str(error))
    if parent.top.is_lane:
        filling.run_filters(list(filling.add_submodules(parent)))
    if problems:
        raise Conflict(git_failures.joined(*problems))


def _move(clone: Clone, old: str, new: str) -> None:
    # The project's own submodules are read-only to everything else.
    opening = [] if clone.top.is_lane else [clone.git_folder]
    try:
        if clone.git("rev-parse", "HEAD").decode().strip() != old:
            return
        lfs.check_available(clone, old, new)
        replacing.check_move(clone, new, since=old)
        if not clone.git("for-each-ref", "--count=1", f"--contains={old}", "refs/heads", "refs/tags", "refs/remotes"):
            # A commit made on a detached HEAD would be left to `git gc`.
            clone.git("update-ref", f"refs/heads/{LANE_BRANCHES}kept-{old[:10]}", old, writes=True, opening=opening)
        before = _pointers(clone)
        switching = ("checkout", "--quiet", "--detach", "--no-overwrite-ignore", "--no-recurse-submodules", new)
        clone.git(*switching, writes=True, opening=opening, env=lfs.environment_for_move(clone))
    except Refusal as error:
        raise Conflict(
            f"That is done, but the submodule {clone.name_of('.')} can't be moved to {new[:12]}. "
            f"Run `git submodule update` before the next commit. {error}"
        ) from None
    _follow(clone, before)
