"""Telling which objects have come into the project's packs since they were last found intact.

No lane can write a pack. But the user's `git gc` packs a loose object that a worker has overwritten, and does not
notice. So the indexes of the intact packs are kept, where no agent can write, and only what they lack is verified.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import PurePath
from struct import Struct
from typing import BinaryIO

from adeproj.sandbox.filesystem.plain_files import is_plain_file, open_file
from adeproj.sandbox.git.repository import SERVERS_FOLDER, Repository

_PACKS = PurePath("objects/pack")
_KEPT = PurePath("modules", SERVERS_FOLDER, "intact-packs")
_FAN_OUT = Struct(">8x256I")  # an index begins with how many names start with each byte or a lower one


def indexes(project: Repository) -> set[str]:
    return _indexes_in(project, _PACKS)


def trust_at_first(project: Repository) -> None:
    """Take the packs for intact if none has been noted yet, which is before any worker has run."""
    if not (project.common / _KEPT).exists():
        note_intact(project, indexes(project))


def note_intact(project: Repository, names: set[str]) -> None:
    kept = project.common / _KEPT
    kept.mkdir(parents=True, exist_ok=True)
    before = _indexes_in(project, _KEPT)
    for name in names - before:
        with suppress(OSError):  # what that pack has is then verified again
            os.link(project.common / _PACKS / name, kept / name, follow_symlinks=False)
    for name in before - names:
        (kept / name).unlink(missing_ok=True)


def unverified(project: Repository, names: set[str], hash_size: int) -> list[str]:
    """Return the objects of these packs that no intact pack had."""
    intact = _indexes_in(project, _KEPT)
    if names <= intact:
        return []
    with ExitStack() as files:
        old = [files.enter_context(open_file(project.common, _KEPT / name)) for name in intact]
        new = [files.enter_context(open_file(project.common, _PACKS / name)) for name in names - intact]
        # A 256th at a time, since a large repository has millions.
        parts = (set(_names(new, first, hash_size)).difference(_names(old, first, hash_size)) for first in range(256))
        return [name.hex() for part in parts for name in part]


def _indexes_in(project: Repository, folder: PurePath) -> set[str]:
    names = (file.name for file in (project.common / folder).glob("[!.]*.idx"))
    return {name for name in names if is_plain_file(project.common, folder / name)}


def _names(files: Iterable[BinaryIO], first_byte: int, hash_size: int) -> Iterator[bytes]:
    for file in files:
        file.seek(0)
        ends = (0, *_FAN_OUT.unpack(file.read(_FAN_OUT.size).ljust(_FAN_OUT.size, b"\0")))
        file.seek(ends[first_byte] * hash_size, os.SEEK_CUR)
        names = file.read(max(ends[first_byte + 1] - ends[first_byte], 0) * hash_size)
        yield from (names[start : start + hash_size] for start in range(0, len(names), hash_size))
