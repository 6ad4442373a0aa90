"""Confining the server's own git in a checkout, where an agent may have left a filter to run or a link to follow."""

from pathlib import Path

from adeproj.sandbox import system
from adeproj.sandbox.mounts import Mounts, follow
from adeproj.sandbox.probe import ISOLATION, sandbox_problem, system_program
from adeproj.sandbox.repository import Repository


def wrapper(checkout: Path, program: Path, *, writes_refs: bool) -> list[str]:
    """What goes before the command. It sees the system's programs and this repository, and has no network."""
    if sandbox_problem():
        return []
    checkout, mounts = checkout.resolve(), Mounts()
    installation = [program, *(program.resolve().parents[1] / part for part in ("lib", "libexec"))]
    for trail in filter(None, map(follow, [*(each for each in system.FOLDERS if each.name != "etc"), *installation])):
        mounts.show(trail)
    mounts.bind(checkout)
    if repository := Repository.of(checkout):
        for folder in repository.borrowed_objects():
            mounts.bind(folder)
        mounts.bind(repository.common, writable=writes_refs)
    return [system_program("bwrap") or "bwrap", *ISOLATION, "--tmpfs", "/tmp", *mounts.arguments(), "--dev", "/dev"]
