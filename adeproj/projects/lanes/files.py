"""Reading a lane's files. No path leaves it, by name or by link."""

from pathlib import Path, PurePosixPath

from django.conf import settings

from adeproj.core.decoding import decode
from adeproj.core.errors import Forbidden, InvalidArgument, NotFound
from adeproj.core.masking.values import SecretMask
from adeproj.core.text import shorten
from adeproj.core.wire import Wire
from adeproj.projects.git import GitError, git
from adeproj.projects.lanes.reading import checkout_of
from adeproj.projects.models import Lane, Project
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.git.repository import LANES

LARGEST_FILE = 2 * 1024 * 1024
LARGEST_SEARCH = 8 * 1024 * 1024


class Match(Wire):
    path: str
    line: int
    text: str


def read(lane: Lane, path: str) -> str:
    data = agent_files.read(checkout_of(lane), _within(lane, path), LARGEST_FILE)
    if data is None:
        raise NotFound(f"{path!r} is no plain file of at most {LARGEST_FILE // 2**20} MB. Links are not followed.")
    return decode(data, repr(path), errors="replace")


def search(lane: Lane, text: str, path: str | None, limit: int, secrets: SecretMask) -> list[Match]:
    """Search the files that git tracks. A match within a secret is none, or a secret could be guessed by its parts."""
    places = [_within(lane, str(path))] if path not in (None, "", ".") else []
    grep = ("--literal-pathspecs", "grep", "--no-color", "--no-column", "-IFinz", "-e", text, "--", *places)
    try:
        found = git(checkout_of(lane), *grep, most=LARGEST_SEARCH)
    except GitError as error:
        if error.exit_status != 1:
            raise
        return []
    rows = (row.split("\0", 2) for row in found.split("\n")[:limit] if row.count("\0") > 1)
    masked = ((name, number, line, secrets.apply(line)) for name, number, line in rows)
    return [
        Match(path=name, line=int(number), text=shorten(shown, 300))
        for name, number, line, shown in masked
        if shown == line or text.casefold() in shown.casefold()
    ]


def _within(lane: Lane, path: str) -> str:
    named = PurePosixPath(path)
    if not named.parts or named.is_absolute() or ".." in named.parts:
        raise InvalidArgument(f"{path!r} is not a path within the lane, such as src/main.py.")
    others = Project.objects.exclude(pk=lane.project_id).values_list("root", flat=True)
    closed = (settings.ADE_HOME, Path.home(), lane.folder / LANES, *map(Path, others))
    inner = (folder for folder in map(Path.resolve, closed) if lane.folder in folder.parents)
    if ".git" in map(str.casefold, named.parts) or any(map((lane.folder / named).is_relative_to, inner)):
        raise Forbidden(f"{path!r} is not one of the lane's own files.")
    return str(named)
