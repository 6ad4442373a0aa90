"""Writing a file atomically, and noticing that one has changed."""

import fcntl
import os
import tempfile
from pathlib import Path

Stamp = tuple[int, int, int] | None


def stamp_of(path: Path) -> Stamp:
    """Return a value that changes whenever the file is written or replaced, or None if there is no such file."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size


def write_atomically(path: Path, content: str | bytes, *, mode: int = 0o600) -> None:
    """Readers see the old file or the new one, never a part, even after a crash."""
    is_program = bool(mode & 0o100)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
            if is_program:
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        if is_program:
            _wait_until_closed(Path(temporary))
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _wait_until_closed(path: Path) -> None:
    """Wait for the writer's lock. A child that another thread forked may hold the file open, and then it can't run."""
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
