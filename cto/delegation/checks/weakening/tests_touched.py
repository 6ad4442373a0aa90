"""Which of a commit's changes are changes to the tests that judge it, and which of those may weaken them."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from adeproj.core.wire import Wire
from adeproj.projects.git import git
from adeproj.projects.git.blobs import Blobs
from cto.delegation.checks.weakening import contents, moves, shared_settings

LARGEST_SETTINGS = 2**22
LARGEST_TEST = 2**20
_FOLDER = re.compile(
    r"""(?i:tests?|spec|e2e|cypress|testdata|__(?:tests|mocks|snapshots|fixtures)__|step_definitions
      |(?:unit|integration|functional|acceptance)[-_]tests?)
    |.*[a-z.I]Tests|.+\.Test|(?:android|common|jvm|js|ios|native|integration|functional)(?:Unit)?Test|testFixtures""",
    re.VERBOSE,
)
_TEST = re.compile(
    r"""(?:test_.*|tests?|.*_tests?)\.(?:py|rb|rs|sh|[cm]?[jt]s)|.*_(?:test|spec)\.(?:go|rb|exs|dart|c|cc|cpp)
    |.*\.(?:test|spec|cy|e2e|e2e-spec)\.[cm]?[jt]sx?|.*\.(?:snap|feature|bats|phpt)
    |(?:.*Tests?|.*TestCase|.*[a-z]IT|Test[A-Z].*)\.(?:java|kt|scala|groovy|swift|php|cs|fs)
    |.*Spec\.(?:scala|groovy)""",
    re.VERBOSE,
)
_CONFIGURATION = re.compile(
    r"""conftest\.py|\.?pytest\.(?:ini|toml)|tox\.(?:ini|toml)|noxfile\.py|\.coveragerc
    |(?:jest|vitest|playwright|cypress|karma|ava|wdio)(?:[.-][\w-]+)*\.(?:conf|config|setup|workspace)(?:\.[\w-]+)+
    |setupTests\.[jt]sx?|\.mocharc(?:\.\w+)?|\.rspec|(?:spec|rails|test)_helper\.(?:rb|exs)|nextest\.toml
    |phpunit(?:\.dist)?\.xml(?:\.dist)?|Pest\.php|testng\.xml|junit-platform\.properties
    |.*\.(?:runsettings|xctestplan)|xunit\.runner\.json|run[-_]?tests?(?:\.\w+)?|(?:check|verify)\.sh""",
    re.VERBOSE,
)


class FlaggedTest(Wire):
    path: str
    change: Literal["edited", "deleted"]


@dataclass(frozen=True)
class Entry:
    """A path as one commit has it, in the terms of git's index."""

    path: str
    mode: str
    object_id: str

    @property
    def exists(self) -> bool:
        return int(self.mode) != 0

    @property
    def is_blob(self) -> bool:
        """It is neither missing nor a submodule."""
        return self.mode.startswith(("10", "12"))


@dataclass(frozen=True)
class Change:
    before: Entry
    after: Entry

    @property
    def path(self) -> str:
        return self.after.path

    @property
    def is_configuration(self) -> bool:
        name = PurePosixPath(self.path).name
        return bool(_CONFIGURATION.fullmatch(name)) or name in shared_settings.READERS

    @property
    def is_judged_by_content(self) -> bool:
        return not self.is_configuration and contents.can_be_judged(self.path)

    @property
    def touches_old_tests(self) -> bool:
        """A new test takes nothing from the others, but new configuration can."""
        return self.before.exists or self.is_configuration


