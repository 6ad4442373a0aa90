"""Keeping `.ade/` out of the project's commits."""

import os
from contextlib import suppress
from pathlib import Path, PurePath

from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.plain_files import open_folder
from adeproj.sandbox.git.repository import LANES, Repository

# git looks into `cto`, so that the .gitignore there can let a file such as identity.yaml be tracked.
RULES = b"# adeproj's lanes and memory\n/.ade/*\n!/.ade/cto/\n/.ade/cto/*\n"


def ignore_servers_folder(root: Path) -> None:
    """Write the rules into `info/exclude`, which `git clean` and `git stash --all` leave alone.

    The lanes' folder gets a .gitignore too, since the repository's own .gitignore overrides `info/exclude`.
    """
    with suppress(OSError):  # each of the two is nearly always enough
        if repository := Repository.of(root):
            _add_rules(repository.common)
    with suppress(OSError), open_folder(root, LANES):
        agent_files.write((root / LANES), ".gitignore", b"*\n")


def _add_rules(git_folder: Path) -> None:
    with open_folder(git_folder, PurePath("info"), make=True) as info:
        flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK
        descriptor = os.open("exclude", flags, 0o666, dir_fd=info)
    with os.fdopen(descriptor, "rb+") as file:
        present = file.read()
        if RULES not in present:
            file.write(b"\n" * bool(present and not present.endswith(b"\n")) + RULES)
