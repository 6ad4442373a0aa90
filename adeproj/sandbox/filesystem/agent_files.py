"""Using a folder that an agent has written to. No link in it is ever followed."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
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
    if make:
        root.chmod(0o700)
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
    if stat.S_ISDIR(_mode(folder, name)):
        _unlock(folder, name)
    else:
        _remove(folder, name)
        os.mkdir(name, 0o700, dir_fd=folder)


def _unlock(folder: int, name: str) -> None:
    """Go's cache, for one, is made of read-only folders."""
    if _mode(folder, name) & 0o700 != 0o700:
        os.chmod(name, 0o700, dir_fd=folder, follow_symlinks=False)


@contextmanager
def _opened(folder: int, name: str) -> Iterator[int]:
    _unlock(folder, name)
    descriptor = os.open(name, _FOLDER, dir_fd=folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _remove(folder: int, name: str) -> None:
    if stat.S_ISDIR(mode := _mode(folder, name)):
        with _opened(folder, name) as top:
            _empty(top)
        os.rmdir(name, dir_fd=folder)
    elif mode:
        os.unlink(name, dir_fd=folder)


def _empty(top: int) -> None:
    """Folders are lifted to the top one by one, since `shutil.rmtree` fails on a tree that is a thousand deep."""
    waiting = os.listdir(top)
    taken = set(waiting)
    free_names = (name for name in map(str, count()) if name not in taken)
    for name in waiting:
        if not stat.S_ISDIR(_mode(top, name)):
            os.unlink(name, dir_fd=top)
            continue
        with _opened(top, name) as inner:
            for child in os.listdir(inner):  # noqa: PTH208
                if stat.S_ISDIR(_mode(inner, child)):
                    _unlock(inner, child)
                    waiting.append(next(free_names))
                    os.rename(child, waiting[-1], src_dir_fd=inner, dst_dir_fd=top)
                else:
                    os.unlink(child, dir_fd=inner)
        os.rmdir(name, dir_fd=top)
