"""Markdown notes, such as CLAUDE.md, as passages that each make sense alone."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.front_matter import front_matter_plugin

from adeproj.core.masking.patterns import mask
from adeproj.core.text import one_line, shorten
from adeproj.search.text.passages import LONGEST

# What is repeated in each passage is bounded, so that it always leaves room for the passage's own text.
LONGEST_HEADINGS = 200
LONGEST_LEAD_IN = 240
LONGEST_PARENTS = 320
LONGEST_HEADER = 240

# Passages keep their inline marks, so only blocks are parsed.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("inline").use(front_matter_plugin)
_LISTS = ("bullet_list", "ordered_list")
_CODE = ("fence", "code_block")
_ANNOUNCEMENT = re.compile(r"[:\N{FULLWIDTH COLON}][*_]*\Z|\A(\*\*|__)[^*_]+\1\Z")
_SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=。)")

Located = tuple[str, range]


@dataclass(slots=True)
class _Block:
    type: str
    tag: str = ""
    content: str = ""
    lines: range = range(0)
    children: list["_Block"] = field(default_factory=list)


@dataclass(frozen=True)
class _Context:
    """What stands before a passage's own text."""

    headings: str = ""
    parents: tuple[str, ...] = ()
    header: str = ""

    def under(self, lead_in: str) -> "_Context":
        """Return the context with one more parent. If they grow too long, each is shortened alike."""
        parents = (*self.parents, lead_in) if lead_in else self.parents
        if len("\n".join(parents)) > LONGEST_PARENTS:
            parents = tuple(_abridged(each, LONGEST_PARENTS // len(parents) - 1) for each in parents)
        return replace(self, parents=parents)

    def before(self, text: str) -> str:
        lines = "\n".join([*filter(None, [*self.parents, self.header]), text])
        return f"{self.headings}: {lines}" if self.headings else lines

    @property
    def room(self) -> int:
        return LONGEST - len(self.before(""))


def passages_of(markdown: str) -> Iterator[str]:
    """Yield each paragraph, list item, table and code block, after its headings and the line that introduces it.

    What is too long for the index comes in pieces. Each repeats those, its parent items and its table's header.
    """
    return (passage for passage, _ in located_passages(markdown))


def located_passages(markdown: str) -> Iterator[Located]:
    """Yield each passage with the lines of its own block, counted from 0. The pieces of a block all have the same."""
    defined: dict[str, Any] = {}
    text = unicodedata.normalize("NFC", markdown).replace("\N{NO-BREAK SPACE}", " ")
    sections = _sections(_tree(_PARSER.parse(text, defined)))
    headings: dict[str, str] = {}
    for (heading, blocks), following in zip_longest(sections, [heading.tag for heading, _ in sections[1:]]):
        title = _text_of(heading)
        above = {tag: each for tag, each in headings.items() if "" < tag < heading.tag}
        headings = above | {heading.tag: _abridged(title, LONGEST_HEADINGS)}
        trail = _trail(list(headings.values()))
        says_it_all = not blocks and (following is None or following <= heading.tag)
        if says_it_all or not trail.endswith(title):
            yield from _pieces(" > ".join([*above.values(), title]), heading.lines, _Context())
        yield from _passages(blocks, _Context(trail))
    for label, link in defined.get("references", {}).items():
        yield from _pieces(f"[{label.lower()}]: {link['href']}", range(*link["map"]), _Context())


def _tree(tokens: Iterable[Token]) -> list[_Block]:
    """Nest the tokens. The parser's own tree takes several times as long to build, and keeps every token."""
    open_blocks = [_Block("root")]
    for token in tokens:
        if token.nesting < 0:
            closed = open_blocks.pop()
            if closed.children and closed.type in (*_LISTS, "list_item"):  # without the blank lines after it
                closed.lines = range(closed.lines.start, closed.children[-1].lines.stop)
            continue
        block = _Block(token.type.removesuffix("_open"), token.tag, token.content, range(*token.map or [0]))
        open_blocks[-1].children.append(block)
        if token.nesting > 0:
            open_blocks.append(block)
    return open_blocks[0].children


def _sections(blocks: Iterable[_Block]) -> list[tuple[_Block, list[_Block]]]:
    """Return each heading with the blocks up to the next one. The first heading is an empty one."""
    sections: list[tuple[_Block, list[_Block]]] = [(_Block("heading"), [])]
    for block in blocks:
        if block.type == "heading":
            sections.append((block, []))
        else:
            sections[-1][1].append(block)
    return sections


def _trail(titles: Sequence[str]) -> str:
    """Join a section's headings. If they are too long, the nearest keeps the most of its words."""
    if len(trail := " > ".join(titles)) <= LONGEST_HEADINGS:
        return trail
    nearest = _abridged(titles[-1], LONGEST_HEADINGS * 2 // 3)
    share = (LONGEST_HEADINGS - len(nearest)) // (len(titles) - 1) - len(" > ")
    return " > ".join([*(_abridged(title, share) for title in titles[:-1]), nearest])


def _passages(blocks: Sequence[_Block], context: _Context) -> Iterator[Located]:
    """Yield the passages of blocks that stand side by side. A paragraph introduces what follows it, up to the next."""
    lead_in = ""
    announcement = ""
    for block, following in zip_longest(blocks, blocks[1:]):
        if block.type == "paragraph":
            text = _text_of(block)
            whole = f"{announcement} {text}".lstrip()
            lead_in = _last_sentences(whole)
            announces = bool(_ANNOUNCEMENT.search(text))
            # A line that only announces is repeated in what follows, and says nothing alone.
            is_repeated = whole in context.under(lead_in).parents and following and _text_of(following)
            if not (announces and is_repeated):
                yield from _pieces(text, block.lines, context.under(announcement))
            announcement = lead_in if announces else ""
            continue
        announcement = ""
        if block.type == "hr":
            lead_in = ""
        yield from _block_passages(block, context.under(lead_in))
        if block.type in _LISTS and following and following.type in _CODE:
            # People often don't indent a step's code.
            last_line = _text_of(block.children[-1]).rpartition("\n")[2]
            lead_in = _last_sentences(last_line) or lead_in


def _block_passages(block: _Block, context: _Context) -> Iterator[Located]:
    if block.type in _LISTS:
        for item in block.children:
            yield from _block_passages(item, context)
        return
    text = _text_of(block)
    if len(text) <= context.room or not block.children:
        yield from _pieces(text, block.lines, context)
    elif block.type == "table":
        header, _, rows = text.partition("\n")
        if len(header) > LONGEST_HEADER or not rows:
            yield from _pieces(header, block.children[0].lines, context)
        yield from _pieces(rows, block.lines, replace(context, header=_abridged(header, LONGEST_HEADER)))
    elif block.type == "list_item" and block.children[0].type == "paragraph":
        parent = _text_of(block.children[0])
        yield from _pieces(parent, block.children[0].lines, context)
        yield from _passages(block.children[1:], context.under(_abridged(parent, LONGEST_LEAD_IN)))
    else:
        yield from _passages(block.children, context)


def _pieces(text: str, lines: range, context: _Context) -> Iterator[Located]:
    """Yield the text after its context. If it is too long, cut it between lines, or else sentences, or else words."""
    room = context.room
    if len(text) > room:
        text = mask(text)  # the halves of a credential would not be recognized
    start = 0
    while start < len(text):
        end = start + room
        if end < len(text):
            earliest = {"\n": start, ". ": start + room // 3, "。": start + room // 3, " ": start}
            ends = (at + len(mark) for mark, since in earliest.items() if (at := text.rfind(mark, since, end)) >= 0)
            end = next(ends, end)
        if piece := text[start:end].rstrip():
            yield context.before(piece), lines
        start = end


def _last_sentences(paragraph: str) -> str:
    """Return a short paragraph whole, and the last sentence of a long one."""
    if len(paragraph) <= LONGEST_LEAD_IN:
        return paragraph
    sentences = filter(None, reversed(_SENTENCE_END.split(mask(paragraph))))
    return _abridged(next(sentences), LONGEST_LEAD_IN)


def _abridged(text: str, characters: int) -> str:
    return text if len(text) <= characters else shorten(mask(text), max(characters, 1))


def _text_of(block: _Block) -> str:
    """Return a block's text, which is the same however the file was wrapped or bulleted."""
    if block.type == "inline":
        return one_line(block.content)
    if not block.children:
        return "\n".join(line.rstrip() for line in block.content.splitlines()).strip("\n")
    if block.type == "tr":  # an empty cell keeps its place, or the others would stand under the wrong header
        return " | ".join(map(_text_of, block.children)).rstrip(" |")
    return "\n".join(filter(None, map(_text_of, block.children)))
