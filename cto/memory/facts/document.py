"""The format of MEMORY.md, which the memory editor shows too."""

import re
from dataclasses import dataclass
from itertools import pairwise

from adeproj.core.text import one_line

TITLE = "# CTO Durable Memory"
LEAST_WRAP = 56
_FACTS_HEADING = re.compile(r"\s*(#{1,6})\s*facts:?\s*#*\s*", re.IGNORECASE)
_HEADING = re.compile(r" {0,3}(#{1,6})\s(.*)")
_STAMP = re.compile(r"\s*<!-- revision .*-->\s*")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])(?:\s+|$)")


@dataclass(frozen=True)
class MemoryDocument:
    notes: str
    facts: list[str]

    @classmethod
    def parse(cls, text: str) -> "MemoryDocument":
        """Under `## Facts`, each line is a fact. All else is kept as notes."""
        notes: list[str] = []
        listed: list[str] = []
        facts_level = 0
        for line in text.removeprefix("\ufeff").splitlines():
            if one_line(line) == TITLE or _STAMP.fullmatch(line):
                continue
            if opening := _FACTS_HEADING.fullmatch(line):
                facts_level = len(opening[1])
                continue
            if (heading := _HEADING.match(line)) and len(heading[1]) <= facts_level:
                facts_level = 0
            (listed if facts_level else notes).append(line.rstrip())
        facts, unused_headings = _facts_in(listed)
        return cls("\n".join(notes + unused_headings).strip(), list(dict.fromkeys(facts)))

    def render(self) -> str:
        bullets = "\n".join(f"- {fact}" for fact in self.facts)
        return "\n\n".join(filter(None, (TITLE, self.notes, "## Facts", bullets))) + "\n"


def without_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def _continues(line: str, previous: str, *, deeper: bool) -> bool:
    """Whether a line was wrapped. An editor that does not indent breaks a long line in the middle of a sentence."""
    mid_sentence = len(previous) >= LEAST_WRAP and not previous.endswith((".", "!", "?", "。"))
    return not _BULLET.match(line) and (deeper or mid_sentence)


def _facts_in(lines: list[str]) -> tuple[list[str], list[str]]:
    """The facts, each led by the sub-headings above it, and the sub-headings that have no fact."""
    facts: list[str] = []
    topics: dict[int, str] = {}
    unused: list[str] = []
    open_indent, bulleted = None, False
    for previous, line in pairwise(["", *lines]):
        indent = len(line) - len(line.lstrip())
        if heading := _HEADING.match(line):
            level = len(heading[1])
            topics = {above: topic for above, topic in topics.items() if above < level}
            topics[level], open_indent = one_line(heading[2]).rstrip(":"), None
            unused.append(line)
        elif not without_bullet(line).strip():
            open_indent = None
        elif open_indent is not None and _continues(line, previous if bulleted else "", deeper=indent > open_indent):
            facts[-1] += f" {one_line(line)}"
        else:
            facts.append(": ".join([*topics.values(), one_line(without_bullet(line))]))
            open_indent, bulleted = indent, bool(_BULLET.match(line))
            unused = [each for each in unused if one_line(each.lstrip(" #")).rstrip(":") not in topics.values()]
    return facts, unused
