"""Bringing the LFS objects that commits point to from sandboxes' stores into the project's.

git-lfs also stores each draft that `git status` or `git diff` looks at. Those stay behind, and go with the lane.
"""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from adeproj.sandbox.git import lfs_store, own_git
from adeproj.sandbox.git.repository import Repository
from adeproj.sandbox.git.settings import GitSettings

SECONDS = 30
_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n"
_LISTING = ("rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any")


def collect(repository: Repository, settings: GitSettings, *, everywhere: bool = False) -> None:
    """Copy what was committed in sandboxes to the project's store: in this checkout, or in all of the repository's."""
    target = lfs_store.projects_store(repository, settings)
    folders = [repository.common, *repository.common.glob("worktrees/*")] if everywhere else [repository.own]
    stores = map(lfs_store.private_store, folders)
    new = [(store, name) for store in stores for name in store.object_ids() if not target.has(name)]
    blobs = [_pointer_blob(name, store.size_of(name), settings) for store, name in new]
    # An extension adds lines to a pointer, whose blob is then unknown.
    has_extension = any(key.startswith("lfs.extension.") for key in settings.values)
    wanted = set(blobs) if has_extension or not new else _committed(repository, set(blobs))
    for (store, name), blob in zip(new, blobs, strict=True):
        # The user's own git may commit what a plain chat has staged in their folder.
        if (blob in wanted or store.root == repository.common) and not target.has(name):
            target.take(name, store)


def _pointer_blob(object_id: str, size: int | None, settings: GitSettings) -> str:
    pointer = _POINTER.format(object_id, size).encode()
    algorithm = "sha256" if settings.values.get("extensions.objectformat") == "sha256" else "sha1"
    return hashlib.new(algorithm, b"blob %d\0%s" % (len(pointer), pointer)).hexdigest()


def _committed(repository: Repository, blobs: set[str]) -> set[str]:
    """Return the blobs that a commit has. If git can't tell, those in doubt are kept."""
    with suppress(OSError, subprocess.SubprocessError):
        # A draft has no blob, which is quick to find. A commit that a remote has needs no copy here.
        if blobs := blobs & _objects(repository, "--stdin", stdin=blobs):
            blobs &= _objects(repository, "--all", "--reflog", "--not", "--remotes")
    return blobs


def _objects(repository: Repository, *args: str, stdin: Iterable[str] = ()) -> set[str]:
    program = Path(shutil.which("git") or "git").absolute()
    wrapper = own_git.plan(repository.checkout, program, None, (), (), needs_settings=False).wrapper
    place = {"GIT_DIR": str(repository.own), "GIT_COMMON_DIR": str(repository.common), "GIT_WORK_TREE": "/"}
    listed = subprocess.check_output(
        [*wrapper, program, "--no-replace-objects", "-c", "core.fsmonitor=false", *_LISTING, *args],
        env={"PATH": os.environ.get("PATH", os.defpath), **place},
        cwd="/",
        input="".join(f"{line}\n" for line in stdin).encode(),
        stderr=subprocess.DEVNULL,
        timeout=SECONDS,
    )
    return set(listed.decode().split())