def is_test_file(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(_TEST.fullmatch(name) or _CONFIGURATION.fullmatch(name)) or any(map(_FOLDER.fullmatch, folders))


def flagged_tests(repository: Path, base: str, commit: str, suite_command: str = "") -> list[FlaggedTest]:
    """Return the changes that may weaken the tests. A script that the command names is a test too."""
    named = {posixpath.normpath(word) for word in re.findall(r"[\w./@+-]+", suite_command)}
    changes = _changes(repository, base, commit)
    of_tests = _of_tests(repository, changes, named)
    moved = _harmless_moves(repository, commit, of_tests, named)
    judged = [change for change in of_tests if change not in moved]
    blobs = _blobs_of(repository, (each for each in judged if each.is_judged_by_content and each.after.exists))
    flagged = [change for change in judged if _may_weaken(blobs, change)]
    in_rust = {change for change in changes if change.path.endswith(".rs")}.difference(of_tests)
    flagged += _weakened_in_rust_sources(repository, in_rust)
    return [
        FlaggedTest(path=change.path, change="edited" if change.after.exists else "deleted")
        for change in sorted(flagged, key=lambda change: change.path)
    ]


def changes_to_tests(repository: Path, base: str, commit: str) -> list[Change]:
    """Return the changes to test files and to test settings. A rename is a deletion and a new file."""
    return _of_tests(repository, _changes(repository, base, commit))


def _changes(repository: Path, base: str, commit: str) -> list[Change]:
    fields = git(repository, "diff-tree", "-r", "-z", "--no-renames", "--end-of-options", base, commit).split("\0")
    changes = []
    for line, path in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = line.removeprefix(":").split()
        changes.append(Change(Entry(path, old_mode, old_id), Entry(path, new_mode, new_id)))
    return changes


def _of_tests(repository: Path, changes: list[Change], named: Collection[str] = ()) -> list[Change]:
    plain = {change for change in changes if change.path in named or is_test_file(change.path)}
    shared = [
        each for each in changes if each not in plain and posixpath.basename(each.path) in shared_settings.READERS
    ]
    blobs = _blobs_of(repository, shared, LARGEST_SETTINGS)
    found = plain | {each for each in shared if _settings(blobs, each.before) != _settings(blobs, each.after)}
    return [change for change in changes if change in found]


def _blobs_of(repository: Path, changes: Iterable[Change], largest: int = LARGEST_TEST) -> Blobs:
    entries = (entry for change in changes for entry in (change.before, change.after))
    return Blobs(repository, (entry.object_id for entry in entries if entry.is_blob), largest=largest)


def _may_weaken(blobs: Blobs, change: Change) -> bool:
    if not change.is_judged_by_content:
        return change.touches_old_tests
    old = _content(blobs, change.before) if change.after.exists else None
    new = _content(blobs, change.after)
    if not change.before.exists:
        return new is not None and contents.new_file_may_weaken(change.path, new)
    if new is None or change.before.mode != change.after.mode:
        return True
    return old is None or contents.edit_may_weaken(change.path, old, new)


def _weakened_in_rust_sources(repository: Path, changes: Collection[Change]) -> Iterator[Change]:
    """Rust keeps unit tests beside the code. A file that was only moved still has them."""
    arrived = {change.after.object_id for change in changes if not change.before.exists}
    changes = [each for each in changes if each.before.exists and each.before.object_id not in arrived]
    blobs = _blobs_of(repository, changes)
    for change in changes:
        old = _content(blobs, change.before)
        if old and contents.source_edit_may_weaken(old, _content(blobs, change.after) or b""):
            yield change


def _harmless_moves(repository: Path, commit: str, changes: list[Change], named: set[str]) -> set[Change]:
    """Return both halves of each move that leaves a file as it was, and where its runner finds it."""
    tests = [change for change in changes if not change.is_configuration]
    arrived = {(each.after.object_id, each.after.mode): each for each in tests if not each.before.exists}
    gone = {(each.before.object_id, each.before.mode): each for each in tests if not each.after.exists}
    if not (both := gone.keys() & arrived.keys()):
        return set()
    listed = git(repository, "ls-tree", "-r", "-z", "--name-only", "--end-of-options", commit).split("\0")
    stayed = moves.kinds_of(set(listed) - {each.path for each in arrived.values()})
    return {
        change
        for key in both
        if moves.stays_collected(PurePosixPath(gone[key].path), PurePosixPath(arrived[key].path), stayed, named)
        for change in (gone[key], arrived[key])
    }


def _content(blobs: Blobs, entry: Entry) -> bytes | None:
    """Return what a plain file holds, unless it is too large to judge."""
    return blobs.read(entry.object_id) if entry.mode.startswith("10") else None


def _settings(blobs: Blobs, entry: Entry) -> object:
    read = shared_settings.READERS.get(PurePosixPath(entry.path).name)
    if not (read and entry.is_blob):
        return None
    content = blobs.read(entry.object_id)
    if content is None:  # it is not read, so any change to it counts
        return entry.object_id
    text = content.decode(errors="replace").replace("\r\n", "\n").removesuffix("\n")
    try:
        return read(text) or None
    except (ValueError, AttributeError, RecursionError):  # it is malformed, so any of it may be about tests
        return text
