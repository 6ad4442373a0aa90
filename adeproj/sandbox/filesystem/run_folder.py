"""The folder that lasts as long as one sandbox: its sockets, its /tmp, and the files that the server hands in."""

import fcntl
import os
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from adeproj.sandbox.filesystem import agent_files


class RunFolder:
    """It is locked while in use, so those of a killed server can be told apart."""

    def __init__(self, state_dir: Path) -> None:
        parent = state_dir / "run" / socket.gethostname()  # on shared storage, a lock may hold for one host only
        for folder in (state_dir, parent.parent, parent):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        guard = _locked(parent, wait=True)
        try:
            self.path = Path(tempfile.mkdtemp(dir=parent))
            self._descriptor = _locked(self.path, wait=True)
            self._others = list(parent.iterdir())
        finally:
            os.close(guard)
        self.shared, self.tmp, self.home = self.path / "shared", self.path / "tmp", self.path / "home"
        for folder in (self.shared, self.tmp, self.home):
            folder.mkdir()

    def remove_abandoned(self) -> None:
        for other in self._others:
            with suppress(OSError):
                _remove(other, _locked(other, wait=False))

    def socket_address(self, name: str) -> str:
        """For this process only. A socket's address has room for 107 bytes, and the state may lie deeper."""
        return f"/proc/self/fd/{self._descriptor}/{name}"

    def remove(self) -> None:
        _remove(self.path, self._descriptor)


def _locked(folder: Path, *, wait: bool) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _remove(folder: Path, lock: int) -> None:
    try:
        agent_files.remove(folder.parent, folder.name)
    finally:
        os.close(lock)
