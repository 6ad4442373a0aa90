"""What programs outside the system's folders need in order to run. Only named parts of an installation are shown."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from adeproj.sandbox.filesystem import system
from adeproj.sandbox.filesystem.mounts import Trail, follow

_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
# Credentials lie beside these: in .cargo/credentials.toml, etc/npmrc, .condarc or pip.conf.
_PARTS = (
    *_PROGRAM_FOLDERS,
    *("lib", "lib64", "libexec", "include", "share", "pyvenv.cfg", "ssl/cacert.pem", "Cellar", "opt"),
    *("versions", "version", "plugins", "pyenv.d", "rbenv.d", "installs", "envs", "tools/image", "tools/user"),
)
_SHOWN_WHOLE_IF_IT_HAS = ("pkg/tool", "lib/jvm.cfg")  # Go and Java
# They look in the home, which in a sandbox is the chat's.
_MANAGERS = {
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "VOLTA_HOME": ".volta",
    "RUSTUP_HOME": ".rustup",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
}
_DOWNLOADS = ("RUSTUP_HOME", "UV_PYTHON_INSTALL_DIR")  # they hold toolchains, and nothing else
_ONLY_SYSTEM_LINKS = (Path("/usr/bin"), Path("/usr/sbin"))


class Toolchains:
    """A path that touches a folder in which agents write is passed over, since they choose where it leads."""

    def __init__(self, agents_folders: frozenset[Path], private: tuple[Path, ...]) -> None:
        self._agents_folders, self._private = agents_folders, private
        self._not_installations = {Path("/"), Path.home().resolve()}

    def distrusting(self, folder: Path) -> "Toolchains":
        """Return the same toolchains, with one more folder in which agents write."""
        return Toolchains(self._agents_folders | {folder}, self._private)

    def on_path(self) -> Iterator[Trail]:
        seen: set[Path] = set()
        for entry in dict.fromkeys(os.get_exec_path()):
            if (trail := self.trusted(Path(entry))) and trail.end not in _ONLY_SYSTEM_LINKS:
                yield trail
                for each in (trail, *self._links_in(trail.end)):
                    folder = each.end if each is trail else each.end.parent
                    yield each
                    if folder not in seen:
                        seen.add(folder)
                        yield from self.installation(folder)
        yield from self._existing(*(Path(root) for name, root in manager_variables().items() if name in _DOWNLOADS))

    def program(self, path: Path) -> Iterator[Trail]:
        if trail := self.trusted(path):
            yield trail
            for folder in {trail.end.parent, path.parent}:  # a virtual environment's Python is a link out of it
                if found := self.trusted(folder):
                    yield from self.installation(found.end)

    def installation(self, folder: Path) -> Iterator[Trail]:
        """Of the programs in this folder."""
        root = folder.parent
        if any(folder.is_relative_to(each) for each in system.FOLDERS):
            return
        if "node_modules" in folder.parts:
            yield from self._existing(Path(*folder.parts[: folder.parts.index("node_modules") + 1]))
        elif root.name == "versions":
            yield from self._existing(folder)
        elif folder.name not in _PROGRAM_FOLDERS or root in self._not_installations:
            return
        elif root.name == ".local":  # its `share` holds all of the user's data
            yield from self._existing(root / "lib")
        elif any(os.access(root / mark, os.F_OK) for mark in _SHOWN_WHOLE_IF_IT_HAS):
            yield from self._existing(root)
        else:
            yield from self._existing(*(root / part for part in _PARTS))

    def trusted(self, path: Path) -> Trail | None:
        trail = follow(path) if os.access(path, os.F_OK) else None
        if trail is None or trail.touches(self._agents_folders):
            return None
        return None if any(folder.is_relative_to(trail.end) for folder in self._private) else trail

    def _existing(self, *paths: Path) -> Iterator[Trail]:
        return filter(None, map(self.trusted, paths))

    def _links_in(self, folder: Path) -> Iterator[Trail]:
        """As pipx and npm leave them."""
        with suppress(OSError), os.scandir(folder) as entries:
            links = [Path(entry.path) for entry in entries if entry.is_symlink() and entry.is_file()]
            yield from self._existing(
                *(link for link in links if "/" in str(link.readlink()) and os.access(link, os.X_OK))
            )


def manager_variables() -> dict[str, str]:
    roots = {name: os.environ.get(name) or str(Path.home() / usual) for name, usual in _MANAGERS.items()}
    return {name: root for name, root in roots.items() if os.access(root, os.F_OK)}
