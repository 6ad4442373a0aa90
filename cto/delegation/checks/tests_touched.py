"""Which of a commit's changes are changes to the tests that judge it."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from adeproj.core.wire import Wire
from adeproj.projects.git import git, git_bytes
from cto.delegation.checks import shared_settings

LARGEST_SETTINGS = 2**22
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
    def is_flagged(self) -> bool:
        """A new test takes nothing from the others, but new configuration can."""
        name = PurePosixPath(self.after.path).name
        return self.before.exists or bool(_CONFIGURATION.fullmatch(name)) or name in shared_settings.READERS


def is_test_file(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(_TEST.fullmatch(name) or _CONFIGURATION.fullmatch(name)) or any(map(_FOLDER.fullmatch, folders))


def flagged_tests(repository: Path, base: str, commit: str, suite_command: str = "") -> list[FlaggedTest]:
    """A script that the command names is a test too, whatever it is called."""
    named = {posixpath.normpath(word) for word in re.findall(r"[\w./@+-]+", suite_command)}
    return [
        FlaggedTest(path=change.after.path, change="edited" if change.after.exists else "deleted")
        for change in changes_to_tests(repository, base, commit, named)
        if change.is_flagged
    ]


def changes_to_tests(repository: Path, base: str, commit: str, named: Collection[str] = ()) -> list[Change]:
    """A rename is a deletion and a new file."""
    fields = git(repository, "diff-tree", "-r", "-z", "--no-renames", "--end-of-options", base, commit).split("\0")
    changes = []
    for line, path in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = line.removeprefix(":").split()
        change = Change(Entry(path, old_mode, old_id), Entry(path, new_mode, new_id))
        is_test = path in named or is_test_file(path)
        if is_test or _settings(repository, change.before) != _settings(repository, change.after):
            changes.append(change)
    return changes


def _settings(repository: Path, entry: Entry) -> object:
    read = shared_settings.READERS.get(PurePosixPath(entry.path).name)
    if not (read and entry.is_blob):
        return None
    content = git_bytes(repository, "cat-file", "blob", entry.object_id, most=LARGEST_SETTINGS + 1)
    if len(content) > LARGEST_SETTINGS:  # it is not read, so any change to it counts
        return entry.object_id
    text = content.decode(errors="replace").replace("\r\n", "\n").removesuffix("\n")
    try:
        return read(text) or None
    except (ValueError, AttributeError, RecursionError):  # it is malformed, so any of it may be about tests
        return text
