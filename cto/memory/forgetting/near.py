"""The near matches that forgetting offers, and which of them a person lets go."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from adeproj.chat.models import PendingInput, Turn
from adeproj.core.masking.patterns import mask
from adeproj.core.text import one_line
from adeproj.search.text.erasing import Eraser, WideEraser, words_in
from adeproj.search.text.near_matches import Match, NearMatcher
from cto.memory import sources
from cto.memory.forgetting import columns as forget_columns
from cto.models import ArchivedLine, Fact, ImportedMessage, JournalEntry, Revision, Seat

MOST_OFFERED = 100
LONGEST_SNIPPET = 240


@dataclass
class NearChoice:
    matcher: NearMatcher
    keep: Collection[str]
    offered: dict[str, str] = field(default_factory=dict)
    """Each one's snippet, by its key."""
    left_out: int = 0
    wordings: dict[str, str] = field(default_factory=dict)
    """Each one's words, by its key."""

    def eraser(self, phrases: Iterable[str]) -> Eraser:
        return WideEraser(phrases, self.matcher, self._takes)

    @cached_property
    def _ticked(self) -> list[str]:
        return [words for key, words in self.wordings.items() if key not in self.keep]

    @cached_property
    def _kept(self) -> list[str]:
        return [words for key, words in self.wordings.items() if key in self.keep]

    def _takes(self, sentence: str) -> bool:
        """One that was not offered is a copy, as in a summary or a tool's output. It goes as what it quotes does."""
        words = _wording(sentence)
        if words in self._ticked:
            return True
        if _is_lone_word(sentence) or any(kept in words for kept in self._kept):
            return False
        return not self.left_out or any(ticked in words for ticked in self._ticked)


def find_near(seat: Seat, phrases: set[str], keep: Collection[str]) -> NearChoice:
    choice = NearChoice(NearMatcher(phrases), keep)
    exact = Eraser(phrases)
    seen: set[str] = set()
    for text in _texts_in(_originals(seat)) if choice.matcher.can_match else ():
        text_left = exact.scrubbed(text)
        for match in choice.matcher.matches(text_left):
            words = _wording(match.sentence)
            key = hashlib.sha256(words.encode()).hexdigest()[:32]
            if key not in seen and len(seen) < MOST_OFFERED:
                choice.offered[key] = _snippet(match, text_left)
                choice.wordings[key] = words
            seen.add(key)
    choice.left_out = len(seen) - len(choice.offered)
    return choice


def _originals(seat: Seat) -> Iterator[Any]:
    """Yield what people and models wrote, the messages first. What the server copied from that is left out."""
    turns = Turn.objects.filter(session__project=seat.pk).order_by("created_at")
    for text, answer in turns.values_list("text", "answer").iterator(50):
        yield [text, *(message["text"] for message in answer)]
    yield from PendingInput.objects.filter(turn__session__project=seat.pk).values_list("answer", flat=True)
    yield from Fact.objects.filter(seat=seat).values_list("text", flat=True)
    yield seat.notes
    yield from ImportedMessage.objects.filter(seat=seat).values_list("text", flat=True).iterator(50)
    for table, column in ((JournalEntry, "line"), (ArchivedLine, "text")):
        rows = table.objects.filter(seat=seat).exclude(via=Revision.Via.SERVER)
        yield from rows.values_list(column, flat=True).iterator()
    yield from (each.text for each in sources.documents_with_no_preview(seat))
    yield from (text for text in _texts_in(forget_columns.prose_of(seat.pk)) if not _is_lone_word(text))


def _is_lone_word(text: str) -> bool:
    """Outside a message, that is a state or a name, such as `failed` or `main`."""
    return text.isalpha()


def _texts_in(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            yield from _texts_in(value.values() if isinstance(value, dict) else value)


def _wording(sentence: str) -> str:
    return f" {' '.join(words_in(sentence))} "


def _snippet(match: Match, text: str) -> str:
    if len(match.sentence) <= LONGEST_SNIPPET:
        return one_line(mask(match.sentence))
    start = max(min(match.spans)[0] - LONGEST_SNIPPET // 2, 0)
    return f"…{one_line(mask(text[start : start + LONGEST_SNIPPET]))}…"
