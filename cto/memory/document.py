"""The format of MEMORY.md, which the memory editor shows too."""

import re
from dataclasses import dataclass

from adeproj.core.text import one_line

TITLE = "# CTO Durable Memory"
_FACTS_HEADING = re.compile(r"\s*#{1,6}\s*facts:?\s*#*\s*", re.IGNORECASE)
_HEADING = re.compile(r" {0,3}#{1,6}\s")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])(?:\s+|$)")


@dataclass(frozen=True)
class MemoryDocument:
    notes: str
    facts: list[str]

    @classmethod
    def parse(cls, text: str) -> "MemoryDocument":
        """Under `## Facts`, each bullet or paragraph is a fact. All else is kept as notes."""
        notes: list[str] = []
        facts: list[str] = []
        in_facts = continues = False
        for line in text.removeprefix("\ufeff").splitlines():
            if one_line(line) == TITLE:
                continue
            if _FACTS_HEADING.fullmatch(line):
                in_facts, continues = True, False
            elif not in_facts or _HEADING.match(line):
                in_facts = False
                notes.append(line.rstrip())
            elif not line.strip():
                continues = False
            elif continues and not _BULLET.match(line):
                facts[-1] += f" {line}"
            else:
                facts.append(without_bullet(line))
                continues = True
        return cls("\n".join(notes).strip(), list(dict.fromkeys(filter(None, map(one_line, facts)))))

    def render(self) -> str:
        bullets = "\n".join(f"- {fact}" for fact in self.facts)
        return "\n\n".join(filter(None, (TITLE, self.notes, "## Facts", bullets))) + "\n"


def without_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() :] if bullet else line
