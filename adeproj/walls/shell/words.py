"""Turns the text of words into arguments: quotes, escapes, variables, braces and substitutions."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import regex

from adeproj.walls.shell.syntax import Syntax, TooIntricate

# Marks inside a value, for the parts that only running the command would tell.
UNKNOWN = "\ue000"
ENTRY = "\ue001"
"""Some file or folder below the path that comes before it."""
TEMPORARY = "/\ue002"
"""Whatever `mktemp` makes."""
STREAM = "\ue003"
"""Starts a process substitution's value, and is followed by what it prints."""

_BREAK, _QUOTED = "\ue004", "\ue005"
_MOST_WORDS, _LONGEST_VALUE = 2000, 300_000
_VARIABLE = re.compile(r"\$([A-Za-z_]\w*|[\d@*#?$!-])")
_PARAMETER = re.compile(r"(?P<name>\w+|[@*])(?P<all>\[[@*]\])?(?P<operator>:?[-=?]|%%?|##?|/|$)(?P<rest>.*)", re.DOTALL)
_SINGLE = re.compile(r"'([^']*)'?")
_ANSI = regex.compile(r"\$'((?:[^'\\]|\\.)*+)'?", regex.DOTALL)
_ESCAPE = re.compile(r"""\\(?:x[0-9a-fA-F]{2}|u00[0-9a-fA-F]{2}|[0-3]?[0-7]{1,2}|[ntr\\'"])""")
_BACKTICKS = regex.compile(r"`((?:[^`\\]|\\.)*+)`?", regex.DOTALL)
_BRACES = re.compile(r"\{([^{},\s]*+,[^{}\s]*+)\}")


def is_literal(value: str) -> bool:
    return not re.search("[\ue000-\ue003]", value)


def shown(value: str) -> str:
    """A value as a person is shown it."""
    plain = " ".join(re.sub("[\ue000-\ue00f\ud800-\udfff\0]+", "…", value).split())
    return plain if len(plain) <= 120 else f"{plain[:119]}…"


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: codecs.decode(found[0], "unicode_escape"), text)


@dataclass(frozen=True)
class Expander:
    syntax: Syntax
    look_up: Callable[[str], str | None]
    run: Callable[[str], str]
    """Reads a substituted script, and gives what it would print."""

    def words(self, text: str) -> list[str]:
        words: list[str] = []
        for word in filter(None, self._expand(text, "words").split(_BREAK)):
            words += [word.replace(_QUOTED, "")] if _QUOTED in word and " " in word else _alternatives(word)
        if len(words) > _MOST_WORDS:
            raise TooIntricate
        return words

    def value(self, text: str) -> str:
        return self._expand(text, "value").replace(_QUOTED, "").replace(_BREAK, " ")

    def document(self, text: str) -> str:
        return self._expand(text, "document").replace(_BREAK, " ")

    def array(self, text: str) -> str:
        return _BREAK.join(self.words(text))

    def _expand(self, text: str, mode: Literal["words", "value", "document"]) -> str:
        if self.syntax.is_overdue:
            raise TooIntricate
        parts, size = [], 0
        for part in self._parts(text, mode):
            parts.append(part)
            if (size := size + len(part)) > _LONGEST_VALUE or (len(parts) % 20 == 0 and self.syntax.is_overdue):
                raise TooIntricate
        return "".join(parts)

    def _parts(self, text: str, mode: str) -> Iterator[str]:
        at, quoted = 0, mode == "document"
        while at < len(text):
            char, following, end = text[at], text[at + 1 : at + 2], at + 1
            if char == "\\":
                kept = quoted and following not in '$`"\\'
                yield "" if following == "\n" else char * kept + following
                end += 1
            elif char == '"' and mode != "document":
                quoted = not quoted
                yield _QUOTED
            elif not quoted and (string := _SINGLE.match(text, at) or _ANSI.match(text, at)):
                yield _QUOTED + (unescape(string[1]) if char == "$" else string[1])
                end = string.end()
            elif char in "$`":
                value, end = self._substitute(text, at)
                yield value if quoted or mode == "value" else re.sub(r"\s+", _BREAK, value)
            elif char in "<>" and following == "(" and not quoted:
                value, end = self._command(text, at)
                yield STREAM + value
            elif char == "~" and not quoted and (at == 0 or text[at - 1] in " \t\n="):
                home = self.look_up("HOME") or UNKNOWN
                yield f"{home}/../" if following.isalpha() else UNKNOWN if following in ("+", "-") else home
            else:
                yield _BREAK if char in " \t\n" and mode == "words" and not quoted else char
            at = end

    def _substitute(self, text: str, at: int) -> tuple[str, int]:
        if script := _BACKTICKS.match(text, at):
            return self.run(re.sub(r"\\([`$\\])", r"\1", script[1])).rstrip("\n"), script.end()
        if variable := _VARIABLE.match(text, at):
            value = self.look_up(variable[1])
            return UNKNOWN if value is None else value, variable.end()
        if text.startswith("$((", at) and text[(end := _closing(text, at + 1, "()")) - 2 : end] == "))":
            self.value(text[at + 3 : end - 2])
            return "1", end
        if text.startswith("$(", at):
            return self._command(text, at)
        if text.startswith("${", at):
            end = _closing(text, at + 1, "{}")
            return self._parameter(text[at + 2 : end - 1]), end
        return "" if text.startswith('$"', at) and text.count('"', 0, at) % 2 == 0 else "$", at + 1

    def _command(self, text: str, at: int) -> tuple[str, int]:
        length = self.syntax.substitution_length("$" + text[at + 1 :]) or len(text) - at + 1
        return self.run(text[at + 2 : at + length - 1]).rstrip("\n"), at + length

    def _parameter(self, text: str) -> str:
        if not (found := _PARAMETER.fullmatch(text)):
            self.value(text)
            return UNKNOWN
        value, operator, operand = self.look_up(found["name"]), found["operator"], self.value(found["rest"])
        if operator.endswith(("-", "=")):
            return value or operand
        if value is None:
            return UNKNOWN
        if operator.startswith("%") and "/" not in operand:
            return value.removesuffix(operand)
        if operator.startswith("#") and operand == "*/":
            return value.rpartition("/")[2]
        if operator.startswith("#") and not re.search(r"[*?\[]", operand):
            return value.removeprefix(operand)
        if operator == "/":
            old, _, new = operand.removeprefix("/").partition("/")
            return value.replace(old, new, 20 if operand.startswith("/") else 1) if old else value
        return UNKNOWN if operator.startswith(("%", "#")) else value


def joined(words: list[str]) -> str:
    """As one value that expands to these words again, like `"$@"`."""
    return _BREAK.join(words)


def _closing(text: str, opening: int, pair: str) -> int:
    depth = 0
    for at in range(opening, len(text)):
        depth += (text[at] == pair[0]) - (text[at] == pair[1])
        if not depth:
            return at + 1
    return len(text) + 1


def _alternatives(word: str) -> list[str]:
    done, pending = [], [word]
    while pending:
        word = pending.pop()
        braces = _BRACES.search(word)
        if braces and word.count(_QUOTED, 0, braces.start()) % 2 == 0 and _QUOTED not in braces[1]:
            pending += [word[: braces.start()] + each + word[braces.end() :] for each in braces[1].split(",")[::-1]]
        else:
            done.append(word.replace(_QUOTED, ""))
        if len(done) + len(pending) > _MOST_WORDS:
            raise TooIntricate
    return done
