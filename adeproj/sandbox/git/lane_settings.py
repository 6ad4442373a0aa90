"""A lane's own copies of the repository's configuration and hooks, and its own stash.

Tools such as husky and pre-commit write to the first two when they are installed. Only git in the lane's sandboxes
reads the copies, so nothing that is written there reaches the user's git, the server's or a check.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath

from adeproj.core.system.files import write_atomically
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.plain_files import open_folder
from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git.repository import Repository

LARGEST_CONFIG = 4 * 1024 * 1024
PARTS = ("config", "hooks", "refs", "logs")
_SHARED_REFS = ("heads", "tags", "remotes")
_LOGGED_COMMIT = re.compile(r"^[0-9a-f]+ ([0-9a-f]{40}|[0-9a-f]{64}) ")
_PACKED_STASH = re.compile(rb"^([0-9a-f]+) refs/stash$", re.MULTILINE)
_LARGEST_PACKED_REFS = 256 * 1024 * 1024
_STASH_LOG = "logs/refs/stash"
_USERS_STASH = "The user's own stash. Leave it."


def update_config(repository: Repository, text: str) -> None:
    """Bring the copy up to date with the repository's configuration, and keep what was set in the lane."""
    given = repository.servers_folder / "given-config"
    before = given.read_bytes() if given.exists() else b""
    copy = agent_files.read(repository.lanes_folder, "config", LARGEST_CONFIG)
    if copy is not None and before == text.encode():
        return
    known = set(git_config.parse(before))
    added = [entry for entry in git_config.parse(copy or b"") if entry not in known]
    merged = git_config.overridden(git_config.parse(text.encode()), added)
    agent_files.write(repository.lanes_folder, "config", git_config.as_text(merged).encode())
    _remember(given, text.encode())


def update_hooks(repository: Repository, hooks: Mapping[str, bytes | Path]) -> None:
    """Bring the copies up to date with the repository's hooks, each of which is a script's text or a link's target."""
    folder = repository.lanes_folder / "hooks"
    given = repository.servers_folder / "given-hooks"
    for gone in {file.name for file in given.glob("[!.]*")} - hooks.keys():
        agent_files.remove(folder, gone)
        (given / gone).unlink(missing_ok=True)
    for name, hook in hooks.items():
        content = hook if isinstance(hook, bytes) else os.fsencode(hook)
        if os.path.lexists(folder / name) and (given / name).exists() and (given / name).read_bytes() == content:
            continue
        agent_files.remove(folder, name)
        if isinstance(hook, bytes):
            write_atomically(folder / name, hook, mode=0o755)
        else:
            (folder / name).symlink_to(hook)
        _remember(given / name, content)


def link_refs(repository: Repository) -> None:
    """Give the lane a stash of its own, which hooks such as lint-staged need. All other refs stay the repository's."""
    for name in ("refs", "logs/refs"):
        shared = {*_SHARED_REFS, *(each.name for each in (repository.common / name).glob("*") if each.is_dir())}
        with open_folder(repository.lanes_folder, PurePath(name), make=True) as folder:
            for kind in shared:
                target = str(repository.common / name / kind)
                with suppress(OSError):
                    if os.readlink(kind, dir_fd=folder) != target:  # the project's folder has moved
                        os.unlink(kind, dir_fd=folder)
                with suppress(FileExistsError):
                    os.symlink(target, kind, dir_fd=folder)
    _keep_packed_stash(repository)


def stashed_commits(repository: Repository) -> list[str]:
    """Return the entries of the lane's own stash."""
    lines = _stash_log(repository).decode(errors="replace").splitlines()
    return [found[1] for line in lines if (found := _LOGGED_COMMIT.match(line)) and not line.endswith(_USERS_STASH)]


def _keep_packed_stash(repository: Repository) -> None:
    """git deletes an empty stash from `packed-refs`, which a lane can't write. So one that is there stays an entry."""
    packed = agent_files.read(repository.common, "packed-refs", _LARGEST_PACKED_REFS) or b""
    if (found := _PACKED_STASH.search(packed)) and not _stash_log(repository):
        commit = found[1].decode()
        entry = f"{'0' * len(commit)} {commit} adeproj <> 1 +0000\t{_USERS_STASH}\n"
        agent_files.write(repository.lanes_folder, _STASH_LOG, entry.encode())


def _stash_log(repository: Repository) -> bytes:
    return agent_files.read(repository.lanes_folder, _STASH_LOG, LARGEST_CONFIG) or b""


def _remember(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, content)
