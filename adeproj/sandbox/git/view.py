"""What a sandbox is shown so that git works in it as it does for the user."""

from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from adeproj.sandbox.confinement import HOME
from adeproj.sandbox.filesystem.mounts import Mounts, Trail
from adeproj.sandbox.filesystem.toolchains import Toolchains
from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git import hooks as git_hooks
from adeproj.sandbox.git import lane_settings, lending, lfs_store, pre_commit
from adeproj.sandbox.git import programs as git_programs
from adeproj.sandbox.git.repository import Repository
from adeproj.sandbox.git.settings import LFS, GitSettings
from adeproj.sandbox.git.writing import without_links

SYSTEM_CONFIG = HOME.parent / "gitconfig"
ACCOUNT_FILES = {"core.excludesfile": "ignore", "core.attributesfile": "attributes"}
"""Without them, `git add -A` would take in what the user keeps out of every repository, or filters in all of them."""


def show_stores(mounts: Mounts, repository: Repository, settings: GitSettings) -> None:
    """Show, read-only, what a repository uses from outside itself. This is for agents and the server's git alike."""
    for folder in repository.borrowed_objects():
        mounts.bind(folder)
    for link, packs in repository.borrowed_packs().items():
        mounts.cover(link.parent)
        mounts.bind(without_links(packs), link)
    for place, kept in lending.lent_to(repository).items():
        mounts.bind(kept, place)
    lfs_store.show_projects_store(mounts, repository, settings)


def account_files(settings: GitSettings, toolchains: Toolchains) -> dict[str, Path]:
    """Return those of `ACCOUNT_FILES` that exist, by name."""
    trails = {name: toolchains.trusted(settings.account_file(key, name)) for key, name in ACCOUNT_FILES.items()}
    return {name: trail.end for name, trail in trails.items() if trail and trail.end.is_file()}


class GitView:
    """An agent's view. Without a repository, it has the user's name and ignore rules, and no filter or hook."""

    def __init__(self, repository: Repository | None, toolchains: Toolchains, *, writable: bool) -> None:
        self._repository = repository
        self._toolchains = toolchains.distrusting(repository.project) if repository else toolchains
        self._writable = writable
        self._runs_hooks = bool(repository and writable and not repository.is_disposable)
        self.settings = GitSettings.of(repository)
        self._hook_environments = (
            pre_commit.installed_for(repository.project) if repository and self._runs_hooks else []
        )

    def files(self) -> dict[Path, str]:
        """Return the text of each file of settings, by its place in the sandbox."""
        found = account_files(self.settings, self._toolchains)
        places = {key: HOME.parent / f"git{name}" for key, name in ACCOUNT_FILES.items()}
        config = self.settings.author | git_config.NO_UPKEEP | git_config.NO_EDITOR
        config |= {key: str(place) for key, place in places.items()}
        config |= self._filters(self.settings) if self._repository else {}
        texts = {name: file.read_text(errors="replace") for name, file in found.items()}
        copies = {places[key]: texts.get(name, "") for key, name in ACCOUNT_FILES.items()}
        return copies | {SYSTEM_CONFIG: git_config.as_text(config.items())}

    def trails(self) -> Iterator[Trail]:
        """Yield the programs of the filters and hooks that lie outside the project."""
        if not self._repository:
            return
        programs = git_programs.of_filters(self.settings)
        if self._runs_hooks:
            programs |= self._hook_interpreters(self._repository)
            programs |= {program for row in self._hook_environments for program in pre_commit.programs_in(row)}
            folders = [Path(path) for _, _, path in self._hook_environments]
            paths = [*git_hooks.outside_paths(self._repository, self.settings), *folders]
            yield from filter(None, map(self._toolchains.trusted, paths))
        yield from git_programs.trails_of(programs, self._toolchains)

    def hidden_files(self) -> list[Path]:
        """Return the files among those trails that may hold a credential."""
        return [Path(path, ".git/config") for _, _, path in self._hook_environments]

    def clean_config(self, file: Path) -> str:
        """Return the text that stands in for one of the repository's configuration files."""
        entries = git_config.without_credentials(git_config.parse(file.read_bytes()))
        if (repository := self._repository) and file == repository.common / "config":
            settings = GitSettings.of(repository)
            lfs = lfs_store.sandbox_settings(repository, settings) if self._writable else lfs_store.FOR_READING
            overrides = dict(lfs) if LFS in settings.filter_names else {}
            overrides |= {key: text for key, text in self._filters(settings).items() if key in dict(entries)}
            entries = [entry for entry in entries if entry[0] != git_hooks.HOOKS_PATH]
            if (hooks := git_hooks.folder_of(repository, settings)) != repository.common / "hooks":
                overrides[git_hooks.HOOKS_PATH] = str(hooks)
            entries = git_config.overridden(entries, git_config.without_credentials(overrides.items()))
        elif repository and file.parent in repository.lanes_submodules():
            entries = git_config.overridden(entries, lfs_store.private_settings(file.parent).items())
        return git_config.as_text(entries)

    def prepare_lane(self, repository: Repository, config: str) -> None:
        """Give a lane its own configuration, hooks and stash, and the environment from which the hooks run."""
        repository.servers_folder.mkdir(exist_ok=True)
        with FileLock(repository.servers_folder / "lock"):  # several sandboxes may start in a lane at once
            lane_settings.update_config(repository, config)
            lane_settings.update_hooks(repository, git_hooks.for_lane(repository))
            lane_settings.link_refs(repository)
            lending.lend(repository, repository.project, self._hook_interpreters(repository))

    def prepare_home(self, home: Path) -> None:
        if self._hook_environments:
            pre_commit.add_to_home(home, self._hook_environments)

    def _filters(self, settings: GitSettings) -> dict[str, str]:
        return settings.filters if self._writable else settings.filters_for_reading

    def _hook_interpreters(self, repository: Repository) -> set[Path]:
        """Only a hook that no agent can write may name one."""
        folders = git_hooks.outside_paths(repository, self.settings)[:1]
        trusted = (each for each in folders if each == repository.common / "hooks" or self._toolchains.trusted(each))
        return {program for folder in trusted for program in pre_commit.interpreters(folder)}
