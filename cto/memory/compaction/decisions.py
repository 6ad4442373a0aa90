"""Picking out of a message the sentences in which a person states a goal or a decision."""

import re
from collections import Counter

from adeproj.core.text import shorten, size

SENTENCE_CHARACTERS = 240

_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+")
_DECIDING = re.compile(
    r"\b(goals?|decid\w+|decisions?|agreed?|deadlines?|priorit(?:y|ies)|must|never|always|remember|from now on"
    r"|we(?:'ll|’ll| will| won't| won’t| chose| are going to)|let['’]s|(?:the|our) plan)\b",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\b(I|we|our|us|let['’]s)\b", re.IGNORECASE)
FENCED = re.compile(r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)", re.DOTALL)
LOG_LINE = re.compile(
    r"\d\d:\d\d:\d\d|^\W*(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\b|^\s*[\w.]+(?:Error|Exception|Warning):"
    r"|^\s*(?:error|warning)(?:\[\w+\])?:|^\s*\S+\.\w+:\d+:"
)
_NUMBERED = re.compile(r"\w*\d\w*")
MOST_ALIKE = 4


def stated_in(message: str, label: str, limit: int) -> list[str]:
    """Word for word after the label, and within a size, so that one message can't push out all the others."""
    lines = [line for line in FENCED.sub("\n", message).splitlines() if not LOG_LINE.search(line)]
    sentences = (sentence.strip() for line in lines for sentence in _SENTENCE_END.split(line))
    deciding = [each for each in dict.fromkeys(sentences) if _DECIDING.search(each) and not each.endswith("?")]
    # Many sentences that differ only in their numbers were written by a program.
    shapes = Counter(_NUMBERED.sub("", each) for each in deciding)
    written = [shorten(each, SENTENCE_CHARACTERS) for each in deciding if shapes[_NUMBERED.sub("", each)] <= MOST_ALIKE]
    kept = set()
    for sentence in sorted(written, key=lambda each: not _PERSONAL.search(each)):
        if size(label + sentence) < limit:
            limit -= size(label + sentence) + 1
            kept.add(sentence)
    return [label + sentence for sentence in written if sentence in kept]
