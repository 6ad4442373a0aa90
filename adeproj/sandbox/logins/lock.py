"""The right to renew a login, which one sandbox on the machine has at a time."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

ABANDONED_SECONDS = 60


class LoginLock:
    def __init__(self, folder: Path, programs_lock: Path | None) -> None:
        """`programs_lock` is the folder that the user's own runs of the program make while they renew."""
        self._folder = folder
        self._programs_lock = programs_lock
        self._descriptor: int | None = None
        self._holds_programs_lock = False

    @property
    def is_held(self) -> bool:
        return self._descriptor is not None

    def acquire(self) -> bool:
        """Take it if it is free, and tell whether it is held."""
        if self.is_held:
            return True
        descriptor = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._take_programs_lock()
        except (BlockingIOError, FileExistsError):
            os.close(descriptor)
            return False
        except OSError:
            os.close(descriptor)
            raise
        self._descriptor = descriptor
        return True

    def keep_alive(self) -> None:
        if self._programs_lock and self._holds_programs_lock:
            with suppress(OSError):
                os.utime(self._programs_lock)

    def let_program_go(self) -> None:
        if self._programs_lock and self._holds_programs_lock:
            self._holds_programs_lock = False
            with suppress(OSError):
                self._programs_lock.rmdir()

    def release(self) -> None:
        self.let_program_go()
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _take_programs_lock(self) -> None:
        if lock := self._programs_lock:
            with suppress(FileNotFoundError):
                if time.time() - lock.stat().st_mtime > ABANDONED_SECONDS:
                    lock.rmdir()
            lock.mkdir()
            self._holds_programs_lock = True
