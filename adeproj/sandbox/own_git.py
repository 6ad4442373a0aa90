"""Confining the server's own git in a checkout, where an agent may have left a filter to run or a link to follow."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from adeproj.sandbox import git_config, system
from adeproj.sandbox.mounts import Mounts, follow
from adeproj.sandbox.probe import ISOLATION, sandbox_problem, system_program
from adeproj.sandbox.repository import Repository
from adeproj.sandbox.toolchains import Toolchains
from adeproj.sandbox.writing import open_for_writing

Writes = Literal["refs", "checkout"]
"""`refs` opens the whole repository, so it is for commands that read no work tree. `checkout` is an agent's rights."""
_SETTINGS = Path("/run/ade/settings")


def wrapper(checkout: Path, program: Path, writes: Writes | None, folders: Iterable[Path]) -> list[str]:
    """What goes before the command. It sees the system's programs and this repository, and has no network."""
    if sandbox_problem():
        return []
    checkout, mounts = checkout.resolve(), Mounts()
    installation = [program, *(program.resolve().parents[1] / part for part in ("lib", "libexec"))]
    for trail in filter(None, map(follow, [*(each for each in system.FOLDERS if each.name != "etc"), *installation])):
        mounts.show(trail)
    mounts.bind(checkout, writable=writes == "checkout")
    for folder in folders:
        mounts.bind(folder, writable=True)
    if repository := Repository.of(checkout):
        for folder in repository.borrowed_objects():
            mounts.bind(folder)
        mounts.bind(repository.common, writable=writes == "refs")
        if writes == "checkout":
            _open_checkout(mounts, repository)
    bwrap = [system_program("bwrap") or "bwrap", *ISOLATION, "--setenv", "XDG_CONFIG_HOME", str(_SETTINGS)]
    return [*bwrap, "--tmpfs", "/tmp", *mounts.arguments(), "--dev", "/dev"]


def _open_checkout(mounts: Mounts, repository: Repository) -> None:
    repository.tidy()
    kept = [*repository.own_config_files(), *([] if repository.only_branches else [repository.checkout / ".ade"])]
    open_for_writing(mounts, repository, filter(Path.exists, kept))
    if ignored := git_config.ignore_file(Toolchains(frozenset({repository.checkout}), ()).trusted):
        mounts.bind(ignored, _SETTINGS / "git/ignore")
