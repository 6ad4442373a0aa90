"""The opening prose of a README, without its badges, images, markup, code and tables of contents."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import PurePosixPath

from markdown_it import MarkdownIt

from adeproj.core.text import one_line, shorten
from adeproj.projects.git.tracked_files import TrackedFiles

LONGEST_EXCERPT = 700
READ_CHARACTERS = 60_000  # some open with a wall of sponsors
FOLDERS = (".", ".github", "docs")
SUFFIXES = (".md", ".markdown", ".rst", "", ".txt")
_BLOCKS = {"p", "div", "li", "dd", "dt", "blockquote", "section", "h1", "h2", "h3", "h4", "h5", "h6"}
_NOT_PROSE = {"pre", "table", "script", "style", "svg", "nav", "aside", "details", "object"}
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n.*?\n---[ \t]*\n", re.DOTALL)
_ALERT = re.compile(r"\[![A-Z]+\]")
_WORD = re.compile(r"\w")
_markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def readme_excerpt(files: TrackedFiles) -> str:
    """Return the title and first paragraphs of a checkout's README on one line, or nothing if it has none."""
    for path in sorted(_readmes(files), key=lambda path: (FOLDERS.index(str(path.parent)), _rank(path))):
        target = files.resolve(str(path))
        if target and (text := files.read(target)):
            return excerpt(text, is_rst=target.lower().endswith(".rst"))
    return ""


def excerpt(text: str, *, is_rst: bool) -> str:
    text = text[:READ_CHARACTERS]
    parser = _ProseParser()
    parser.feed(_rst_as_html(text) if is_rst else _markdown.render(_FRONT_MATTER.sub("", text)))
    parser.close()
    return shorten(" ".join(_sentences(parser.blocks)), LONGEST_EXCERPT)


def _readmes(files: TrackedFiles) -> Iterator[PurePosixPath]:
    paths = (PurePosixPath(name) for name in files.names if "readme" in name.lower())
    return (path for path in paths if str(path.parent) in FOLDERS and path.name.lower().startswith("readme"))


def _rank(path: PurePosixPath) -> tuple[bool, int, str]:
    """A translation, such as `README.de.md`, comes after the README itself."""
    suffix = path.suffix.lower()
    return path.stem.lower() != "readme", SUFFIXES.index(suffix) if suffix in SUFFIXES else len(SUFFIXES), path.name


def _rst_as_html(text: str) -> str:
    from docutils.core import publish_parts  # noqa: PLC0415  # slow to import, and most projects never need it

    settings = {
        # A README must not make the server read a file or an address.
        "file_insertion_enabled": False,
        "raw_enabled": False,
        "_disable_config": True,
        "embed_stylesheet": False,
        "doctitle_xform": False,
        "initial_header_level": 1,
        "syntax_highlight": "none",
        "report_level": 5,
        "halt_level": 5,
    }
    try:
        return str(publish_parts(text, writer="html5", settings_overrides=settings)["body"])
    except Exception:  # it has no one error for markup that defeats it, and the rest of the scan must go on
        return ""


@dataclass
class _Block:
    tag: str
    text: str = ""
    own_text: str = ""
    """What is not the text of a link."""


class _ProseParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = [_Block("p")]
        self._skipped: list[str] = []
        self._in_link = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _NOT_PROSE:
            self._skipped.append(tag)
        elif tag in _BLOCKS:
            self.blocks.append(_Block(tag))
        elif tag == "a":
            self._in_link = True
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in self._skipped:
            self._skipped.remove(tag)
        elif tag in _BLOCKS:
            self.blocks.append(_Block("p"))
        elif tag == "a":
            self._in_link = False

    def handle_data(self, data: str) -> None:
        if not self._skipped:
            self.blocks[-1].text += data
            self.blocks[-1].own_text += "" if self._in_link else data


def _sentences(blocks: list[_Block]) -> Iterator[str]:
    """Yield each block of prose. A heading counts only if it is the title, or if prose comes next."""
    heading = ""
    has_begun = False
    for block in blocks:
        text = one_line(_ALERT.sub("", block.text))
        if not _WORD.search(text):
            continue
        if block.tag == "h1" and not has_begun:
            has_begun = True
            yield _ended(text, ".")
        elif block.tag.startswith("h"):
            heading = _ended(text, ":")
        elif _is_prose(block):
            has_begun = True
            yield f"{heading} {_ended(text, '.')}".lstrip()
            heading = ""
        else:
            heading = ""


def _is_prose(block: _Block) -> bool:
    """A row of links, or an entry in a table of contents, has next to no words of its own."""
    return len(_WORD.findall(block.own_text)) * 3 >= len(_WORD.findall(block.text))


def _ended(text: str, mark: str) -> str:
    return text + mark if text[-1].isalnum() else text
