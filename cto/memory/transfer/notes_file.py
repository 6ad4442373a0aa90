"""Markdown notes, such as CLAUDE.md, as passages that each make sense alone."""

import unicodedata
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.front_matter import front_matter_plugin

from adeproj.core.text import one_line

_PARSER = MarkdownIt("commonmark").enable("table").use(front_matter_plugin)
_LISTS = ("bullet_list", "ordered_list")


def passages_of(markdown: str) -> Iterator[str]:
    """Each paragraph, list item, table and code block, led by the headings above it."""
    headings: dict[str, str] = {}
    defined: dict[str, Any] = {}
    tokens = _PARSER.parse(unicodedata.normalize("NFC", markdown).replace("\N{NO-BREAK SPACE}", " "), defined)
    for block in SyntaxTreeNode(tokens).children:
        if block.type == "heading":
            headings = {tag: title for tag, title in headings.items() if tag < block.tag} | {block.tag: _text_of(block)}
            following = block.next_sibling
            if following is None or (following.type == "heading" and following.tag <= block.tag):
                yield " > ".join(headings.values())  # it says all that it has to say
            continue
        for part in block.children if block.type in _LISTS else [block]:
            if text := _text_of(part):
                yield ": ".join([" > ".join(headings.values()), text]) if headings else text
    yield from (f"[{label.lower()}]: {link['href']}" for label, link in defined.get("references", {}).items())


def _text_of(node: SyntaxTreeNode) -> str:
    """The same however the file was wrapped or bulleted."""
    if node.type == "inline":
        return one_line(node.content)
    if not node.children:
        return "\n".join(line.rstrip() for line in node.content.splitlines()).strip("\n")
    return (" | " if node.type == "tr" else "\n").join(filter(None, map(_text_of, node.children)))


def located_passages(markdown: str) -> Iterator[tuple[str, range]]:
    return ((each, range(0)) for each in passages_of(markdown))
