"""A lane's own copies of the repository's configuration and hooks, and its own stash.

Tools such as husky and pre-commit write to the first two when they are installed. Only git in the lane's sandboxes reads the
copies, so nothing that is written there reaches the user's git, the server's or a check.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath

from adeproj.core.files import write_atomically
from adeproj.sandbox import agent_files, git_config
from adeproj.sandbox.plain_files import open_folder
from adeproj.sandbox.repository import Repository

LARGEST_CONFIG = 4 * 1024 * 1024
PARTS = ("config", "hooks", "refs", "logs")
_SHARED_REFS = ("heads", "tags", "remotes")
_LOGGED_COMMIT = re.compile(r"^[0-9a-f]+ ([0-9a-f]{40}|[0-9a-f]{64}) ", re.MULTILINE)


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
                with suppress(FileExistsError):
                    os.symlink(repository.common / name / kind, kind, dir_fd=folder)


def stashed_commits(repository: Repository) -> list[str]:
    """Return the entries of the lane's own stash."""
    log = agent_files.read(repository.lanes_folder, "logs/refs/stash", LARGEST_CONFIG) or b""
    return _LOGGED_COMMIT.findall(log.decode(errors="replace"))


def _remember(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, content)
