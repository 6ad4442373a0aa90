"""Reading a patch that git made without renames. It may be cut off anywhere."""

import codecs
import re
from typing import Literal, NamedTuple

_HEADER = "diff --git "
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_MADE_OR_DELETED = re.compile(rf"^{_HEADER}(.*)\n(new|deleted) file ", re.MULTILINE)

Status = Literal["added", "deleted", "modified"]


class Line(NamedTuple):
    kind: Literal["hunk", "same", "added", "removed"]
    text: str
    """Without its sign."""
    before: int | None = None
    after: int | None = None
    """Its numbers in the old file and in the new one."""
    lacks_newline: bool = False


def lines_by_path(patch: str) -> dict[str, list[Line]]:
    """Return each file's lines. A binary file has none."""
    files: dict[str, list[Line]] = {}
    lines: list[Line] = []
    before = after = 0
    is_in_hunk = False
    for text in patch.split("\n"):
        if text.startswith(_HEADER):
            lines = files.setdefault(_path_in(text.removeprefix(_HEADER)), [])
            is_in_hunk = False
        elif hunk := _HUNK.match(text):
            before, after = map(int, hunk.groups())
            is_in_hunk = True
            lines.append(Line("hunk", text))
        elif is_in_hunk and text.startswith("+"):
            lines.append(Line("added", text[1:], after=after))
            after += 1
        elif is_in_hunk and text.startswith("-"):
            lines.append(Line("removed", text[1:], before=before))
            before += 1
        elif is_in_hunk and text.startswith("\\"):
            lines[-1] = lines[-1]._replace(lacks_newline=True)
        elif is_in_hunk:
            lines.append(Line("same", text[1:], before, after))
            before += 1
            after += 1
    return files


def statuses_in(patch: str) -> dict[str, Status]:
    """Return the status of each file that was added or deleted. One that became a link was both, and is modified."""
    statuses: dict[str, Status] = {}
    for names, word in _MADE_OR_DELETED.findall(patch):
        path = _path_in(names)
        statuses[path] = "modified" if path in statuses else "added" if word == "new" else "deleted"
    return statuses


def _path_in(names: str) -> str:
    """Return the path that a header names twice. git quotes an unusual one as C does."""
    name = names[: (len(names) - 1) // 2]
    if not name.startswith('"'):
        return name.removeprefix("a/")
    escaped = name.removeprefix('"a/').removesuffix('"').encode()
    return codecs.decode(escaped, "unicode_escape", "replace").encode("latin-1", "replace").decode(errors="replace")
