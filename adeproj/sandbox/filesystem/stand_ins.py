"""What a sandbox sees in place of the workspace's hidden files."""

import re
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from adeproj.sandbox.confinement import CannotConfine
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.mounts import Mounts
from adeproj.sandbox.git.repository import Repository

NOTICE = "This file is hidden from agents. An owner can hand it over, under Work, Environment."
COVERED_FROM = 20
"""A folder that holds at least so many hidden files, and nothing else, is shown empty."""
MOST_MOUNTS = 1500  # bubblewrap takes 9,000 arguments
_EXCLUDE = "info/exclude"
_SPECIAL_TO_GIT = re.compile(r"[][*\\\s\udc80-\udcff]")
FileWith = Callable[[str], Path]


def hide(mounts: Mounts, files: list[Path], file_with: FileWith) -> dict[Path, int]:
    """Mount a notice on each file, and return the inode of all that was mounted on."""
    mounted = []
    for folder, group in groupby(sorted(files, key=lambda file: file.parent), key=lambda file: file.parent):
        inside = list(group)
        if len(inside) >= COVERED_FROM and len(inside) == len(list(folder.iterdir())):
            mounts.cover(folder)
            mounted.append(folder)
            continue
        for file in inside:
            mounts.bind(file_with(f'{{"hidden": "{NOTICE}"}}\n' if file.suffix == ".json" else f"# {NOTICE}\n"), file)
        mounted += inside
    if len(mounted) > MOST_MOUNTS:
        raise CannotConfine(
            f"The checkout has {len(mounted):,} untracked credential files, such as {mounted[len(mounted) // 2]}, and "
            f"a sandbox can hide {MOST_MOUNTS:,}. Move some out of it."
        )
    return {path: path.stat().st_ino for path in mounted}


def keep_out_of_commits(mounts: Mounts, repository: Repository, files: list[Path], file_with: FileWith) -> None:
    """Have git ignore the hidden files, or `git add -A` would commit their stand-ins."""
    rules = agent_files.read(repository.common, _EXCLUDE, 2**20)
    if rules is not None:
        names = (str(file.relative_to(repository.checkout)) for file in files)
        patterns = [f"/{_SPECIAL_TO_GIT.sub('?', name)}" for name in names]
        text = "\n".join([rules.decode(errors="replace"), *patterns, ""])
        mounts.bind(file_with(text), repository.common / _EXCLUDE)
