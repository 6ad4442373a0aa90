"""Opening folders, and files of any size, below a folder in which an agent writes. No link is followed."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import BinaryIO


@contextmanager
def open_folder(root: Path, name: PurePath, *, make: bool = False) -> Iterator[int]:
    """Give the descriptor of a folder below the root. With `make`, the folders that are missing are made."""
    folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for step in name.parts:
            if make:
                with suppress(FileExistsError):
                    os.mkdir(step, dir_fd=folder)
            outer = folder
            folder = os.open(step, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=outer)
            os.close(outer)
        yield folder
    finally:
        os.close(folder)


@contextmanager
def open_file(root: Path, name: PurePath) -> Iterator[BinaryIO]:
    """Open a file below the root for reading. Anything but a plain file raises an OSError."""
    with open_folder(root, name.parent) as folder:
        descriptor = os.open(name.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise FileNotFoundError(f"{name} is no plain file.")
    with os.fdopen(descriptor, "rb") as file:
        yield file


def is_plain_file(root: Path, name: PurePath) -> bool:
    with suppress(OSError), open_file(root, name):
        return True
    return False


def link_or_copy(folder: int, name: str, target: Path) -> None:
    """Make a hard link to a file in an open folder, or a copy if the target is on another file system."""
    try:
        os.link(name, target, src_dir_fd=folder, follow_symlinks=False)
    except OSError:
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        with os.fdopen(descriptor, "rb") as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
            os.fchmod(copy.fileno(), os.fstat(descriptor).st_mode & 0o777)


def create_file(root: Path, name: PurePath, data: bytes, *, mode: int = 0o666) -> None:
    """Write a new file below the root. It raises FileExistsError if anything has that name."""
    with open_folder(root, name.parent, make=True) as folder:
        descriptor = os.open(name.name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
    with os.fdopen(descriptor, "wb") as file:
        file.write(data)
