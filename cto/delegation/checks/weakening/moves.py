"""Whether a test runner still finds a file under its new path."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from cto.delegation.checks.weakening.languages import BY_SUFFIX

# The parts of a name by which runners find a file. Go builds one that names a platform only there.
_MARKS = re.compile(
    r"""\A(?:test[-_]?|Test|[._])|(?:[-_.](?:tests?|spec|cy|e2e)|Tests?|IT)(?=\.)|\..*
    |_(?:aix|android|darwin|dragonfly|\w+bsd|illumos|ios|js|linux|plan9|solaris|wasip1|windows|zos
        |386|amd64|arm\w*|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm)(?=_test\.go)""",
    re.VERBOSE,
)
_OFTEN_LEFT_OUT = re.compile(
    r"""\A[._]|\.egg\Z|\A(?:build|dist|node_modules|venv|CVS|old|wip)\Z
    |fixture|data|support|helper|skip|disabled|ignore|legacy|archive|manual|slow|flaky|e2e|integration|bench""",
    re.VERBOSE,
)
_NEEDS_PACKAGES = {"unittest", "manage.py", "django"}


Kind = tuple[str, tuple[str, ...]]
"""A folder, and the marks of a file's name."""


def kinds_of(paths: Iterable[str]) -> set[Kind]:
    return {(folder, tuple(_MARKS.findall(name))) for folder, name in map(posixpath.split, paths)}


def stays_collected(old: PurePosixPath, new: PurePosixPath, stayed: set[Kind], named: set[str]) -> bool:
    """`stayed` is of the files that the commit has left where they were. `named` are the test command's words."""
    if old.suffix not in BY_SUFFIX or _marks_of(old) != _marks_of(new):
        return False
    if any(old.is_relative_to(word) and not new.is_relative_to(word) for word in named):
        return False
    if old.parent == new.parent:
        return True
    entered = [folder for folder in new.parents if folder not in old.parents]
    if (
        old.parts[0] != new.parts[0]
        or old.suffix == ".go"
        or any(_OFTEN_LEFT_OUT.search(each.name) for each in entered)
    ):
        return False
    if kinds_of([str(new)]) <= stayed:
        return len(_marks_of(new)) > 1  # with no mark but its suffix, a neighbour may be a helper
    # Of the runners, only pytest is sure to look into a new folder.
    return old.suffix == ".py" and new.is_relative_to(old.parent) and named.isdisjoint(_NEEDS_PACKAGES)


def _marks_of(path: PurePosixPath) -> list[str]:
    return _MARKS.findall(path.name)
