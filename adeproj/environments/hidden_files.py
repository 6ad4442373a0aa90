"""Which credential files of a checkout are hidden from agents.

That is each one that git does not track, unless an owner has handed it over or an agent made it. An agent can change
what git tracks, so the server keeps a record of its own: a hidden file stays so until its content is committed.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from adeproj.core.errors import Refusal
from adeproj.core.files import Stamp, stamp_of, write_atomically
from adeproj.projects.git import git_bytes, split_fields
from adeproj.sandbox import agent_files, credential_files
from adeproj.sandbox.repository import Repository

RECORDS = "hidden-files"
HIDDEN = "hidden"
"""In the record. For a file that an agent made, it has the content's hash."""
REFUSAL = (
    "{} may hold credentials, so it is hidden. An owner can hand it over as a copied file, under Work, Environment."
)
LARGEST_COMPARED = 20 * 2**20
NAMES_AT_ONCE = 500


@dataclass(frozen=True)
class _Untracked:
    checkout: Path
    name: str

    @property
    def path(self) -> Path:
        return self.checkout / self.name


def hidden_in(folder: Path, handed_over: Collection[str] = ()) -> tuple[Path, ...]:
    """Return the files below a checkout that no agent may read. `handed_over` holds names within a checkout."""
    record = _Record(folder := folder.resolve())
    hidden = {
        file.path
        for file in _untracked_in(folder, record)
        if not _is_handed_over(file, handed_over) and not record.was_made_by_agent(file.path)
    }
    record.save({str(path): HIDDEN for path in hidden})
    return tuple(sorted(hidden))


def claim_new(folder: Path, hidden_before: Collection[Path], was_named: Callable[[str], bool]) -> None:
    """Record the credential files that an agent or a setup has just made, so that they stay in its sight.

    People work in the project's own folder too, so there it must have named the file in a tool call.
    """
    record = _Record(folder := folder.resolve())
    repository = Repository.of(folder)
    is_lane = repository is not None and repository.is_lane
    new = [file for file in _untracked_in(folder, record) if file.path not in hidden_before]
    own = [file.path for file in new if is_lane or (file.checkout == folder and was_named(file.path.name))]
    record.save({str(path): digest for path in own if (digest := _digest(path))})


def _is_handed_over(file: _Untracked, names: Collection[str]) -> bool:
    return any(file.path == (file.checkout / name).resolve() for name in names)


def _untracked_in(folder: Path, record: "_Record") -> Iterator[_Untracked]:
    found = {(checkout, name) for checkout, link in credential_files.found_in(folder) for name in _end(checkout, link)}
    seen = {checkout / name for checkout, name in found}
    found |= {_place_of(path, folder) for path in record.hidden_below(folder) if path not in seen}
    for checkout, group in groupby(sorted(found), key=lambda place: place[0]):
        names = tuple(name for _, name in group)
        blobs = _tracked(checkout, names)
        for file in (_Untracked(checkout, name) for name in names):
            if file.name not in blobs or (record.was_hidden(file.path) and not _holds(file.path, blobs[file.name])):
                yield file


def _end(checkout: Path, name: str) -> list[str]:
    """Return the name of the plain file to which a name leads, if that lies in the checkout."""
    with suppress(OSError, RuntimeError):
        if (target := (checkout / name).resolve()).is_relative_to(checkout) and target.is_file():
            return [str(target.relative_to(checkout))]
    return []


def _place_of(path: Path, folder: Path) -> tuple[Path, str]:
    checkout = next(parent for parent in path.parents if parent == folder or (parent / ".git").exists())
    return checkout, str(path.relative_to(checkout))


def _tracked(checkout: Path, names: tuple[str, ...]) -> dict[str, str]:
    """Return the object id of each of these that git tracks. Where git can't tell, none counts as tracked."""
    with suppress(Refusal, OSError, ValueError):
        if repository := Repository.of(checkout):
            return _in_index(checkout, names, stamp_of(repository.own / "index"))
    return {}


@lru_cache(maxsize=1024)
def _in_index(checkout: Path, names: tuple[str, ...], index: Stamp) -> dict[str, str]:
    paths = [f":(literal){name}" for name in names] if len(names) <= NAMES_AT_ONCE else []
    rows = (row.split("\t", 1) for row in split_fields(git_bytes(checkout, "ls-files", "--stage", "-z", "--", *paths)))
    wanted = set(names)
    return {name: about.split()[1] for about, name in rows if name in wanted}


def _holds(path: Path, object_id: str) -> bool:
    content = agent_files.read(path.parent, path.name, LARGEST_COMPARED) or b""
    algorithm = "sha1" if len(object_id) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content)).hexdigest() == object_id


def _digest(path: Path) -> str | None:
    content = agent_files.read(path.parent, path.name, LARGEST_COMPARED)
    return None if content is None else hashlib.sha256(content).hexdigest()


class _Record:
    """What is known of each untracked credential file of a project and its lanes, by its path."""

    def __init__(self, folder: Path) -> None:
        repository = Repository.of(folder)
        project = repository.project if repository else folder
        self._file = Path(settings.ADE_HOME, RECORDS, hashlib.sha256(bytes(project)).hexdigest())
        self._entries = self._read()

    def was_hidden(self, path: Path) -> bool:
        return self._entries.get(str(path)) == HIDDEN

    def was_made_by_agent(self, path: Path) -> bool:
        entry = self._entries.get(str(path), HIDDEN)
        return entry != HIDDEN and entry == _digest(path)

    def hidden_below(self, folder: Path) -> list[Path]:
        paths = (Path(name) for name, entry in self._entries.items() if entry == HIDDEN)
        return [path for path in paths if path.is_relative_to(folder) and path.is_file() and path.resolve() == path]

    def save(self, changes: dict[str, str]) -> None:
        if changes.items() <= self._entries.items():
            return
        self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(self._file.with_suffix(".lock"), mode=0o600):
            kept = {name: entry for name, entry in self._read().items() if Path(name).exists()}
            write_atomically(self._file, json.dumps(kept | changes))

    def _read(self) -> dict[str, str]:
        with suppress(FileNotFoundError):
            entries: dict[str, str] = json.loads(self._file.read_bytes())
            return entries
        return {}
