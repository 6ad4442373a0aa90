"""The folders in which a person works on one repository."""

import os
import subprocess
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

from adeproj.core.errors import Refusal

_real_path = lru_cache(os.path.realpath)


@dataclass(frozen=True)
class Checkouts:
    main: Path
    folders: frozenset[Path]
    """The main checkout and its worktrees."""

    @classmethod
    def around(cls, folder: Path) -> Self:
        top = git(folder, "rev-parse", "--show-toplevel")
        if top.returncode:
            raise Refusal(f"{folder} is not in a git checkout. Name the project's folder with --project.")
        own = Path(top.stdout.removesuffix("\n")).resolve()
        entries = [each.split("\n") for each in git(own, "worktree", "list", "--porcelain").stdout.split("\n\n")]
        listed = [
            Path(each[0].removeprefix("worktree ")).resolve() for each in entries if each[0] and "bare" not in each
        ]
        return cls(listed[0] if own in listed else own, frozenset({own, *listed}))

    def hold(self, folder: str) -> bool:
        """Tell whether a folder, which may be gone by now, is in one of the checkouts."""
        is_path = folder.startswith("/") and "\0" not in folder
        return is_path and any(map(Path(_real_path(folder)).is_relative_to, self.folders))


def git(folder: Path, *args: str) -> subprocess.CompletedProcess[str]:
    """Run git as the user. The server's own way to run it needs Django."""
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *args]
    try:
        return subprocess.run(command, capture_output=True, text=True, errors="surrogateescape", check=False)
    except OSError as error:
        raise Refusal(f"git can't be started: {error.strerror}.") from None
