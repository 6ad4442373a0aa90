"""The files of one commit, as the detectors read them."""

import configparser
import json
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, Self

import yaml

from adeproj.core.errors import InvalidArgument
from adeproj.core.text import shorten
from adeproj.projects.git import GitError, git

LARGEST_FILE = 30 * 2**20


class Unreadable(InvalidArgument):
    """A manifest is not what its name says."""


@dataclass(frozen=True)
class Source:
    """A folder of a commit. Names are relative to that folder."""

    root: Path
    commit: str
    sizes: dict[str, int]
    """Of every plain file, by its path from the repository's top."""
    is_vouched_for: bool
    """An admin asked for it to be read, so an index that it names may be asked even in the server's own network."""
    folder: str = ""
    _texts: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, root: Path, commit: str, *, is_vouched_for: bool) -> Self:
        listed = git(root, "ls-tree", "-r", "-l", "-z", commit)
        entries = (entry.partition("\t") for entry in listed.split("\0") if entry.startswith("100"))
        sizes = {path: about.split()[3] for about, _, path in entries}  # no number, for a file that is not fetched
        return cls(
            root, commit, {path: int(size) if size.isdigit() else 0 for path, size in sizes.items()}, is_vouched_for
        )

    def within(self, folder: str) -> Self:
        return replace(self, folder=folder)

    def has(self, name: str) -> bool:
        return self._path(name) in self.sizes

    def has_folder(self, name: str) -> bool:
        return bool(self.find(f"{name.removeprefix('./').rstrip('/')}/*"))

    def find(self, *patterns: str) -> list[str]:
        """Return the names that match a pattern, in which `*` also crosses folders."""
        prefix = f"{self.folder}/" if self.folder else ""
        names = (path.removeprefix(prefix) for path in self.sizes if path.startswith(prefix))
        return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]

    def text(self, name: str) -> str:
        """Return a file's text, or nothing if there is no such file."""
        path = self._path(name)
        if path not in self._texts and 0 < self.sizes.get(path, 0) <= LARGEST_FILE:
            raw = git(self.root, "cat-file", "blob", f"{self.commit}:{path}")
            self._texts[path] = raw.removeprefix("\ufeff")
        return self._texts.get(path, "")

    def mentions(self, word: str, *patterns: str) -> bool:
        places = [self._path(pattern) for pattern in patterns]
        try:
            git(
                self.root, "grep", "--quiet", "--fixed-strings", "--ignore-case", "-e", word, self.commit, "--", *places
            )
        except GitError:
            return False
        return True

    def toml(self, name: str) -> dict[str, Any]:
        return self._parsed(name, tomllib.loads)

    def json(self, name: str) -> dict[str, Any]:
        return self._parsed(name, json.loads)

    def yaml(self, name: str) -> dict[str, Any]:
        """Every value stays text, so that the version 3.10 is not read as 3.1."""
        return self._parsed(name, lambda text: yaml.load(text, yaml.BaseLoader))

    def ini(self, name: str) -> dict[str, Any]:
        return self._parsed(name, parse_ini)

    def _parsed(self, name: str, parse: Callable[[str], object]) -> dict[str, Any]:
        try:
            found = parse(text) if (text := self.text(name)).strip() else {}
        except (ValueError, RecursionError, yaml.YAMLError, configparser.Error) as error:
            raise Unreadable(f"{self._path(name)} can't be read: {shorten(str(error), 200)}") from None
        return found if isinstance(found, dict) else {}

    def _path(self, name: str) -> str:
        return str(PurePosixPath(self.folder, name))


def parse_ini(text: str) -> dict[str, Any]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {name: dict(section) for name, section in parser.items()}


def table(value: object, *keys: str) -> dict[str, Any]:
    """Return the table that these keys lead to, or an empty one if there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    """Return a setting that may be one value or several as a list."""
    return value if isinstance(value, list) else [value] if value else []
