"""Everything that a sandbox sees of the machine's files."""

import hashlib
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from adeproj.sandbox.confinement import HOME, CannotConfine, Confinement, Needs
from adeproj.sandbox.filesystem import agent_files, stand_ins, system
from adeproj.sandbox.filesystem.mounts import Mounts, follow
from adeproj.sandbox.filesystem.run_folder import RunFolder
from adeproj.sandbox.filesystem.toolchains import Toolchains
from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git import lane_settings
from adeproj.sandbox.git import pointers as git_pointers
from adeproj.sandbox.git import view as git_view
from adeproj.sandbox.git.repository import Repository
from adeproj.sandbox.git.writing import open_for_writing, without_links
from adeproj.sandbox.logins.copies import Logins

GIT_IDENTITY = git_view.SYSTEM_CONFIG
TMP = Path("/tmp")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")
Stamp = tuple[int, int] | None


class Layout:
    """What is slow to find is found once. What an agent may have changed is looked at for each launch."""

    def __init__(
        self, confinement: Confinement, needs: Needs, run: RunFolder, state_dir: Path, extra_paths: Iterable[Path]
    ) -> None:
        self._confinement, self._needs, self._run = confinement, needs, run
        self._workspace, self._home = confinement.workspace.resolve(), confinement.home or run.home
        self._private = (state_dir.resolve(), Path.home().resolve())
        if self._workspace in self._private:
            raise CannotConfine(f"{self._workspace} holds the server's own files, so no agent can work in it.")
        if confinement.writable and self._holds_the_server():
            raise CannotConfine(
                f"The server runs from {self._workspace}, so an agent that wrote there could change the server. "
                "Install adeproj elsewhere, as with `uv tool install`, to have chats work on this checkout."
            )
        self._others = {path.resolve() for path in confinement.other_workspaces} - {self._workspace}
        agents_folders = frozenset({self._workspace, self._private[0], *self._others})
        self._toolchains = Toolchains(agents_folders, self._private)
        trails = {name: file and self._toolchains.trusted(file) for name, file in needs.logins.items()}
        real_files = {name: trail.end for name, trail in trails.items() if trail}
        self.logins = Logins(self._home, real_files, needs.login_lock)
        self._repository = Repository.of(self._workspace) if confinement.has_repository else None
        self._stamps: dict[Path, Stamp] = {}
        self.watched: dict[Path, Stamp] = {}
        """Replacing one from outside takes its mount away, which would open it to a running process."""
        self.inodes: dict[Path, int] = {}
        """Those of the hidden files, likewise. A write in place leaves the mount where it is."""
        self._clean_configs: dict[tuple[Path, Stamp], Path] = {}
        self._git = git_view.GitView(self._repository, self._toolchains, writable=confinement.writable)
        self._secrets = [*system.secrets(), *self._git.hidden_files()]
        self._fixed = self._programs(extra_paths, agents_folders)
        for place, text in self._git.files().items():
            self._fixed.bind(self._copy_of(text), place)
        self._fixed.bind(run.shared)
        self._fixed.bind(run.tmp, TMP, writable=True)

    def mounts_for(self, program: Path) -> Mounts:
        mounts, self._stamps = Mounts(self._fixed), {}
        if not mounts.shows(program):
            for trail in self._toolchains.program(program):
                mounts.show(trail)
        self._add_workspace(mounts)
        self._add_home(mounts)
        self._add_stand_ins(mounts)
        for path in (*self._private, *self._others, *self._secrets):
            if mounts.shows(path) and path not in system.FOLDERS and path.exists():
                self._hide(mounts, path)
        for name in mounts.tops_below(TMP):  # or the way to a mount would lead through folders that an agent can swap
            if (self._run.tmp / name).is_symlink():
                agent_files.remove(self._run.tmp, name)
            if TMP / name not in mounts:
                mounts.cover(TMP / name)
        return mounts

    def is_outdated(self) -> bool:
        """When a file is replaced from outside, a mount on it is gone, and a mount of it shows the old one."""
        return self._lost_a_stand_in() or any(_stamp(path) != stamp for path, stamp in self._stamps.items())

    def was_laid_open(self) -> bool:
        return self._lost_a_stand_in() or any(_stamp(path) != stamp for path, stamp in self.watched.items())

    def tidy(self) -> None:
        if self._repository and self._confinement.writable:
            self._repository.tidy()
            with suppress(OSError):  # a check, a landing and a push collect again, and say what is missing
                git_pointers.collect(self._repository, self._git.settings)

    def _lost_a_stand_in(self) -> bool:
        return any((_stamp(path) or (0,))[0] != inode for path, inode in self.inodes.items())

    def _holds_the_server(self) -> bool:
        """A virtual environment within it is no matter, since that is kept read-only."""
        imported, own = (Path(entry).resolve() for entry in sys.path), Path(sys.prefix).resolve()
        return any(each.is_relative_to(self._workspace) and not each.is_relative_to(own) for each in imported)

    def _programs(self, extra_paths: Iterable[Path], agents_folders: frozenset[Path]) -> Mounts:
        tools, ours = self._toolchains, Toolchains(frozenset(), self._private)
        certificates = [Path(os.environ[name]) for name in _CERTIFICATES if name in os.environ]
        trails = [
            *map(follow, (*system.FOLDERS, *system.EXTRAS)),
            *tools.on_path(),
            *self._git.trails(),
            *(trail for program in self._needs.programs for trail in tools.program(program)),
            *map(tools.trusted, (*self._needs.files, *certificates)),
            *(trail for trail in map(follow, extra_paths) if trail and not trail.touches(agents_folders)),
            # The server runs these outside the sandbox, so they are read-only even in a workspace.
            *ours.program(Path(sys.executable)),
            *ours.installation(Path(sys.base_prefix, "bin").resolve()),
            follow(Path(__file__).parents[2]),
        ]
        mounts = Mounts()
        for trail in trails:
            if trail and trail.end != Path("/"):
                mounts.show(trail)
        return mounts

    def _add_workspace(self, mounts: Mounts) -> None:
        confinement, repository = self._confinement, self._repository
        if not (trail := follow(confinement.workspace)):
            raise CannotConfine(f"The folder {confinement.workspace} is gone.")
        mounts.show(trail, writable=confinement.writable)
        if repository:
            mounts.bind(without_links(repository.common))
        if repository and not repository.is_disposable:
            self._add_clean_configs(mounts, repository)
        if confinement.writable:
            self._open_workspace(mounts)
        if repository:
            git_view.show_stores(mounts, repository, self._git.settings)

    def _open_workspace(self, mounts: Mounts) -> None:
        confinement, repository = self._confinement, self._repository
        self.tidy()
        inside = [path for path in confinement.read_only if path.is_relative_to(confinement.workspace)]
        kept = [self._workspace / path.relative_to(confinement.workspace) for path in inside]
        pinned = open_for_writing(mounts, repository, kept, lanes_own=lane_settings.PARTS)
        self._stamps |= {path: _stamp(path) for path in pinned}
        if repository and repository.only_branches:
            config = repository.common / "config"
            self._git.prepare_lane(repository, self._clean_configs[config, self._stamps[config]].read_text("utf-8"))

    def _add_clean_configs(self, mounts: Mounts, repository: Repository) -> None:
        for file in (*repository.own_config_files(), *repository.other_config_files()):
            if not without_links(file).exists():
                file.touch()
            self._stamps[file] = stamp = _stamp(file)
            if (file, stamp) not in self._clean_configs:
                self._clean_configs[file, stamp] = self._copy_of(self._git.clean_config(file))
            mounts.bind(self._clean_configs[file, stamp], file)
            if self._confinement.writable or git_config.holds_credentials(file):
                self.watched[file] = stamp

    def _add_home(self, mounts: Mounts) -> None:
        needs = self._needs
        for folder in (self._home.parent, self._home):
            folder.mkdir(0o700, exist_ok=True)
        mounts.bind(self._home, HOME, writable=True)
        for name, source in needs.settings.items():
            if not (trail := source and self._toolchains.trusted(source)):
                agent_files.remove(self._home, name)
                continue
            agent_files.make_mount_point(self._home, name, is_folder=trail.end.is_dir())
            rewritten = needs.rewritten.get(source) if source else None
            mounts.bind(trail.end if rewritten is None else self._copy_of(rewritten), HOME / name)
            mounts.show(trail)  # they may name one another by their full paths
            self._stamps[trail.end] = _stamp(trail.end)
        for name in needs.logins.keys() - self.logins.real_files.keys():
            agent_files.remove(self._home, name)
        self.logins.keep_in_step()
        self._git.prepare_home(self._home)
        for name, text in needs.copies.items():
            agent_files.write(self._home, name, text.encode())

    def _add_stand_ins(self, mounts: Mounts) -> None:
        """Show other text in place of the user's rewritten settings, and of the workspace's hidden files."""
        for file, text in self._needs.rewritten.items():
            if mounts.shows(real := file.resolve()):
                mounts.bind(self._copy_of(text), real)
        hidden = [file for file in self._confinement.hidden if file.is_file() and file.resolve() == file]
        self.inodes = stand_ins.hide(mounts, hidden, self._copy_of)
        if hidden and self._repository:
            stand_ins.keep_out_of_commits(mounts, self._repository, hidden, self._copy_of)

    def _hide(self, mounts: Mounts, path: Path) -> None:
        if path.is_dir():
            mounts.cover(path)
        else:
            mounts.bind(self._copy_of(""), path)
            self._stamps[path] = _stamp(path)

    def _copy_of(self, text: str) -> Path:
        file = self._run.path / hashlib.sha256(text.encode()).hexdigest()
        if not file.exists():
            file.write_text(text, encoding="utf-8")
        return file


def _stamp(path: Path) -> Stamp:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, 0 if path.is_dir() else found.st_mtime_ns
