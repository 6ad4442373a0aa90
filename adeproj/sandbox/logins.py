"""The user's login files, lent to a sandbox as copies that are kept in step with the real ones.

A mount would not do: Codex saves a refreshed token by renaming a new file over the old, which a mount refuses.
"""

import asyncio
import json
import threading
from contextlib import suppress
from pathlib import Path

from adeproj.core.files import write_atomically
from adeproj.sandbox import agent_files

WATCH_SECONDS = 0.5
LARGEST_LOGIN = 1024 * 1024


class Logins:
    def __init__(self, home: Path, real_files: dict[str, Path]) -> None:
        self._home, self.real_files = home, real_files
        self._agreed: dict[str, bytes] = {}
        self._lock = threading.Lock()

    def keep_in_step(self) -> None:
        with self._lock:
            for name, real in self.real_files.items():
                with suppress(OSError):  # the next round tries again
                    self._reconcile(name, real)

    async def watch(self) -> None:
        while self.real_files:
            await asyncio.sleep(WATCH_SECONDS)
            await asyncio.to_thread(self.keep_in_step)

    def take_back(self) -> None:
        self.keep_in_step()
        with self._lock:
            for name in self.real_files:
                agent_files.remove(self._home, name)
            self.real_files = {}

    def _reconcile(self, name: str, real: Path) -> None:
        """If both have changed, the user's wins."""
        if not real.exists():
            agent_files.remove(self._home, name)
            return
        users, lent = real.read_bytes(), agent_files.read(self._home, name, LARGEST_LOGIN)
        if lent is None or users != self._agreed.get(name):
            agent_files.write(self._home, name, users)
            self._agreed[name] = users
        elif lent and lent != users and (_is_json(lent) or not _is_json(users)):  # or it is half written
            write_atomically(real, lent)
            self._agreed[name] = lent


def _is_json(data: bytes) -> bool:
    try:
        json.loads(data)
    except (ValueError, RecursionError):
        return False
    return True
