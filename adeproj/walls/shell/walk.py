"""The walk over a script's statements. It follows variables, the folder and what flows through pipes."""

import contextlib
import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from adeproj.walls.shell.reading import Finding
from adeproj.walls.shell.state import Shell
from adeproj.walls.shell.words import STREAM, UNKNOWN, Expander, shown

_WORDS = {
    *("word", "string", "raw_string", "ansi_c_string", "concatenation", "expansion", "simple_expansion"),
    *("command_substitution", "process_substitution", "arithmetic_expansion", "test_command", "binary_expression"),
}
_REDIRECTION = re.compile(r"\d*(<<<|<<-?|<>|<&|<|&>>?|>&|>\||>>?)")

Runner = Callable[[list[str], Shell, str | None], str]


class Walk:
    """Each step takes what is piped in, and gives what would be printed."""

    def __init__(self, text: str, shell: Shell, run: Runner) -> None:
        self.text, self.shell, self.run = shell.syntax.lift_documents(text), shell, run
        self.expand = Expander(shell.syntax, lambda name: self.shell.look_up(name), self._substitute)

    def script(self, stdin: str | None) -> str:
        root = self.shell.syntax.parse(self.text)
        if root.has_error:
            self.shell.hold([Finding("unreadable", f"`{shown(self.text)}` can't be parsed as a shell command.")])
        return self.visit(root, stdin)

    def visit(self, node: Node, stdin: str | None, redirections: tuple[Node, ...] = ()) -> str:
        with self.shell.step():
            own = tuple(child for child in node.children if child.type == "file_redirect")
            match node.type:
                case "redirected_statement" if body := node.child_by_field_name("body"):
                    return self.visit(body, stdin, own + redirections)
                case "command":
                    return self._command(node, stdin, own + redirections)
                case "pipeline":
                    return self._pipeline(node, stdin, redirections)
                case "list":
                    return self._list(node, stdin, redirections)
                case "negated_command":
                    return self.visit(node.children[-1], stdin, redirections)
            return self._compound(node, self._redirect(own + redirections, stdin)[0])

    def _compound(self, node: Node, stdin: str | None) -> str:
        match node.type:
            case "variable_assignment":
                self.shell.assign(*self._assignment(node))
            case "unset_command":
                for name in node.named_children:
                    self.shell.assign(self._source(name), "")
            case "function_definition":
                self._define(node)
            case "for_statement":
                return self._loop(node, stdin)
            case "subshell":
                with self._in(self.shell.fork()):
                    return self._children(node, stdin)
            case "if_statement" | "case_statement":
                with self.shell.perhaps():
                    return self._children(node, stdin)
            case kind if kind in _WORDS:
                self.expand.value(self._source(node))
            case _:
                return self._children(node, stdin)
        return ""

    def _children(self, node: Node, stdin: str | None) -> str:
        return "".join(self.visit(child, stdin) for child in node.named_children if child.type != "file_redirect")

    def _list(self, node: Node, stdin: str | None, redirections: tuple[Node, ...]) -> str:
        # A long chain nests to the left, and would count as deep if it were recursed into.
        links = []
        while node.type == "list":
            links.append((node.children[1].type, node.children[-1]))
            node = node.children[0]
        output = self.visit(node, stdin)
        for operator, link in reversed(links):
            with self.shell.perhaps() if operator == "||" else contextlib.nullcontext():
                output += self.visit(link, stdin, redirections if link == links[0][1] else ())
        return output

    def _pipeline(self, node: Node, stdin: str | None, redirections: tuple[Node, ...]) -> str:
        stages = [child for child in node.named_children if child.type != "comment"]
        for stage in stages:
            # The grammar puts all of `a && b > f` in the first stage of `a && b > f | c`.
            body = stage.child_by_field_name("body") or stage
            with self._in(self.shell if body.type == "list" else self.shell.fork()):
                stdin = self.visit(stage, stdin, redirections if stage == stages[-1] else ())
        return stdin or ""

    def _loop(self, node: Node, stdin: str | None) -> str:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        if not variable or not body:
            return self._children(node, stdin)
        values = self.expand.words(self._spelling(node.children_by_field_name("value")) or '"$@"')
        output = ""
        for value in dict.fromkeys(values or [UNKNOWN]):
            self.shell.assign(self._source(variable), value)
            output += self.visit(body, stdin)
        return output

    def _define(self, node: Node) -> None:
        def call(shell: Shell, stdin: str | None) -> str:
            with self._in(shell):
                return "".join(self.visit(child, stdin) for child in node.named_children[1:])

        self.shell.define(self._source(node.named_children[0]), call)

    def _command(self, node: Node, stdin: str | None, redirections: tuple[Node, ...]) -> str:
        parts = [child for child in node.children if child.type not in ("file_redirect", "comment")]
        settings = dict(self._assignment(part) for part in parts if part.type == "variable_assignment")
        words = self.expand.words(
            self._spelling([part for part in parts if part.type not in ("variable_assignment", "subshell")])
        )
        stdin, strays = self._redirect(redirections, stdin)
        output = "".join(self.visit(part, stdin) for part in parts if part.type == "subshell")  # time (…)
        with self.shell.setting(settings):
            return output + self.run(words + strays, self.shell, stdin)

    def _redirect(self, redirections: tuple[Node, ...], stdin: str | None) -> tuple[str | None, list[str]]:
        """The input, and the arguments that the grammar took for further targets."""
        strays: list[str] = []
        for node in redirections:
            if not (found := _REDIRECTION.match(source := self._source(node))):
                self.expand.value(source)
                continue
            operator, (target, *rest) = found[1], self.expand.words(source[found.end() :]) or [""]
            strays += rest
            if document := self.shell.syntax.documents.get(target):
                stdin = self.expand.document(document.body) if document.expands else document.body
            elif operator == "<<<":
                stdin = " ".join([target, *rest])
            elif operator == "<":
                stdin = target[1:] if target.startswith(STREAM) else "" if target == "/dev/null" else UNKNOWN
            elif ">" in operator and not (operator == ">&" and re.fullmatch(r"\d*-?", target)):
                self.shell.write(target)
        return stdin, strays

    def _assignment(self, node: Node) -> tuple[str, str]:
        name, _, text = self._source(node).partition("=")
        value = self.expand.array(text[1:-1]) if text.startswith("(") else self.expand.value(text)
        return (name, value) if name.isidentifier() else (re.split(r"\W", name)[0], UNKNOWN)

    def _substitute(self, script: str) -> str:
        with self.shell.step():
            return Walk(script, self.shell.fork(), self.run).script(None)

    def _spelling(self, nodes: list[Node]) -> str:
        """The grammar may split one word in two, so only a real gap counts as one."""
        text, end = "", None
        for node in nodes:
            gap = self.text[end : node.start_byte].replace("\\\n", "") if end else ""
            text, end = text + " " * bool(gap) + self._source(node), node.end_byte
        return text

    def _source(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]

    @contextlib.contextmanager
    def _in(self, shell: Shell) -> Iterator[None]:
        outer, self.shell = self.shell, shell
        try:
            yield
        finally:
            self.shell = outer
