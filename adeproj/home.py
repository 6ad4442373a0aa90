"""The folder that holds the server's state."""

import os
import secrets
from pathlib import Path

import platformdirs

from adeproj.core.system.files import write_atomically

KEY_FILE = "secret-key"
keys_made: set[Path] = set()
"""The key files that this process has written, since there were none."""
BEFORE_MIGRATION = "before-migration"


def find_home() -> Path:
    return Path(os.environ.get("ADE_HOME") or platformdirs.user_data_dir("adeproj")).expanduser().resolve()


def rpc_socket() -> Path:
    return Path(os.environ.get("ADE_RPC_SOCKET") or find_home() / "ade.sock").expanduser().resolve()


def prepare_home() -> Path:
    home = find_home()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    home.chmod(0o700)
    return home


def secret_key(home: Path) -> str:
    from filelock import FileLock  # noqa: PLC0415  # slow to import, and `ade --help` does without it

    path = home / KEY_FILE
    with FileLock(home / "secret-key.lock", mode=0o600):  # a server and a worker may both be first
        if not (path.exists() and path.read_text().strip()):
            write_atomically(path, secrets.token_urlsafe(50))
            keys_made.add(path)
        return path.read_text().strip()


def sqlite_file(home: Path) -> Path:
    """Made here, because SQLite would make it world-readable. Its WAL files take the same mode."""
    path = home / "ade.sqlite3"
    if not path.exists():
        path.touch(mode=0o600)
    return path
