"""Telling a person's own words from what they, an agent or the server pasted into a message."""

import re

from markdown_it import MarkdownIt

from adeproj.chat.models import Turn
from adeproj.core.masking.patterns import mask
from adeproj.core.text import one_line, size
from adeproj.search.text.erasing import ERASED
from cto.memory.compaction.decisions import FENCED, LOG_LINE

READ_CHARACTERS = 50_000
SHORTEST_QUOTE = 8
_BLOCKS = MarkdownIt("commonmark").disable("inline")
_AROUND_AN_ISSUE = re.compile(r"^Do the work that the Linear issue \S+ asks for\.|^Others wrote the issue, .*")
_PLAIN_QUOTES = str.maketrans("’\u2018“”", "''\"\"")


def messages_by_people(turn: Turn) -> list[Turn]:
    """Return those of an ended turn's messages that a person wrote, and that a model may be shown."""
    if turn.refused or turn.status not in Turn.RAN:
        return []
    return [each for each in turn.with_steers() if each.author_id and not each.origin and each.text != ERASED]


def own_words(message: str) -> list[str]:
    """Return a message's paragraphs, without code, block quotes, logs, credentials or the text of an issue."""
    paragraphs = []
    depth = 0
    for token in _BLOCKS.parse(mask(message)[:READ_CHARACTERS]):
        if token.tag == "blockquote":
            depth += token.nesting
        elif token.type == "inline" and not depth:
            for part in FENCED.split(_AROUND_AN_ISSUE.sub("", token.content)):
                paragraphs.append(one_line(" ".join(line for line in part.split("\n") if not LOG_LINE.search(line))))
    return [each for each in paragraphs if each]


def as_written(quote: str, paragraphs: list[str]) -> str | None:
    """Return a quotation as the person wrote it, or None if they didn't. A model may alter case and quotation marks."""
    wanted = one_line(quote).translate(_PLAIN_QUOTES).strip('"')
    text = " ".join(paragraphs)
    found = re.search(re.escape(wanted), text.translate(_PLAIN_QUOTES), re.IGNORECASE)
    return text[found.start() : found.end()] if found and size(wanted) >= SHORTEST_QUOTE else None
