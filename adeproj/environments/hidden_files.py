"""Which credential files of a checkout are hidden from agents.

That is each one that git does not track, unless an owner has handed it over or an agent made it.
"""

import hashlib
import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from adeproj.core.errors import Refusal
from adeproj.core.system.files import Stamp, stamp_of
from adeproj.environments.hidden_record import FORCED, HIDDEN, Record
from adeproj.projects.git import git_bytes
from adeproj.projects.git.tracked_files import tracked_in
from adeproj.sandbox.filesystem import agent_files, credential_files
from adeproj.sandbox.git.repository import Repository

REFUSAL = (
    "{} may hold credentials, so it is hidden. An owner can hand it over as a copied file, under Work, Environment."
)
LARGEST_COMPARED = 20 * 2**20
LATE_NOTICE_SECONDS = 0.25
"""A program may tell of a call just after it has begun."""
_TEMPLATES = (".example", ".sample", ".template", ".dist")


@dataclass
class Activity:
    """A stretch of time in which a tool call or a setup could write files."""

    began: float
    arguments: str | None
    """None for a setup, which an owner has approved."""
    ended: float = math.inf

    def may_have_made(self, file: Path, *, in_lane: bool) -> bool:
        """People add files meanwhile too: any in the project's own folder, and a `.env` even in a lane."""
        if not self.began - LATE_NOTICE_SECONDS <= file.stat().st_ctime <= self.ended:
            return False
        if self.arguments is None or (in_lane and not credential_files.is_dotenv(file.name)):
            return True
        return bool(re.search(rf"(?<![\w.-]){re.escape(file.name)}(?![\w.-])", self.arguments))


@dataclass(frozen=True)
class _File:
    checkout: Path
    name: str

    @property
    def path(self) -> Path:
        return self.checkout / self.name


def hidden_in(folder: Path, handed_over: Collection[str] = ()) -> tuple[Path, ...]:
    """Return the files below a checkout that no agent may read. `handed_over` holds names within a checkout."""
    record = Record(folder := folder.resolve())
    files = {*_untracked_in(folder, record), *_forced_in(folder, record)}
    hidden = {file.path for file in files if not _is_in_sight(file, handed_over, record)}
    changes: dict[Path, str | None] = {path: None for path in record.hidden_below(folder) if path not in hidden}
    record.save(changes | {path: HIDDEN for path in hidden if record.state_of(path) != FORCED})
    return tuple(sorted(hidden))


def note_work(folder: Path, hidden_before: Collection[Path], activities: Sequence[Activity]) -> None:
    """Record the credential files that an agent or a setup has just made, and the hidden ones that it has staged."""
    record = Record(folder := folder.resolve())
    repository = Repository.of(folder)
    in_lane = repository is not None and repository.is_lane
    places = (_place_of(path, folder) for path in hidden_before)
    changes: dict[Path, str | None] = {file.path: FORCED for file in places if _is_tracked(file)}
    for file in _untracked_in(folder, record):
        if file.path not in hidden_before and (in_lane or file.checkout == folder):
            with suppress(OSError):
                if any(each.may_have_made(file.path, in_lane=in_lane) for each in activities):
                    changes[file.path] = _digest(file.path)
    record.save(changes)


def _is_in_sight(file: _File, handed_over: Collection[str], record: Record) -> bool:
    """Tell whether it was handed over, or holds only what an agent wrote or what its template has."""
    if any(file.path == (file.checkout / name).resolve() for name in handed_over):
        return True
    templates = (_File(file.checkout, file.name + suffix) for suffix in _TEMPLATES)
    known = {_digest(each.path) for each in templates if each.path.exists() and _is_tracked(each)}
    known = (known | {record.state_of(file.path)}) - {None, HIDDEN, FORCED}
    return bool(known) and _digest(file.path) in known


def _untracked_in(folder: Path, record: Record) -> Iterator[_File]:
    """Yield the untracked credential files. One that was hidden is looked at even if the walk is now kept from it."""
    files = {_place_of(path, folder) for path in record.hidden_below(folder)}
    for checkout, names in credential_files.candidates_in(folder).items():
        files.update(_File(checkout, name) for name in _not_tracked(checkout, tuple(names), _index_of(checkout)))
    for file in files:
        end = _end_of(file)
        if end and (credential_files.is_credential(file.name) or _holds_credential(end)) and not _is_tracked(end):
            yield end


def _forced_in(folder: Path, record: Record) -> Iterator[_File]:
    """Yield the files that count as tracked only through an agent, until a person stages their real content."""
    for file in (_place_of(path, folder) for path in record.hidden_below(folder) if record.state_of(path) == FORCED):
        if file.path.is_file() and not _is_staged(file):
            yield file


def _is_staged(file: _File) -> bool:
    content = agent_files.read(file.checkout, file.name, LARGEST_COMPARED)
    with suppress(Refusal):
        return content == git_bytes(file.checkout, "cat-file", "--filters", f":0:{file.name}", most=LARGEST_COMPARED)
    return False


def _holds_credential(file: _File) -> bool:
    return credential_files.holds_credential(file.checkout, file.name)


def _end_of(file: _File) -> _File | None:
    """Return the plain file to which a name leads, if that lies in the checkout."""
    with suppress(OSError, RuntimeError):
        if (target := file.path.resolve()).is_relative_to(file.checkout) and target.is_file():
            return _File(file.checkout, str(target.relative_to(file.checkout)))
    return None


def _place_of(path: Path, folder: Path) -> _File:
    checkout = next(parent for parent in path.parents if parent == folder or (parent / ".git").exists())
    return _File(checkout, str(path.relative_to(checkout)))


def _is_tracked(file: _File) -> bool:
    return not _not_tracked(file.checkout, (file.name,), _index_of(file.checkout))


def _index_of(checkout: Path) -> Stamp:
    with suppress(OSError, ValueError):
        if repository := Repository.of(checkout):
            return stamp_of(repository.own / "index")
    return None


@lru_cache(maxsize=1024)
def _not_tracked(checkout: Path, names: tuple[str, ...], index: Stamp) -> tuple[str, ...]:
    """Return those of the names that git does not track. Where git can't tell, that is all."""
    with suppress(Refusal):
        if index:
            tracked = tracked_in(checkout).names
            return tuple(name for name in names if name not in tracked)
    return names


def _digest(path: Path) -> str | None:
    content = agent_files.read(path.parent, path.name, LARGEST_COMPARED)
    return None if content is None else hashlib.sha256(content).hexdigest()
