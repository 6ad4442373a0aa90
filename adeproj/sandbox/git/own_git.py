"""Confining the server's own git in a checkout, where an agent may have left a filter to run or a link to follow."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from adeproj.sandbox.filesystem import system
from adeproj.sandbox.filesystem.mounts import Mounts, follow
from adeproj.sandbox.filesystem.toolchains import Toolchains, manager_variables
from adeproj.sandbox.git import lfs_store
from adeproj.sandbox.git import programs as git_programs
from adeproj.sandbox.git import secrets as git_secrets
from adeproj.sandbox.git import view as git_view
from adeproj.sandbox.git.repository import Repository
from adeproj.sandbox.git.settings import LFS, GitSettings
from adeproj.sandbox.git.writing import open_for_writing
from adeproj.sandbox.probe import ISOLATION, sandbox_problem, system_program

Writes = Literal["refs", "checkout"]
"""`refs` opens the whole repository, so it is for commands that read no work tree. `checkout` is an agent's rights."""
_SETTINGS = Path("/run/ade/settings")


@dataclass(frozen=True)
class Plan:
    wrapper: list[str] = field(default_factory=list)
    """What goes before the command. It is empty where there is no sandbox."""
    config: dict[str, str] = field(default_factory=dict)
    """The user's settings that the command needs."""
    lfs_config: dict[str, str] = field(default_factory=dict)
    """Where Git LFS reads and writes for the checkout. A submodule has its own."""


def plan(
    checkout: Path,
    program: Path,
    writes: Writes | None,
    folders: Iterable[Path],
    extra_paths: Iterable[Path],
    *,
    needs_settings: bool,
) -> Plan:
    """Plan a command that sees the system's programs, the filters' and this repository, and has no network."""
    checkout = checkout.resolve()
    repository = Repository.of(checkout)
    settings = GitSettings.of(repository) if needs_settings else GitSettings()
    author = settings.author | {"commit.gpgSign": "false"} if writes else {}
    if sandbox_problem():
        return Plan(config=author | (settings.filters if writes else {}))
    mounts = Mounts()
    toolchains = Toolchains(frozenset({repository.project if repository else checkout}), (Path.home().resolve(),))
    _show_programs(mounts, program, settings, toolchains, extra_paths)
    for name, file in git_view.account_files(settings, toolchains).items():
        mounts.bind(file, _SETTINGS / "git" / name)
    mounts.bind(checkout, writable=writes == "checkout")
    lfs_config = lfs_store.FOR_READING
    filters = settings.filters_for_reading
    if repository:
        mounts.bind(repository.common, writable=writes == "refs")
        if writes == "checkout":
            _open_checkout(mounts, repository)
            lfs_config = lfs_store.sandbox_settings(repository, settings)
            filters = settings.filters
        git_view.show_stores(mounts, repository, settings)
        if needs_settings and writes != "refs":
            git_secrets.hide(mounts, repository, settings)
    for folder in folders:
        mounts.bind(folder, writable=True)
    env = manager_variables() | {"XDG_CONFIG_HOME": str(_SETTINGS), "HOME": "/tmp"}
    variables = [word for name, value in env.items() for word in ("--setenv", name, value)]
    files = ["--tmpfs", "/tmp", *mounts.arguments(), "--proc", "/proc", "--dev", "/dev"]
    return Plan([system_program("bwrap") or "bwrap", *ISOLATION, *variables, *files], author | filters, lfs_config)


def _show_programs(
    mounts: Mounts, program: Path, settings: GitSettings, toolchains: Toolchains, extra_paths: Iterable[Path]
) -> None:
    installation = [program, *(program.resolve().parents[1] / part for part in ("lib", "libexec"))]
    folders = [*(each for each in system.FOLDERS if each.name != "etc"), *system.PROGRAM_SETTINGS]
    trails = list(git_programs.trails_of(git_programs.of_filters(settings), toolchains))
    if settings.filter_names - {LFS}:  # a script may start any program, but a folder may hold another project
        trails += [*toolchains.on_path(), *filter(None, map(toolchains.trusted, filter(Path.is_file, extra_paths)))]
    for trail in filter(None, [*trails, *map(follow, [*folders, *installation])]):
        mounts.show(trail)


def _open_checkout(mounts: Mounts, repository: Repository) -> None:
    repository.tidy()
    submodules = [folder / "config" for folder in repository.lanes_submodules()]
    memory = [] if repository.is_servers else [repository.checkout / ".ade"]
    open_for_writing(mounts, repository, filter(Path.exists, [*repository.own_config_files(), *submodules, *memory]))
