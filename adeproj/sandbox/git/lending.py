"""Lending a lane or a check a virtual environment of the project's folder, from which a hook or a filter runs.

A plain chat could swap that folder for a link while a sandbox is being built. So a sandbox is shown hard links to its
files instead, which are kept where no agent can write.
"""

import os
import stat
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.plain_files import link_or_copy, open_folder
from adeproj.sandbox.git.repository import Repository

_FOLDER = "environments"


def lend(repository: Repository, project: Path, programs: Iterable[Path]) -> None:
    """Keep the environment of each program that lies in the project's folder, unless it is kept already."""
    for environment in {program.parent.parent for program in programs}:
        is_inside = project in environment.parents and ".." not in environment.parts
        kept = repository.servers_folder / _FOLDER / quote(str(environment), safe="")
        if is_inside and not kept.exists() and (environment / "pyvenv.cfg").is_file():
            kept.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=repository.servers_folder))
            try:
                with suppress(OSError):  # the program is then missing, which its hook or filter reports
                    _link_tree(project, environment.relative_to(project), draft)
                    draft.rename(kept)
            finally:
                agent_files.remove(draft.parent, draft.name)


def lent_to(repository: Repository) -> dict[Path, Path]:
    """Return each kept environment by the path at which it is shown."""
    kept = (repository.servers_folder / _FOLDER).glob("*") if repository.is_servers else ()
    return {Path(unquote(folder.name)): folder for folder in kept}


def _link_tree(root: Path, name: Path, into: Path) -> None:
    with open_folder(root, name) as top:
        for here, folders, files, descriptor in os.fwalk(dir_fd=top):
            (into / here).mkdir(exist_ok=True)
            for entry in (*folders, *files):
                _link(descriptor, entry, into / here / entry)


def _link(folder: int, name: str, target: Path) -> None:
    mode = os.lstat(name, dir_fd=folder).st_mode
    if stat.S_ISDIR(mode):
        target.mkdir()
    elif stat.S_ISLNK(mode):
        target.symlink_to(os.readlink(name, dir_fd=folder))
    elif stat.S_ISREG(mode):
        link_or_copy(folder, name, target)
