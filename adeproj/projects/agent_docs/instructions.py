"""Finding a checkout's AGENTS.md and CLAUDE.md files, and what they import."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from markdown_it import MarkdownIt

from adeproj.projects.git.tracked_files import TrackedFiles, is_ignored

NAMES = ("AGENTS.md", "CLAUDE.md")
AT_THE_TOP = (*NAMES, ".claude/CLAUDE.md")
_IMPORT = re.compile(r"(?<![^\s(*_\[])@((?:\\ |[^\s#])+)")
PUNCTUATION = ".,;:!?)]*_\"'"
# Only what tells code and comments from prose. Emphasis would split a name such as `__init__.py`.
_markdown = MarkdownIt("zero").enable(["fence", "code", "backticks", "list", "blockquote", "heading"])
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


@dataclass(frozen=True)
class InstructionFile:
    name: str
    """The file that holds the text."""
    scope: str
    """The folder for which it holds. It is empty for the whole repository."""
    text: str | None
    """None if it can't be read as text."""
    aliases: list[str]
    """The instruction files that are this one, link to it, or are copies beside it."""


def entry_points(files: TrackedFiles) -> list[str]:
    """Return the names of the instruction files, the outermost first. At the top, one need not be committed yet."""
    at_the_top = [name for name in AT_THE_TOP if name in files.names or _is_new(files, name)]
    return [*at_the_top, *_nested(files)]


def instruction_files(files: TrackedFiles) -> list[InstructionFile]:
    """Return each instruction file once, followed by the tracked files that it imports."""
    found: dict[str, InstructionFile] = {}
    by_content: dict[tuple[str, str], InstructionFile] = {}
    for entry in entry_points(files):
        is_link = (files.folder / entry).is_symlink()
        target = files.resolve(entry) if is_link else entry
        if target is None or not (files.folder / target).exists():
            continue
        scope = _scope_of(entry)
        waiting = [target]
        while waiting:
            name = waiting.pop()
            if name in found:
                continue
            text = files.read(name)
            file = InstructionFile(name, scope, text, aliases=[])
            found[name] = by_content.setdefault((scope, text.strip()), file) if text else file
            waiting += reversed(list(_imported_by(files, name, text or "")))
        found[target].aliases.append(entry)
    return [file for name, file in found.items() if file.name == name]


def _is_new(files: TrackedFiles, name: str) -> bool:
    return (files.folder / name).exists() and not is_ignored(files.folder, name)


@lru_cache(maxsize=32)
def _nested(files: TrackedFiles) -> list[str]:
    endings = tuple(f"/{name}" for name in NAMES)
    names = (name for name in files.names if name.endswith(endings) and name not in AT_THE_TOP)
    return sorted(names, key=lambda name: (name.count("/"), name))


def _scope_of(name: str) -> str:
    folder = posixpath.dirname(name)
    return posixpath.dirname(folder) if posixpath.basename(folder) == ".claude" else folder


def _imported_by(files: TrackedFiles, name: str, text: str) -> Iterator[str]:
    folder = posixpath.dirname(name)
    for path in mentioned_paths(text) if "@" in text else ():
        spellings = (posixpath.join(folder, each) for each in (path, path.rstrip(PUNCTUATION)))
        if target := next(filter(None, map(files.resolve, spellings)), None):
            yield target


@lru_cache(maxsize=512)
def mentioned_paths(text: str) -> list[str]:
    """Return what follows each `@` that is neither in code nor in a comment."""
    blocks = (block.children or [] for block in _markdown.parse(text))
    prose = "\n".join(token.content for tokens in blocks for token in tokens if token.type == "text")
    return [path.replace("\\ ", " ") for path in _IMPORT.findall(_COMMENT.sub(" ", prose))]
