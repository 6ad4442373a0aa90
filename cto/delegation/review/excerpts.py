"""Dividing a diff into the pieces that the reviewer reads, one in each request."""

import json
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from adeproj.core.text import shorten, size
from adeproj.projects.git.patches import Line, lines_by_path
from adeproj.projects.lanes.reading import Diff

MOST_EXCERPTS = 4
LONGEST_LINE = 500
_GENERATED = ("*.lock", "*-lock.json", "*-lock.yaml", "go.sum", "*.min.js", "*.min.css", "*.map", "*.snap", "*.svg")


@dataclass
class Excerpt:
    files: dict[str, list[Line]] = field(default_factory=dict)
    size: int = 0

    def add(self, path: str, line: Line, room: int) -> bool:
        """Add a line if it fits, and return whether it did."""
        needed = size(_numbered(line)) + 1 + (0 if path in self.files else size(_heading(path)) + 1)
        if self.size + needed > room:
            return False
        self.size += needed
        self.files.setdefault(path, []).append(line)
        return True

    def __str__(self) -> str:
        return "\n".join(row for path, lines in self.files.items() for row in (_heading(path), *map(_numbered, lines)))


def divide(diff: Diff, room: int) -> tuple[list[Excerpt], list[str]]:
    """Return the excerpts, and the files that they don't hold whole. Generated files come last, and start none."""
    excerpts = [Excerpt()]
    shown: dict[str, int] = {}
    for path, lines in sorted(lines_by_path(diff.patch).items(), key=lambda file: _is_generated(file[0])):
        for line in lines:
            if not excerpts[-1].add(path, line, room):
                if len(excerpts) == MOST_EXCERPTS or _is_generated(path):
                    break
                excerpts.append(Excerpt())
                if not excerpts[-1].add(path, line, room):
                    break
            shown[path] = shown.get(path, 0) + (line.kind in ("added", "removed") and len(line.text) <= LONGEST_LINE)
    unread = [file.path for file in diff.files if shown.get(file.path, 0) < (file.added or 0) + (file.removed or 0)]
    return [excerpt for excerpt in excerpts if excerpt.files], unread


def _is_generated(path: str) -> bool:
    return any(map(PurePosixPath(path).match, _GENERATED))


def _heading(path: str) -> str:
    return f"File {json.dumps(path, ensure_ascii=False)}"


def _numbered(line: Line) -> str:
    text = line.text if len(line.text) <= LONGEST_LINE else f"{line.text[:LONGEST_LINE]}…"
    if line.kind == "hunk":
        return shorten(text, 120)
    if line.kind == "removed":
        return f"old {line.before} -{text}"
    return f"{line.after} {'+' if line.kind == 'added' else ' '}{text}"
