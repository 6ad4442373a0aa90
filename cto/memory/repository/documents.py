"""A repository's docs and decision records, as they were committed. No ignored or uncommitted file is read."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path, PurePosixPath

from django.utils.crypto import salted_hmac

from adeproj.core.decoding import NotText, decode
from adeproj.core.text import one_line, storable
from adeproj.projects.git import GitError, git, git_bytes, split_fields
from cto.memory.repository.commits import moment_of
from cto.memory.transfer.notes_file import located_passages
from cto.models import RepositoryText

MOST_FILES, LARGEST_FILE, MOST_BYTES = 2000, 512 * 1024, 8 * 2**20
MOST_OF_A_FILE, MOST_PASSAGES = 3000, 50_000
STATUS = " (The status of this document: "
SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".adoc")
_DOCS = frozenset(("doc", "docs", "documentation"))
_DECISIONS = frozenset(("adr", "adrs", "decisions", "rfc", "rfcs", "architecture"))
_NOT_OURS = frozenset(("node_modules", "vendor", "vendored", "_vendor", "third_party", "fixtures", "testdata", ".ade"))
_BOILERPLATE = re.compile(r"licen[cs]e|copying|notice|code.of.conduct|.*template\.\w+$", re.IGNORECASE)
_IN_THE_PROMPT = ("AGENTS.md", "CLAUDE.md")
_NO_LONGER_HOLDS = re.compile(
    r"^[\W_]{0,8}status[\W_]{1,16}((?:superseded|superceded|deprecated|rejected|withdrawn|obsolete)\b.{0,160})",
    re.IGNORECASE | re.MULTILINE,
)
_CODE = re.compile(r"(?s:```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z))|^(?: {3}|\t).*", re.MULTILINE)
_BOOKKEEPING = re.compile(r"(?:^|: | > )(?:date: [^\n]{0,30}|status: (?:accepted|proposed)\W*)\Z", re.IGNORECASE)
_BLAMED = re.compile(r"^author (.*)\n(?:author-mail .*\n)author-time (\d*)", re.MULTILINE)


@dataclass(frozen=True)
class DocumentFile:
    path: str
    blob: str
    size: int

    @property
    def digest(self) -> str:
        """It stands for the path, which could hold words to be forgotten."""
        return hashlib.sha256(os.fsencode(self.path)).hexdigest()[:32]


def documents_at(root: Path, commit: str) -> list[DocumentFile]:
    """Return a commit's documents within the limits. Decision records come first, and then those nearest the top."""
    entries = (entry.split(None, 4) for entry in split_fields(git_bytes(root, "ls-tree", "-r", "-l", "-z", commit)))
    files = [
        DocumentFile(path, blob, int(size))
        for mode, _, blob, size, path in (each for each in entries if len(each) == 5)
        if mode.startswith("100") and size.isdigit() and int(size) <= LARGEST_FILE and _is_document(path)
    ]
    files.sort(key=lambda file: (_DECISIONS.isdisjoint(file.path.lower().split("/")), file.path.count("/"), file.path))
    room = MOST_BYTES
    return [file for file in files[:MOST_FILES] if (room := room - file.size) >= 0]


def read_document(
    root: Path, commit: str, file: DocumentFile, masked: Callable[[str], str]
) -> Iterator[RepositoryText]:
    """Yield a document's passages, each under the name of whoever last changed it."""
    try:
        content = decode(git_bytes(root, "cat-file", "blob", file.blob), file.path, errors="replace")
    except NotText:
        return
    changes = _last_changes(root, commit, file.path)
    line_count = content.count("\n")
    content = masked(storable(content))  # while it is whole, since a key may span paragraphs
    changes = changes if content.count("\n") == line_count else [max(changes)]
    status = _NO_LONGER_HOLDS.search(_CODE.sub("", content[:2000]))
    warning = f"{STATUS}{one_line(status[1])})" if status else ""
    for passage, lines in islice(located_passages(content), MOST_OF_A_FILE):
        if _BOOKKEEPING.search(passage):
            continue
        at, author = max(changes[lines.start : lines.stop] or changes)
        key = _digest(f"{file.digest}{passage}{warning}")
        path, text = storable(file.path), passage + warning
        yield RepositoryText(key=key, file_digest=file.digest, path=path, author=author, at=at, text=text)


def wording_of(row: RepositoryText) -> str:
    """Return a digest by which a text is known again in another file, branch or commit."""
    return _digest(row.text.partition(STATUS)[0])


def _digest(text: str) -> str:
    """Hash with the server's key, since a plain hash would let forgotten words be guessed."""
    return salted_hmac("repository text", text, algorithm="sha256").hexdigest()[:32]


def _is_document(name: str) -> bool:
    path = PurePosixPath(name.lower())
    is_prose = path.suffix in SUFFIXES or (path.suffix == ".txt" and not _DOCS.isdisjoint(path.parts))
    return (
        is_prose
        and _NOT_OURS.isdisjoint(path.parts)
        and not _BOILERPLATE.match(path.name)
        and name not in _IN_THE_PROMPT
    )


def _last_changes(root: Path, commit: str, path: str) -> list[tuple[datetime, str]]:
    """Return when and by whom each line was last changed. Where git can't tell, that is the file's last change."""
    with suppress(GitError):  # a partial clone lacks the older versions
        blame = git(root, "blame", "--line-porcelain", "--no-textconv", "-w", commit, "--", path)
        if lines := _BLAMED.findall(blame):
            return [(moment_of(seconds), author) for author, seconds in lines]
    last = git(root, "log", "-1", "--format=%at %aN", commit, "--", f":(literal){path}")
    seconds, _, author = last.partition(" ")
    return [(moment_of(seconds), author)]
