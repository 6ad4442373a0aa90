"""The part of a passage that shows why it was found."""

from collections.abc import Collection
from itertools import chain

from adeproj.core.markdown.plain_text import plain_text
from adeproj.core.wire import Wire
from adeproj.search.text.languages import language_in, located_stems
from adeproj.search.text.terms import located_terms

CHARACTERS, LEAD = 240, 60


class Piece(Wire):
    """Pieces need no offsets, which languages count differently."""

    text: str
    match: bool


def snippet_of(passage: str, terms: Collection[str], language: str | None = None) -> list[Piece]:
    """Return the best stretch as plain words. Links show their addresses only if nothing else matches.

    If the passage's `language` is given, it is not stemmed in any other.
    """
    if language is not None:
        terms = {term for term in terms if language_in(term) in ("", language)}
    text = plain_text(passage)
    found = _matches(text, terms)
    if not found and "](" in passage:
        text = plain_text(passage, with_addresses=True)
        found = _matches(text, terms)
    start = _best_start(text, found)
    end = len(text) if start + CHARACTERS - bool(start) >= len(text) else start + CHARACTERS - bool(start) - 1
    pieces, at = [Piece(text="…", match=False)] if start else [], start
    for left, right, _ in found:
        left, right = max(left, at), min(right, end)
        if left < right:
            pieces += [Piece(text=text[at:left], match=False), Piece(text=text[left:right], match=True)]
            at = right
    pieces.append(Piece(text=text[at:end] + "…" * (end < len(text)), match=False))
    return [piece for piece in pieces if piece.text]


def _matches(text: str, terms: Collection[str]) -> list[tuple[int, int, str]]:
    stems = (each for language in set(map(language_in, terms)) for each in located_stems(text, language))
    return sorted((start, end, term) for start, end, term in chain(located_terms(text), stems) if term in terms)


def _best_start(text: str, found: list[tuple[int, int, str]]) -> int:
    """A word's start, shortly before the stretch with the most different terms."""

    def variety(start: int) -> int:
        return len({term for left, _, term in found if start <= left < start + CHARACTERS - LEAD})

    first = max((left for left, _, _ in found[:50]), key=variety, default=0)
    if len(text) <= CHARACTERS or first <= LEAD:
        return 0
    start = min(first - LEAD, len(text) - CHARACTERS + 1)
    return text.find(" ", start, first) + 1 or start
