"""Reading the lines of a diff's files, with the project's secrets masked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adeproj.core.masking.patterns import MASK
from adeproj.core.masking.values import SecretMask
from adeproj.core.text import storable
from adeproj.environments.provisions import provision_of
from adeproj.projects.git.patches import Line, lines_by_path
from adeproj.projects.lanes import reading
from adeproj.projects.lanes.reading import ChangedFile
from adeproj.projects.models import Lane
from cto.delegation.review import diffs
from cto.delegation.review.diffs import Comparison

LARGEST_READ = 4 * 2**20
MOST_LINES = 100_000
WHOLE_FILE = 10_000_000
NEAR_CHANGES = 3


@dataclass(frozen=True)
class Content:
    lines: list[Line]
    """The whole file if that is small enough, and otherwise the lines near its changes."""
    is_cut: bool = False


@dataclass(frozen=True)
class _Source:
    """What git is to compare."""

    folder: Path
    ends: tuple[str, ...]
    hidden: Sequence[str] = ()

    def patch(self, paths: Sequence[str], context: int) -> bytes:
        pathspecs = [*map(_pathspec, paths), *reading.all_but(self.hidden)]
        return reading.patch_of(self.folder, *self.ends, pathspecs=pathspecs, context=context, most=LARGEST_READ + 1)


def read(lane: Lane, comparison: Comparison, paths: Sequence[str]) -> dict[str, Content]:
    """Return the content of these files, or only of some if they are large. An unchanged file has no lines."""
    mask = provision_of(lane.project_id).mask
    if comparison.kind == "stored":
        return _stored(comparison, paths, mask)
    renamed = {mask.apply(file.path): file for file in diffs.renamed_in(lane, comparison)}
    if paths[0] in renamed:
        return _renamed(lane, comparison, {path: renamed[path] for path in paths if path in renamed}, mask)
    return _by_path(lane, comparison, [path for path in paths if path not in renamed], mask)


def _by_path(lane: Lane, comparison: Comparison, paths: Sequence[str], mask: SecretMask) -> dict[str, Content]:
    source, paths = _source_for(lane, comparison, paths)
    printed = source.patch(paths, WHOLE_FILE)
    while _is_too_large(printed) and len(paths) > 1:
        paths = paths[: max(len(paths) // 4, 1)]
        printed = source.patch(paths, WHOLE_FILE)
    if _is_too_large(printed):
        printed = source.patch(paths, NEAR_CHANGES)
    found = _masked(_whole_lines(printed), mask)
    return {path: Content(found.get(path, []), is_cut=_is_too_large(printed)) for path in paths}


def _renamed(lane: Lane, comparison: Comparison, files: dict[str, ChangedFile], mask: SecretMask) -> dict[str, Content]:
    """Compare each file's own two versions, since git might pair some of a diff's files otherwise than all of them."""
    contents = {}
    size = 0
    for path, file in files.items():
        if file.before == file.after:  # git prints no lines for it, but it has some on which to comment
            added = _by_path(lane, comparison, [path], mask)[path]
            lines = [line._replace(kind="same", before=line.after) if line.after else line for line in added.lines]
            contents[path] = Content(lines, added.is_cut)
        else:
            patch = partial(reading.patch_between, diffs.root_of(lane), file.before, file.after, most=LARGEST_READ + 1)
            if _is_too_large(printed := patch(context=WHOLE_FILE)):
                printed = patch(context=NEAR_CHANGES)
            lines = next(iter(_masked(_whole_lines(printed), mask).values()), [])
            contents[path] = Content(lines, is_cut=_is_too_large(printed))
        size += sum(len(line.text) + 1 for line in lines)
        if size > LARGEST_READ:
            break
    return contents


def _whole_lines(patch: bytes) -> str:
    """Drop a line that was cut, so that no half of a secret is left unmasked."""
    return b"\n".join(patch.split(b"\n", MOST_LINES)[:-1]).decode(errors="replace")


def _is_too_large(patch: bytes) -> bool:
    return len(patch) > LARGEST_READ or patch.count(b"\n") > MOST_LINES


def _source_for(lane: Lane, comparison: Comparison, paths: Sequence[str]) -> tuple[_Source, Sequence[str]]:
    """Return where the first path is read from, and all the paths that are read from there too."""
    if comparison.kind == "uncommitted":
        folder = reading.checkout_of(lane)
        return _Source(folder, (comparison.commit or "--cached",), diffs.credentials_in(lane)), paths
    start = comparison.base
    if comparison.kind == "since_review":
        replay = comparison.replay_in(lane)
        is_whole = paths[0] in replay.conflicts
        paths = [path for path in paths if (path in replay.conflicts) == is_whole]
        start = comparison.base if is_whole else replay.tree
    return _Source(diffs.root_of(lane), (start, comparison.commit)), paths


def _stored(comparison: Comparison, paths: Sequence[str], mask: SecretMask) -> dict[str, Content]:
    diff = diffs.stored_diff(comparison)
    found = _masked(diff.patch, mask)
    contents = {}
    for path in paths:
        lines = found.get(path, [])
        changed = sum((file.added or 0) + (file.removed or 0) for file in diff.files if file.path == path)
        contents[path] = Content(lines, is_cut=sum(line.kind in ("added", "removed") for line in lines) < changed)
    return contents


def _masked(patch: str, mask: SecretMask) -> dict[str, list[Line]]:
    """Each line is masked alone, since a secret that ends in a line break would otherwise join two lines."""
    files = lines_by_path(storable(patch))
    if not mask:
        return files
    return {
        mask.apply(path): [line._replace(text=mask.apply(f"{line.text}\n").removesuffix("\n")) for line in lines]
        for path, lines in files.items()
    }


def _pathspec(path: str) -> str:
    """A wildcard stands for what a listing could not show of a name: a secret, or bytes that are no UTF-8."""
    parts = re.split(f"\ufffd|{re.escape(MASK)}", path)
    if len(parts) == 1:
        return f":(top,literal){path}"
    return ":(top)" + "*".join(re.sub(r"[*?\[\\]", r"\\\g<0>", part) for part in parts)
