"""Which files go through which content filter."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from django.conf import settings

from adeproj.projects.clones.clone import Clone, IndexEntry, parse_index
from adeproj.projects.git import join_fields, split_fields

_ASKING = ("check-attr", "--cached", "--stdin", "-z", "filter")
_NO_FILTER = ("unspecified", "unset", "set")
Filtered = dict[str, list[IndexEntry]]
"""Files by the name of their filter."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="git-", dir=settings.ADE_HOME) as folder:
        yield Path(folder).resolve()


def filtered_in_clone(clone: Clone) -> Filtered:
    return _by_filter(clone.entries, clone.git(*_ASKING, stdin=join_fields(entry.path for entry in clone.entries)))


def filtered_in_commit(clone: Clone, commit: str) -> Filtered:
    """Return the filtered files of a commit, by that commit's own attributes."""
    with scratch_folder() as scratch:
        config = {"core.splitIndex": "false", "core.sparseCheckout": "false"}
        git = partial(clone.git, opening=[scratch], config=config, env={"GIT_INDEX_FILE": str(scratch / "index")})
        git("read-tree", commit)
        entries = parse_index(git("ls-files", "--stage", "-z"))
        return _by_filter(entries, git(*_ASKING, stdin=join_fields(entry.path for entry in entries)))


def _by_filter(entries: Iterable[IndexEntry], answers: bytes) -> Filtered:
    filtered: Filtered = {}
    for entry, name in zip(entries, split_fields(answers)[2::3], strict=True):
        if entry.is_file and name not in _NO_FILTER:
            filtered.setdefault(name, []).append(entry)
    return filtered
