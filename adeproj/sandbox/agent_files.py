"""Using a folder that an agent has written to. No link in it is ever followed."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def remove(root: Path, name: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError), _parent_of(root, name, make=False) as (folder, last):
        _remove(folder, last)


def read(root: Path, name: str, largest: int) -> bytes | None:
    """None unless it is a plain file, and no larger."""
    with suppress(OSError), _parent_of(root, name, make=False) as (folder, last):
        descriptor = os.open(last, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            found = os.fstat(descriptor)
            return os.read(descriptor, largest) if stat.S_ISREG(found.st_mode) and found.st_size <= largest else None
        finally:
            os.close(descriptor)
    return None


def write(root: Path, name: str, data: bytes) -> None:
    """A running program sees the old file or the new one."""
    with _parent_of(root, name, make=True) as (folder, last):
        _remove(folder, draft := f".{last}.{os.getpid()}")
        with os.fdopen(_create(folder, draft), "wb") as file:
            file.write(data)
        if stat.S_ISDIR(_mode(folder, last)):
            _remove(folder, last)
        os.rename(draft, last, src_dir_fd=folder, dst_dir_fd=folder)


def make_mount_point(root: Path, name: str, *, is_folder: bool) -> None:
    """One of the right kind stays, since a running sandbox may have something mounted on it."""
    with _parent_of(root, name, make=True) as (folder, last):
        if is_folder:
            _make_folder(folder, last)
        elif not stat.S_ISREG(_mode(folder, last)):
            _remove(folder, last)
            os.close(_create(folder, last))


@contextmanager
def _parent_of(root: Path, name: str, *, make: bool) -> Iterator[tuple[int, str]]:
    *steps, last = PurePath(name).parts
    folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for step in steps:
            if make:
                _make_folder(folder, step)
            outer, folder = folder, os.open(step, _FOLDER, dir_fd=folder)
            os.close(outer)
        yield folder, last
    finally:
        os.close(folder)


def _mode(folder: int, name: str) -> int:
    try:
        return os.lstat(name, dir_fd=folder).st_mode
    except FileNotFoundError:
        return 0


def _create(folder: int, name: str) -> int:
    return os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)


def _make_folder(folder: int, name: str) -> None:
    if not stat.S_ISDIR(_mode(folder, name)):
        _remove(folder, name)
        os.mkdir(name, 0o700, dir_fd=folder)


def _remove(folder: int, name: str) -> None:
    if stat.S_ISDIR(mode := _mode(folder, name)):
        try:
            shutil.rmtree(name, dir_fd=folder)
        except PermissionError:  # Go's cache, for one, is made of read-only folders
            _unlock(folder, name)
            shutil.rmtree(name, dir_fd=folder)
    elif mode:
        os.unlink(name, dir_fd=folder)


def _unlock(folder: int, name: str) -> None:
    os.chmod(name, 0o700, dir_fd=folder, follow_symlinks=False)
    for _, inner, _, descriptor in os.fwalk(name, dir_fd=folder):
        for each in inner:
            if stat.S_ISDIR(_mode(descriptor, each)):
                os.chmod(each, 0o700, dir_fd=descriptor, follow_symlinks=False)
