"""Text with Telegram's entities. They lie beside the text, so no cut and no character can break their markup."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import regex
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from adeproj.core.markdown.bounded import Allowance, TooCostly, bounded, parse
from adeproj.core.markdown.rules import emphasis_without_spaces, line_breaks_in_cells
from adeproj.core.wire import Json

LONGEST_MESSAGE = 4096
"""In UTF-16 units."""
_STYLES = {"strong": "bold", "heading": "bold", "em": "italic", "s": "strikethrough", "blockquote": "italic"}
_parser = bounded(MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]))
_parser.use(emphasis_without_spaces).use(line_breaks_in_cells)


@dataclass
class Styled:
    text: str = ""
    spans: list[tuple[int, int, Json]] = field(default_factory=list)
    """Start, end and entity, by code point."""

    def add(self, text: str, style: str = "", **more: str) -> "Styled":
        if style:
            self.spans.append((len(self.text), len(self.text) + len(text), {"type": style, **more}))
        self.text += text
        return self

    def messages(self) -> list[Json]:
        return [self._part(start, end) for start, end in _cuts(self.text) if self.text[start:end].strip()]

    def _part(self, start: int, end: int) -> Json:
        entities = [
            {**entity, "offset": _units(self.text[start:first]), "length": _units(self.text[first:last])}
            for since, until, entity in self.spans
            if (first := max(since, start)) < (last := min(until, end))
        ]
        return {"text": self.text[start:end], "entities": entities}


def from_markdown(markdown: str) -> Styled:
    styled = Styled()
    try:
        _write_blocks(SyntaxTreeNode(parse(_parser, markdown, Allowance(markdown))).children, styled, "\n\n", "")
    except (TooCostly, RecursionError):  # the parser sets no limit to emphasis within emphasis
        return Styled(markdown)
    return styled


def _write_blocks(nodes: list[SyntaxTreeNode], styled: Styled, between: str, indent: str) -> None:
    for number, node in enumerate(nodes):
        styled.add(between if number else "")
        _write(node, styled, indent)


def _write(node: SyntaxTreeNode, styled: Styled, indent: str) -> None:
    start = len(styled.text)
    match node.type:
        case "fence" | "code_block":
            styled.add(node.content.rstrip("\n"), "pre")
        case "code_inline":
            styled.add(node.content, "code")
        case "softbreak" | "hardbreak":
            styled.add("\n" + indent)
        case "hr":
            styled.add("———")
        case "list_item":
            _write_blocks(
                node.children, styled.add(f"{node.info}. " if node.info else "• "), f"\n{indent}  ", indent + "  "
            )
        case "bullet_list" | "ordered_list" | "table" | "thead" | "tbody" | "blockquote":
            _write_blocks(node.children, styled, "\n" + indent, indent)
        case "tr":
            _write_blocks(node.children, styled, " | ", indent)
        case _:
            styled.add("" if node.children else node.content)
            _write_blocks(node.children, styled, "", indent)
    # Telegram makes a link of an address by itself, and so none can hide behind its words.
    if node.type in ("link", "image") and (target := node.attrs.get("href") or node.attrs.get("src")):
        styled.add("" if styled.text[start:] == target else f" ({target})")
    if node.type in _STYLES:
        span = (start, len(styled.text), {"type": _STYLES[node.type]})
        if span not in styled.spans[-len(_STYLES) :]:  # a quote within a quote looks the same
            styled.spans.append(span)


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _cuts(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        fitting = text[start : start + LONGEST_MESSAGE].encode("utf-16-le")[: 2 * LONGEST_MESSAGE]
        end = start + len(fitting.decode("utf-16-le", errors="ignore"))
        yield start, (start := end if end == len(text) else _best_cut(text, start, end))


def _best_cut(text: str, start: int, end: int) -> int:
    """After a paragraph, a line or a word in the second half; or else between two characters as people see them."""
    for gap in ("\n\n", "\n", " "):
        if (found := text.rfind(gap, (start + end) // 2, end)) >= 0:
            return found + len(gap)
    return start + (max(each.start() for each in regex.finditer(r"\X", text[start : end + 1])) or end - start)
