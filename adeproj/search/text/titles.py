"""Matching a query against a title. Titles are few and short, so they need no index."""

from adeproj.search.text.snippets import Piece, snippet_of
from adeproj.search.text.terms import fold, terms_in


def match_title(title: str, query: str, *, typing: bool) -> list[Piece] | None:
    """Return the title with its matches marked, if it holds each word. In `typing`, the last may be unfinished."""
    if not (words := terms_in(query)):
        return None
    begun = fold(query).split()[-1] if typing and not query[-1].isspace() else None
    finished = {term for word in fold(title).split() if begun and word.startswith(begun) for term in terms_in(word)}
    needed = set(words[:-1] if finished else words)
    return snippet_of(title, needed | finished) if needed <= set(terms_in(title)) else None
