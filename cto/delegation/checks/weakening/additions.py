"""Whether a statement that was added to a test file leaves the old tests as strict as they were."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from cto.delegation.checks.weakening import names
from cto.delegation.checks.weakening.languages import Language
from cto.delegation.checks.weakening.syntax import Item, code_of, first_block_in, is_block, items_in, names_in, walk

_LEAVES_OR_FAKES = re.compile(
    r"""\b(?:return|yield|break|continue|goto|defer|recover|rescue|ensure|next|done|pending|omit|throw|raise)\b
    |(?i:skip|xfail|assum(?:e|ing)|patch\b|stub|spy|fake|\bmock|setattr|defineProperty|Object\.assign)|\ballow\(""",
    re.VERBOSE,
)
_REBINDS = ("named_expression", "assignment_expression", "augmented_assignment_expression", "update_expression")
_CALLS = ("call", "call_expression", "new_expression", "method_invocation", "command_substitution")
_FUNCTIONS = ("lambda", "arrow_function", "function_expression", "func_literal", "lambda_expression")
_HARMLESS_CALL = re.compile(
    r"""(?:require|path\.\w+|os\.path\.\w+|(?:pathlib\.)?Path|(?:re|regexp)\.(?:compile|MustCompile)|(?:textwrap\.)?dedent
    |(?:pytest\.)?param|TypeVar|dict|list|set|frozenset|tuple|range|errors\.New|(?:List|Set|Map)\.of)\(""",
    re.VERBOSE,
)
_LOOP = re.compile(r"for\b|[^{]*\.(?:forEach\(|each\b)")
_PLAIN_BASE = re.compile(r"\((?:[\w.]*TestCase|object)?\)|<[\w:]*(?:Test|TestCase)")


@dataclass(frozen=True)
class Place:
    """Where something was added."""

    block: Node
    """As it was before."""
    is_in_function: bool
    """If not, what is added runs when the file is loaded."""


class Additions:
    """The judge of what was added to one file."""

    def __init__(self, language: Language, old: Node, new: Node) -> None:
        self.language = language
        self._old_names = set(names_in(old))
        self._old_variables = names.variables_in(old)
        self._new_counts = Counter(names_in(new))
        self._modules = names.modules_in(new)

    def is_test(self, item: Item) -> bool:
        return bool(re.search(self.language.test, item.head))

    def stays_within_itself(self, item: Item) -> bool:
        patterns = (self.language.reaches_others, self.language.picks_tests)
        return not any(re.search(each, item.code) for each in patterns) and not names.patches(item.node, self._modules)

    def allows_statement(self, item: Item, place: Place) -> bool:
        if not self.stays_within_itself(item):
            return False
        if self.is_test(item):
            return self._allows_test(item, place)
        if item.node.type in names.IMPORTS:
            return self.allows_import(item)
        if names.declared_by(item.node):
            return self._allows_declaration(item, place)
        if _LOOP.match(item.code) and (body := first_block_in(item.node)):
            inner = [each for each in items_in(body) if each.node.is_named]
            return bool(inner) and all(self.allows_statement(each, place) for each in inner)
        return self._is_assertion(item) or bool(re.fullmatch(r"require\"\"", item.code))

    def allows_import(self, item: Item) -> bool:
        bound = names.imported_by(item.node)
        return bool(bound) and self._old_variables.isdisjoint(bound) and not re.search(self.language.hook, item.code)

    def allows_ending(self, items: Sequence[Item]) -> bool:
        """Whether further steps, with an assertion among them, may follow all that an old test did."""
        is_hoisted = any(each.node.type == "function_declaration" for each in items)
        steps = (Item(node) for each in items for node in walk(each.node))
        return (
            not is_hoisted
            and all(self.stays_within_itself(each) and not _LEAVES_OR_FAKES.search(each.code) for each in items)
            and any(map(self._is_assertion, steps))
        )

    def _allows_test(self, item: Item, place: Place) -> bool:
        taken = set(names_in(place.block)) if _has_own_names(place.block) else self._old_names
        if not taken.isdisjoint(names.declared_by(item.node)):  # it would take an old one's place
            return False
        return not any(_LEAVES_OR_FAKES.search(each.code) for each in self._run_on_loading(item))

    def _run_on_loading(self, item: Item) -> Iterator[Item]:
        """Yield the statements of a new group that run even before the old tests do."""
        body = first_block_in(item.node)
        inner = items_in(body) if body else []
        if any(map(self.is_test, inner)):
            for each in inner:
                if self.is_test(each):
                    yield from self._run_on_loading(each)
                elif not first_block_in(each.node) and any(map(_is_doubtful_call, _run_at_once(each.node))):
                    yield each

    def _allows_declaration(self, item: Item, place: Place) -> bool:
        """A name that no old test has, and that new code uses. One that nothing uses is there for the runner."""
        declared = names.declared_by(item.node)
        if not self._old_names.isdisjoint(declared) or any(self._new_counts[name] < 2 for name in declared):
            return False
        if re.search(self.language.hook, item.code):
            return False
        variables = list(filter(names.is_variable, names.declarations_in(item.node)))
        if place.is_in_function:
            return not (variables and _LEAVES_OR_FAKES.search(item.code))
        return not any(_is_doubtful_call(node) for each in variables for node in _run_at_once(each))

    def _is_assertion(self, item: Item) -> bool:
        if not re.match(self.language.assertion, item.code) or _LEAVES_OR_FAKES.search(item.code):
            return False
        is_setting = re.match(r"expect\.(?!soft|poll)|[\w.]+=", item.code)
        return not is_setting and not any(each.type in _REBINDS for each in walk(item.node))


def _has_own_names(block: Node) -> bool:
    """Whether it is the body of a class that inherits no tests."""
    owner = block.parent
    if not owner or owner.type not in ("class_definition", "class", "class_declaration", "mod_item"):
        return False
    bases = owner.child_by_field_name("superclasses") or owner.child_by_field_name("superclass")
    return not bases or bool(_PLAIN_BASE.fullmatch(code_of(bases)))


def _run_at_once(node: Node) -> Iterator[Node]:
    if node.type not in _FUNCTIONS and not is_block(node):
        yield node
        for child in node.children:
            yield from _run_at_once(child)


def _is_doubtful_call(node: Node) -> bool:
    return node.type in _CALLS and not _HARMLESS_CALL.match(code_of(node))
