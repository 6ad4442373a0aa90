"""The JSON files of a Slack export, zipped or unpacked, read within limits. Nothing is unpacked to disk."""

import json
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TypeVar

from pydantic import TypeAdapter, ValidationError

from adeproj.core.errors import InvalidArgument
from adeproj.core.limits import MIB

CHANNELS = "channels.json"
LARGEST_FILE = 64 * MIB
LARGEST_EXPORT = 2048 * MIB
MOST_VALUES = 5_000_000
"""In one file. A value of three bytes takes a hundred once it is parsed."""
SMALLER = "Export a shorter range of dates."

Item = TypeVar("Item")
Opener = Callable[[], IO[bytes]]


class Archive:
    def __init__(self, path: Path, files: dict[str, Opener]) -> None:
        self.path = path
        self._room = LARGEST_EXPORT
        by_path = {PurePosixPath(unicodedata.normalize("NFC", name)): opener for name, opener in files.items()}
        # Someone who zips the unpacked folder again puts everything one level down.
        tops = [each.parent for each in by_path if each.name == CHANNELS and len(each.parts) <= 2]
        if not tops:
            raise InvalidArgument(f"{path} is not a Slack export, since it has no {CHANNELS}.")
        if len(tops) > 1 and PurePosixPath() not in tops:
            raise InvalidArgument(f"{path} holds several Slack exports. Name each one's own folder.")
        top = min(tops)
        self._files = {str(each.relative_to(top)): opener for each, opener in by_path.items() if top in each.parents}
        self._days: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self._files):
            if (day := PurePosixPath(name)).match("????-??-??.json"):
                self._days[str(day.parent)].append(name)

    def days_of(self, channel: str) -> list[str]:
        return self._days.get(unicodedata.normalize("NFC", channel), [])

    def read(self, name: str, shape: TypeAdapter[list[Item]]) -> list[Item]:
        """Return the items in one of the files, or none if the export lacks that file."""
        if name not in self._files:
            return []
        try:
            return shape.validate_python(json.loads(self._content(name)))
        except ValidationError as error:
            raise InvalidArgument(f"{self.path}, {name}: {InvalidArgument.from_validation(error)}"[:1000]) from None
        except (ValueError, RecursionError) as error:
            raise InvalidArgument(f"{self.path}, {name}: this is not JSON ({error}).") from None
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise InvalidArgument(f"{self.path}, {name}: this can't be read ({error}).") from None

    def _content(self, name: str) -> bytes:
        with self._files[name]() as file:
            content = file.read(LARGEST_FILE + 1)
        self._room -= len(content)
        if len(content) > LARGEST_FILE:
            raise InvalidArgument(f"{self.path}, {name}: this is larger than {LARGEST_FILE // MIB} MiB.")
        if sum(map(content.count, b",[{")) > MOST_VALUES:
            raise InvalidArgument(f"{self.path}, {name}: this has more than {MOST_VALUES:,} values.")
        if self._room < 0:
            raise InvalidArgument(f"{self.path} unpacks to more than {LARGEST_EXPORT // MIB:,} MiB. {SMALLER}")
        return content


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    if path.is_dir():
        files = (file for pattern in ("*.json", "*/*.json", "*/*/*.json") for file in path.glob(pattern))
        yield Archive(path, {str(file.relative_to(path)): partial(_open, file) for file in files if file.is_file()})
        return
    with _zip_file(path) as zipped:
        entries = [entry for entry in zipped.infolist() if entry.filename.endswith(".json")]
        # Python unpacks the other methods with no limit on a single read.
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
            raise InvalidArgument(f"{path} is not compressed as Slack does it. Unpack it, and name the folder.")
        yield Archive(path, {entry.filename: partial(zipped.open, entry) for entry in entries})


def _open(file: Path) -> IO[bytes]:
    return file.open("rb")


def _zip_file(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")  # not every zip program marks its names as UTF-8
    except (zipfile.BadZipFile, NotImplementedError):
        raise InvalidArgument(f"{path} is not a zip file, or was cut off. Download it again.") from None
    except UnicodeError:
        raise InvalidArgument(f"{path} has names that are not UTF-8. Unpack it, and name the folder.") from None
