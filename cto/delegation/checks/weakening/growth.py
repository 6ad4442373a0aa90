"""Whether a test file's new syntax tree is its old one with harmless additions.

All of the old tree must be there, in its order and at its depth. So an old test that was changed, commented out, or
wrapped in a condition is never taken for an addition.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tree_sitter import Node

from cto.delegation.checks.weakening import names, shell
from cto.delegation.checks.weakening.additions import Additions, Place
from cto.delegation.checks.weakening.languages import RUST, SHELL, Language
from cto.delegation.checks.weakening.syntax import (
    Item,
    code_of,
    first_block_in,
    is_block,
    is_verbatim,
    items_in,
    text_of,
)

_IMPORT_LISTS = ("import_from_statement", "named_imports", "use_list")
_TABLES = (
    *("list", "tuple", "dictionary", "array", "object", "literal_value", "array_expression"),
    "element_value_array_initializer",
)
# What comes before a table of cases, in the statement that holds it.
_BEFORE_CASES = re.compile(
    r"""\.parametrize\(\s*(?:"[^"]*"|'[^']*'|[(\[][^()\[\]]*[)\]]),\s*\Z|\.(?:each|for)\(\s*\Z|\bparams=\Z
    |@(?:Value|Csv)Source\((?:\w+\s*=\s*)?\Z|\bfor\b.*\b(?:in|of)\s*\Z|\brange\s+\[\]struct\s*\{[^{}]*\}\Z
    |(?<![\w.])(?i:(?!\w*(?:skip|ignor|exclu|fail|broken|known|slow|flaky|disabl))(?:\w*cases|\w*tests|examples))\b
     (?::[^=\n]+)?\s*:?=\s*(?:(?:\[\]|map\[string\])(?:struct\s*\{[^{}]*\}|[\w.]+))?\Z""",
    re.VERBOSE,
)
_EXPECTS_FAILURE = re.compile(r"\A(?:try|except|catch|rescue)\b|(?i:raise|throw|reject|panic|fail|suppress|expected=)")
_LOOKS_BACK = 2000
Added = list[tuple[int, Item]]
"""Each new item, with the number of old ones before it."""


@dataclass(frozen=True)
class _Context:
    test_body: Node | None = None
    """That of the innermost old test."""
    is_in_function: bool = False
    expects_failure: bool = False
    """There, a new statement that fails would stand in for the old one that had to."""


def only_grows(language: Language, old: Node, new: Node) -> bool:
    return _Comparison(language, old, new).holds(Item(old), Item(new), _Context())


def tests_within_only_grow(old: Node, new: Node) -> bool:
    """Compare only the tests of a Rust source file."""
    comparison = _Comparison(RUST, old, new)
    before = comparison.tests_in(old)
    added = _added(before, comparison.tests_in(new), partial(comparison.holds, context=_Context()))
    return added is not None and all(comparison.additions.stays_within_itself(item) for _, item in added)


class _Comparison:
    def __init__(self, language: Language, old: Node, new: Node) -> None:
        self.additions = Additions(language, old, new)
        self._language = language
        self._old = old

    def tests_in(self, block: Node) -> list[Item]:
        """Return the outermost tests, and any attribute that can switch the whole block off."""
        found = []
        for item in items_in(block):
            if self.additions.is_test(item) or item.code.startswith("#![cfg("):
                found.append(item)
            elif (
                item.node.type == "mod_item" and (body := first_block_in(item.node)) and (inner := self.tests_in(body))
            ):
                found += [*map(Item, item.attributes), *inner]
        return found

    def holds(self, old: Item, new: Item, context: _Context) -> bool:
        """Whether the new item is the old one, with harmless additions at most."""
        if old.node.type != new.node.type or list(map(text_of, old.attributes)) != list(map(text_of, new.attributes)):
            return False
        # In Python, the same text at another indentation can be another tree.
        if old.text == new.text and old.node.start_point.column == new.node.start_point.column:
            return True
        if is_verbatim(old.node) and old.node != self._old:
            return old.text == new.text
        if is_block(old.node):
            return self._block_holds(old.node, new.node, context)
        if old.node.type in _IMPORT_LISTS or _is_required_names(old.node):
            return self._list_holds(old.node, new.node, self.additions.allows_import)
        if old.node.type in _TABLES and self._is_table_of_cases(old.node):
            return self._list_holds(old.node, new.node, partial(self._allows_case, old.node))
        parts = (items_in(old.node), items_in(new.node))
        context = self._within(old, context)
        return len(parts[0]) == len(parts[1]) and all(self.holds(*pair, context) for pair in zip(*parts, strict=True))

    def _within(self, item: Item, context: _Context) -> _Context:
        body = first_block_in(item.node)
        if body is None:
            return context
        is_group = any(map(self.additions.is_test, items_in(body))) or "class" in item.node.type
        if self.additions.is_test(item):
            marks = re.sub(r"(?:def|fn|func|void) \w+", "", item.code.partition(code_of(body))[0])
            return _Context(None if is_group else body, not is_group, bool(_EXPECTS_FAILURE.search(marks)))
        if body == context.test_body:
            return context
        around = re.sub(r"(?:def|fn|func|void|class) \w+", "", item.code.replace(code_of(body), ""))
        expects_failure = not is_group and bool(_EXPECTS_FAILURE.search(around))
        return replace(context, expects_failure=context.expects_failure or expects_failure)

    def _block_holds(self, old: Node, new: Node, context: _Context) -> bool:
        before = items_in(old)
        added = _added(before, items_in(new), partial(self.holds, context=context))
        if added is None or (added and context.expects_failure):
            return False
        if self._language is SHELL and self._hides_a_failure(before, added):
            return False
        if old == context.test_body:
            end = max((index + 1 for index, each in enumerate(before) if each.node.is_named), default=0)
            if self.additions.allows_ending([item for index, item in added if index >= end]):
                added = [(index, item) for index, item in added if index < end]
        place = Place(old, context.is_in_function)
        return all(self.additions.allows_statement(item, place) for _, item in added)

    def _hides_a_failure(self, before: list[Item], added: Added) -> bool:
        return any(shell.hides_a_failure(text_of(self._old), before[:index], before[index:]) for index, _ in added)

    def _list_holds(self, old: Node, new: Node, allows: Callable[[Item], bool]) -> bool:
        before, after = ([each for each in items_in(node) if each.node.is_named] for node in (old, new))
        added = _added(before, after, lambda first, second: _words(first) == _words(second))
        return added is not None and all(allows(item) for _, item in added)

    def _is_table_of_cases(self, table: Node) -> bool:
        end = table.start_byte - self._old.start_byte
        before = (self._old.text or b"")[max(0, end - _LOOKS_BACK) : end]
        return bool(_BEFORE_CASES.search(before.decode(errors="ignore")))

    def _allows_case(self, table: Node, case: Item) -> bool:
        """A key that is there already would replace its case, and so might one that is spread in."""
        keys = {_key_of(each) for each in table.named_children} - {""}
        is_spread = bool(keys) and not _key_of(case.node)
        return not is_spread and _key_of(case.node) not in keys and self.additions.stays_within_itself(case)


def _added(old: Sequence[Item], new: Sequence[Item], matches: Callable[[Item, Item], bool]) -> Added | None:
    """Return None if an old item is missing."""
    added = []
    found = 0
    for item in new:
        if found < len(old) and matches(old[found], item):
            found += 1
        else:
            added.append((found, item))
    return added if found == len(old) else None


def _words(item: Item) -> list[object]:
    """Return what is left of an item without its layout."""
    return [item.text] if is_verbatim(item.node) else [item.node.type, *map(_words, items_in(item.node))]


def _key_of(node: Node) -> str:
    return text_of(node.child_by_field_name("key")).strip("\"'`")


def _is_required_names(node: Node) -> bool:
    """Whether it is the left side of `const { a, b } = require("c")`."""
    holder = node.parent
    return node.type == "object_pattern" and bool(
        holder and names.is_variable(holder) and "=require(" in code_of(holder)
    )
