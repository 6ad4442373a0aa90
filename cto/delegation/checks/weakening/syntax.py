"""Reading a test file as tree-sitter's nodes. The grammars name most things alike, so one set of rules serves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

BLOCKS = {
    *("module", "program", "source_file", "block", "statement_block", "class_body", "declaration_list"),
    *("body_statement", "block_body", "compound_statement", "do_group"),
}
"""The nodes that hold statements."""
_VERBATIM = re.compile(r"string$|string_literal$|heredoc|regex$|text_block|char_literal|jsx_text|comment$")
_SEPARATORS = (",", ";", "\n")
# Comments that a compiler, a type checker or a test runner obeys.
_DIRECTIVE = re.compile(
    r"\A#!|go:\w|\+build|@ts-|@(?:jest|vitest)-|\b(?:type|mypy|pyright):|coding[:=]"
    r"|frozen_string|\$Expect|bats |<reference"
)
_EXPECTED_OUTPUT = re.compile(r"//\s*(?:unordered )?output:", re.IGNORECASE)


@dataclass(frozen=True)
class Item:
    """A node, with the attributes that Rust's grammar puts beside it."""

    node: Node
    attributes: tuple[Node, ...] = ()

    @cached_property
    def text(self) -> str:
        return "\n".join(map(text_of, (*self.attributes, self.node)))

    @cached_property
    def code(self) -> str:
        return "".join(map(code_of, (*self.attributes, self.node)))

    @cached_property
    def head(self) -> str:
        """Its text up to its first block."""
        body = first_block_in(self.node)
        cut = len((self.node.text or b"")[body.start_byte - self.node.start_byte :].decode()) if body else 0
        return self.text[: len(self.text) - cut]


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def is_verbatim(node: Node) -> bool:
    """Whether every character of it counts, as in a string."""
    return not node.child_count or bool(_VERBATIM.search(node.type))


def is_block(node: Node) -> bool:
    """In Ruby, `module` and `block` are around the node that holds the statements."""
    is_around = node.child_by_field_name("body") is not None
    return node.is_named and node.type in BLOCKS and not is_around


def walk(node: Node) -> Iterator[Node]:
    """Yield a node and all that it holds, in the order of the text."""
    waiting = [node]
    while waiting:
        yield (each := waiting.pop())
        waiting += reversed(each.children)


def first_block_in(node: Node) -> Node | None:
    return next(filter(is_block, walk(node)), None)


def names_in(node: Node) -> list[str]:
    kinds = ("identifier", "constant", "identifier_pattern", "word", "variable_name")
    return [text_of(each) for each in walk(node) if each.type.endswith(kinds) and not each.child_count]


def code_of(node: Node) -> str:
    """Return a node's text with no comments, empty strings, and a space only between two words."""
    return re.sub(r"(?<!\w) | (?!\w)", "", " ".join(_tokens_of(node)))


def items_in(node: Node) -> list[Item]:
    """Return a node's children, without the separators and the comments that change nothing."""
    items = []
    attributes: list[Node] = []
    has_output = node.type in BLOCKS and bool(_EXPECTED_OUTPUT.search(text_of(node)))  # as Go's examples have
    for child in _children_of(node):
        if child.type == "attribute_item":
            attributes.append(child)
        elif child.type in _SEPARATORS:
            continue
        elif not child.type.endswith("comment") or has_output or _DIRECTIVE.search(text_of(child)):
            items.append(Item(child, tuple(attributes)))
            attributes = []
    return [*items, *map(Item, attributes)]


def _children_of(node: Node) -> Iterator[Node]:
    """Go's imports come one by one, however they are grouped."""
    for child in node.children:
        if child.type == "import_declaration" and node.type == "source_file":
            yield from (each for each in walk(child) if each.type == "import_spec")
        elif child.type == "statement_list":
            yield from _children_of(child)
        else:
            yield child


def _tokens_of(node: Node) -> Iterator[str]:
    if node.type.endswith("comment"):
        return
    if is_verbatim(node):
        yield '""' if _VERBATIM.search(node.type) else text_of(node)
        return
    for child in node.children:
        yield from _tokens_of(child)
