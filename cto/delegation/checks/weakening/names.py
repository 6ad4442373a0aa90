"""Which names a statement brings into being, and which objects of other modules it changes."""

import re
from collections import Counter

from tree_sitter import Node

from cto.delegation.checks.weakening.syntax import code_of, names_in, text_of, walk

IMPORTS = {"import_statement", "import_from_statement", "import_spec", "import_declaration", "use_declaration"}
_DEFINITIONS = {
    *("function_definition", "class_definition", "function_declaration", "class_declaration", "method_declaration"),
    *("interface_declaration", "type_alias_declaration", "enum_declaration", "record_declaration", "method", "class"),
    *("function_item", "struct_item", "enum_item", "mod_item", "type_item", "type_spec"),
}
_VARIABLES = {
    *("assignment", "variable_declarator", "short_var_declaration", "var_spec", "const_spec", "let_declaration"),
    *("const_item", "static_item", "variable_assignment"),
}
_HOLDERS = {
    *("decorated_definition", "expression_statement", "lexical_declaration", "variable_declaration", "var_declaration"),
    *("const_declaration", "type_declaration", "field_declaration", "local_variable_declaration"),
}
_GLOBALS = {"global", "globalThis", "window", "process", "Object", "Array", "Promise", "Date", "Math", "JSON"}


def declarations_in(statement: Node) -> list[Node]:
    """Return the definitions and the variables of which a statement consists."""
    inner = statement.named_children if statement.type in _HOLDERS else [statement]
    return [each for each in inner if each.type in _DEFINITIONS or is_variable(each)]


def is_variable(node: Node) -> bool:
    return node.type in _VARIABLES


def target_of(declaration: Node) -> Node:
    fields = map(declaration.child_by_field_name, ("name", "left", "pattern"))
    return next(filter(None, fields), declaration)


def declared_by(statement: Node) -> list[str]:
    """Return its new names, or none if it writes into something that is there, as `a.b = 1` does."""
    targets = [target_of(each) for each in declarations_in(statement)]
    if any(re.search(r"[\w)\]][.\[]|::|[$@]", code_of(each)) for each in targets):
        return []
    return [name for each in targets for name in names_in(each)]


def imported_by(node: Node) -> list[str]:
    """Return the names that an import, or a part of one, binds. There are none if they can't be told."""
    code = code_of(node)
    if re.search(r"\*(?!as\b)|\A[_.]\"|\bas _\b", code):
        return []
    if node.type == "import_spec":
        return [text_of(node.child_by_field_name("name")) or text_of(node).strip('"`').rpartition("/")[2]]
    if node.type == "import_statement" and '""' not in code:  # Python's `import a.b` binds `a`, always to the same
        return [re.split(r" as ", each)[-1] for each in code.removeprefix("import ").split(",")]
    code = re.sub(r"\Afrom\b.*?\bimport\b| ?\bfrom\"\"", "", code)
    return [name for name in re.findall(r"([\w$]+)(?:[,;})]|\Z)", code) if name != "import"]


def variables_in(root: Node) -> set[str]:
    """Return the names that an import could give another meaning. Those of members and of modules are not such."""
    fields = ("attribute", "property", "module_name")
    others = (member for each in walk(root) for field in fields if (member := each.child_by_field_name(field)))
    return set(Counter(names_in(root)) - Counter(name for each in others for name in names_in(each)))


def modules_in(root: Node) -> set[str]:
    """Return the names by which a file knows what other files share with it."""
    imports = [each for each in root.children if each.type in IMPORTS]
    required = [each for each in root.children if declarations_in(each) and "=require(" in code_of(each)]
    imported = (name.partition(".")[0] for each in imports for name in imported_by(each))
    return {*_GLOBALS, *imported, *(name for each in required for name in declared_by(each))}


def patches(node: Node, modules: set[str]) -> bool:
    """Whether it assigns to a member of one of those modules. Tests set variables of the environment all the time."""
    for each in walk(node):
        if "assignment" in each.type and (target := each.child_by_field_name("left")):
            found = re.match(r"(\w+)(?:\(\"\"\))?[.\[](?!env)", code_of(target))
            if found and found[1] in {*modules, "require"}:
                return True
    return False
