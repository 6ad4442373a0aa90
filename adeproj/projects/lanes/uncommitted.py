"""A checkout's uncommitted work, as a person is shown it before an agent may change it."""

import hashlib
from pathlib import Path

from adeproj.core.wire import Wire
from adeproj.projects.git import commit_of, git
from adeproj.projects.lanes import reading
from adeproj.projects.lanes.unsaved import MOST_NAMED, stamps_of


class Uncommitted(Wire):
    branch: str
    head: str
    operation: reading.Operation | None
    files: list[str]
    """The first of those that are changed or new."""
    file_count: int
    fingerprint: str
    """Changes with the files and with what is staged."""

    def __bool__(self) -> bool:
        return bool(self.file_count or self.operation)


def uncommitted_in(folder: Path) -> Uncommitted:
    changes = reading.changes_in(folder)
    paths = [change.path for change in changes]
    staged = git(folder, "diff", "--cached", "--raw", "--no-abbrev", "--no-renames", "-z", "--")
    return Uncommitted(
        branch=reading.current_branch(folder),
        head=commit_of(folder, "HEAD"),
        operation=reading.operation_in(folder),
        files=paths[:MOST_NAMED],
        file_count=len(paths),
        fingerprint=hashlib.sha256(repr([changes, staged, stamps_of(folder, paths)]).encode()).hexdigest(),
    )
