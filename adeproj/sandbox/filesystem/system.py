"""The system's own folders, without what only a privileged user could read in them."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

FOLDERS = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/nix/store")))
# Programs size their thread pools by the first, and the others keep /etc/ssl whole on some systems.
EXTRAS = tuple(map(Path, ("/sys/devices/system/cpu", "/var/lib/ca-certificates", "/var/cache/fontconfig")))
PROGRAM_SETTINGS = tuple(map(Path, ("/etc/alternatives", "/etc/ld.so.cache")))
"""The parts of /etc by which programs such as awk, and their libraries, are found."""
_SETTINGS = ("/etc", "/usr/etc", "/usr/local/etc")
_SECRET_WHATEVER_ITS_MODE = (
    *("/etc/ssh", "/etc/ssl/private", "/etc/pki/tls/private", "/etc/letsencrypt", "/etc/apt/auth.conf.d"),
    *("/etc/gitconfig", "/etc/environment", "/etc/systemd/system"),
)


def secrets() -> Iterator[Path]:
    """Root owns them, so it reads them even with no capabilities."""
    for folder in _SETTINGS:
        yield from _closed_to_others(folder)


def _closed_to_others(folder: str) -> Iterator[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.is_symlink():
                    continue
                mode = entry.stat().st_mode
                if not mode & stat.S_IROTH or stat.S_ISSOCK(mode) or entry.path in _SECRET_WHATEVER_ITS_MODE:
                    yield Path(entry.path)
                elif stat.S_ISDIR(mode):
                    yield from _closed_to_others(entry.path)
