"""The user's login files, lent to a sandbox as copies. Only renewed tokens find their way back to the real ones.

A refresh token works once, so two programs that use the same one sign the user out. A program renews its tokens at a
known host, and the proxy lets one sandbox at a time go there.
"""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from adeproj.core.system.files import write_atomically
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.logins import formats as login_format
from adeproj.sandbox.logins.lock import LoginLock

WATCH_SECONDS = 0.5
RETRY_SECONDS = 0.1
RENEWAL_SECONDS = 60
SAVING_SECONDS = 15
"""How long a program may take to save its tokens, once it has hung up."""
FRESH_SECONDS = 10
"""For how long after another's renewal a program may still hold the token that is spent."""
LARGEST_LOGIN = 1024 * 1024


class Logins:
    def __init__(self, home: Path, real_files: dict[str, Path], programs_lock: Path | None = None) -> None:
        self.real_files = real_files
        self._home = home
        self._lock = LoginLock(min(real_files.values()).parent, programs_lock) if real_files else None
        self._lent: dict[str, bytes] = {}
        self._guard = threading.Lock()
        self._connections = 0
        self._may_save_until = 0.0
        self._fresh_until = 0.0

    def keep_in_step(self) -> None:
        with self._guard:
            self._reconcile_all()
            if self._lock and (self._connections or time.monotonic() < self._may_save_until):
                self._lock.keep_alive()
            elif self._lock:
                self._lock.release()

    async def watch(self) -> None:
        while self.real_files:
            await asyncio.sleep(WATCH_SECONDS)
            await asyncio.to_thread(self.keep_in_step)

    @asynccontextmanager
    async def renewing(self) -> AsyncIterator[None]:
        """Wait for this sandbox's turn at the host that renews tokens. Refuse it if another has just renewed them."""
        self._connections += 1
        try:
            async with asyncio.timeout(2 * RENEWAL_SECONDS):
                while not await asyncio.to_thread(self._take_turn):  # noqa: ASYNC110
                    await asyncio.sleep(RETRY_SECONDS)
            try:
                async with asyncio.timeout(RENEWAL_SECONDS):
                    yield
            finally:
                self._may_save_until = time.monotonic() + SAVING_SECONDS
        finally:
            self._connections -= 1

    def take_back(self) -> None:
        with self._guard:
            self._reconcile_all()
            for name in self.real_files:
                agent_files.remove(self._home, name)
            self.real_files = {}
            if self._lock:
                self._lock.release()
                self._lock = None

    def _take_turn(self) -> bool:
        with self._guard:
            self._reconcile_all()  # before the turn, so that nothing that was written earlier counts as a renewal
            has_turn = self._lock is None or self._lock.acquire()
            self._reconcile_all()
            if time.monotonic() < self._fresh_until:
                if self._lock:
                    self._lock.release()
                raise ConnectionRefusedError("the login has just been renewed")
            return has_turn

    def _reconcile_all(self) -> None:
        for name, real in self.real_files.items():
            with suppress(OSError):  # the next round tries again
                self._reconcile(name, real)

    def _reconcile(self, name: str, real: Path) -> None:
        """Bring the copy back in line with the real file, unless it holds a renewal. The user's own change wins."""
        if not real.exists():
            agent_files.remove(self._home, name)
            return
        users = real.read_bytes()
        lendable = login_format.lendable(users)
        copy = agent_files.read(self._home, name, LARGEST_LOGIN)
        if lendable != self._lent.get(name):
            if name in self._lent and login_format.tokens_in(lendable) != login_format.tokens_in(self._lent[name]):
                self._fresh_until = time.monotonic() + FRESH_SECONDS
        elif self._lock and self._lock.is_held:  # the copy may be half written, so it is left alone
            if copy and (renewed := login_format.renewed(users, copy)):
                write_atomically(real, renewed)
                self._lent[name] = login_format.lendable(renewed)
                self._lock.let_program_go()
            return
        if copy != lendable:
            agent_files.write(self._home, name, lendable)
        self._lent[name] = lendable
