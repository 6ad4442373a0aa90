"""Parsing. The grammar gives a command's structure; its words are read from the original text."""

import re
import time
from dataclasses import dataclass, field

import regex
import tree_sitter_bash
from tree_sitter import Language, Node, Parser

LONGEST_SCRIPT = 20_000
"""Not counting here-documents, which may hold whole files."""
DOCUMENT = "\ue00f"
"""Followed by a number, it stands where a here-document was."""

_BASH = Language(tree_sitter_bash.language())
_PARSING_ALLOWANCE = 1_000_000
_CPU_SECONDS = 1.5
_CHUNK = 128
# Spellings that the grammar splits wrongly, and characters that its scanner can't take.
_PLAIN_WORD = re.compile(r"""[^\t\n -~]|\\(?=\w)|\$(?=[A-Za-z_])|\$\{[\w#%:=+*/.,^@\[\]!?~-]*\}|\{\}""")
_INPUT = re.compile(r"<<+[-=]?|<>")
# The grammar takes quadratic time at the end of a long pipeline, where it can't be cut off.
_MOST_PIPES = 1500
_OPENING = re.compile(r"""(?<!<)<<(?!<)(?P<tabs>-?)[ \t]*(?P<word>(?:'[^'\n]*'|"[^"\n]*"|[^\s;&|<>()'"`])+)""")
_REST_OF_LINE = regex.compile(r"""(?:[ \t]#[^\n]*|[^\n'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")*+\n""", regex.DOTALL)


class TooIntricate(Exception):
    """The command is too long or too deeply nested to read."""


@dataclass(frozen=True)
class Document:
    body: str
    expands: bool


@dataclass
class Syntax:
    """One command's parser, which no other thread shares."""

    documents: dict[str, Document] = field(default_factory=dict)
    _parsed: int = 0
    _started: float = field(default_factory=time.thread_time)

    @property
    def is_overdue(self) -> bool:
        return time.thread_time() - self._started > _CPU_SECONDS

    def parse(self, text: str) -> Node:
        """A tree whose offsets are those of the characters of `text`."""
        self._parsed += len(text) + 100
        if len(text) > LONGEST_SCRIPT or self._parsed > _PARSING_ALLOWANCE:
            raise TooIntricate
        if text.count("|") > _MOST_PIPES:
            raise TooIntricate
        masked = _INPUT.sub(_as_file_redirection, _PLAIN_WORD.sub(lambda found: "_" * len(found[0]), text))
        source = masked.encode("ascii")
        # Recovering from errors can take quadratic time, so the input is cut off when time is up.
        tree = Parser(_BASH).parse(lambda at, _: b"" if self.is_overdue else source[at : at + _CHUNK])
        if self.is_overdue:
            raise TooIntricate
        return tree.root_node

    def lift_documents(self, text: str) -> str:
        """Sets here-documents aside, as the grammar loses track of much that may share a line with one."""
        position = 0
        while opening := _OPENING.search(text, position):
            position = opening.end()
            line = _REST_OF_LINE.match(text, position)
            if not line or not self._is_redirection(text, opening.start()):
                continue
            delimiter = re.sub(r"""['"\\]""", "", opening["word"])
            indent = "\t*" if opening["tabs"] else ""
            closing = re.compile(rf"^{indent}{re.escape(delimiter)}(?:$|(?=\)))", re.MULTILINE).search(text, line.end())
            end, resume = closing.span() if closing else (len(text), len(text))
            name = f"{DOCUMENT}{len(self.documents)}"
            self.documents[name] = Document(text[line.end() : end], expands=delimiter == opening["word"])
            text = f"{text[: opening.start()]}< {name}{line[0]}{text[resume:]}"
            position = opening.start()
        return text

    def substitution_length(self, text: str) -> int | None:
        """Of the `$(…)` with which `text` starts."""
        closers = (found.end() for found in re.finditer(r"\)", text))
        return next((end for end in closers if not self.parse(f": {text[:end]}").has_error), None)

    def _is_redirection(self, text: str, offset: int) -> bool:
        if offset >= LONGEST_SCRIPT:
            raise TooIntricate
        # Only what comes before the `<<` decides, so the document's pipes needn't count.
        probe = text[:offset] + text[offset:LONGEST_SCRIPT].replace("|", ";")
        token = self.parse(probe).descendant_for_byte_range(offset, offset + 1)
        parent = token.parent if token and token.type == "<" else None
        return parent is not None and parent.type in ("file_redirect", "ERROR")


def _as_file_redirection(found: re.Match[str]) -> str:
    return ("<=" if found[0] == "<<=" else "<").ljust(len(found[0]))
