"""Scoring each passage of an index for a query, by its words and by its meaning."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, tzinfo
from functools import lru_cache
from uuid import UUID

import numpy as np

from adeproj.search import layout
from adeproj.search.layout import POSTING, Array
from adeproj.search.meaning.closeness import Meaning, beyond_chance, meaning_of
from adeproj.search.models import Index, Passage, Postings
from adeproj.search.ranking import Ranker
from adeproj.search.text import languages, periods
from adeproj.search.text.terms import fold, located_terms, telling_words, terms_in

MOST_TERMS, MOST_DATES, MOST_COMPLETIONS = 48, 8, 200
MINUTES_A_YEAR = 60 * 24 * 365.2425
NAMED_AUTHOR = 1.5
FROM_MEANING = 0.5


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str
    limit: int
    weights: Mapping[str, float]
    """The kinds to search, and how much each counts."""
    author: str | None = None
    kinds_by_author: Collection[str] = ()
    """Kinds that are all that author's, though their passages name nobody."""
    since: date | None = None
    until: date | None = None
    """That day is included."""
    zone: tzinfo = UTC
    typing: bool = False
    """The last word may be unfinished."""
    with_neighbours: bool = True
    """A passage may be found for the words around it alone."""
    by_meaning: bool = True
    distinct: bool = False
    """Of passages with the same text, only the best is given."""
    left_out: Collection[int] = field(default=())
    """Numbers of passages."""
    conversation: str = ""
    kinds_of_conversation: Collection[str] = ()
    """Of these kinds, only the passages of that conversation are searched."""


@dataclass(frozen=True, kw_only=True)
class Scores:
    """Each array has a place for each passage's number."""

    index: Index
    passages: Array
    ranker: Ranker
    terms: set[str]
    """Those that were looked for."""
    postings: list[Array]
    weights: Array
    """By each passage's kind, and 0 if a filter keeps it out."""
    words: Array
    meaning: Meaning | None

    @property
    def least_close(self) -> float:
        return beyond_chance(int(np.count_nonzero(self.weights)))

    def combined(self) -> Array:
        """Return one score for each passage. Meaning reorders what the words found, and adds what is clearly close.

        The words' score is squared, so that a good match of words prevails, and a poor one gives way to meaning.
        """
        if not self.meaning:
            return self.words * self.weights
        closeness = self.meaning.closeness * (self.weights > 0)
        is_close = closeness >= self.least_close
        numbers, standing = self.meaning.standing_out(closeness)
        closeness[numbers] = np.maximum(standing, closeness[numbers] / 2)
        is_found = (self.words > 0) | is_close | ((closeness >= self.least_close) & is_close.any())
        by_words = self.words / self.ranker.full_marks
        total: Array = (by_words**2 + FROM_MEANING * closeness) * self.ranker.full_marks * self.weights * is_found
        return total


def score(scope: str, query: Query) -> Scores:
    index = Index.objects.get(scope=scope)
    words = telling_words(query.text) or dict.fromkeys(terms_in(query.text), "")
    terms = list(words)
    if len(terms) > MOST_TERMS:  # a long message has its point at one end
        terms = terms[: MOST_TERMS // 2] + terms[-MOST_TERMS // 2 :]
    forms = {term: [term, *_stems_of(words[term], index)] for term in terms}
    found = layout.read_postings(layout.postings_of(index, {form for each in forms.values() for form in each}))
    postings = {term: _merged([found[form] for form in forms[term] if form in found]) for term in terms}
    completions = _complete(index, query.text, postings) if query.typing else set()
    passages, ranker = _unpacked(index, index.version)
    # Passages may have been added since the index's row was read.
    postings = {term: each[each["number"] < len(passages)] for term, each in postings.items()}
    weights = _admitted(index, query, passages)
    is_one_typed_word = query.typing and len(query.text.split()) < 2
    return Scores(
        index=index,
        passages=passages,
        ranker=ranker,
        terms={*terms, *found, *completions},
        postings=list(postings.values()),
        weights=weights,
        words=_by_words(index, query, passages, ranker, postings),
        meaning=meaning_of(query.text, index, passages) if query.by_meaning and not is_one_typed_word else None,
    )


def _stems_of(word: str, index: Index) -> list[str]:
    spoken = languages.STEMMED.intersection(index.languages) if word.isalpha() or not word.isascii() else ()
    return [form for language in sorted(spoken) for form in languages.forms_of(word, language)]


def _merged(postings: list[Array]) -> Array:
    if len(postings) == 1:
        return postings[0]
    merged = np.concatenate([np.empty(0, POSTING), *postings])
    return merged[np.unique(merged["number"], return_index=True)[1]]


@lru_cache(maxsize=4)
def _unpacked(index: Index, version: UUID) -> tuple[Array, Ranker]:
    """A person who types searches the same index many times over."""
    passages = layout.read_pages(index)
    return passages, Ranker(passages)


def _by_words(index: Index, query: Query, passages: Array, ranker: Ranker, postings: dict[str, Array]) -> Array:
    by_term = list(postings.values())
    total, dated = ranker.score(by_term), np.zeros(len(passages), bool)
    for clue in _dated(query, passages["minute"]):
        total[clue] += ranker.rarity(int(clue.sum()))
        dated |= clue
    named = [place for place, name in enumerate(index.authors) if postings.keys() & terms_in(name)]
    if named:
        total[np.isin(passages["author"], named)] *= NAMED_AUTHOR
    if not query.with_neighbours:
        holders = np.concatenate([np.empty(0, POSTING), *by_term])["number"]
        total *= dated | np.isin(np.arange(len(total)), holders)
    return total


def _dated(query: Query, minutes: Array) -> list[Array]:
    """For each date in the query, which passages are of it."""
    newest = min(1970 + int(minutes.max(initial=0) / MINUTES_A_YEAR), datetime.now(UTC).year)  # some clocks are wrong
    clues = periods.named_in(query.text, range(newest - 10, newest + 2))[:MOST_DATES]
    return [np.logical_or.reduce([_between(minutes, *period, query.zone) for period in clue]) for clue in clues]


def _admitted(index: Index, query: Query, passages: Array) -> Array:
    """Each passage's weight, which is 0 if a filter keeps it out."""
    weights = np.zeros(256)
    weights[: len(index.kinds)] = [query.weights.get(kind, 0) for kind in index.kinds]
    admitted: Array = weights[passages["kind"]]
    if query.author is not None:
        named = [place for place, name in enumerate(index.authors) if f" {fold(query.author)} " in f" {fold(name)} "]
        kinds = [place for place, kind in enumerate(index.kinds) if kind in query.kinds_by_author]
        admitted *= np.isin(passages["author"], named) | np.isin(passages["kind"], kinds)
    if query.since:
        admitted *= passages["minute"] >= _first_minute(query.since, query.zone)
    if query.until:
        admitted *= passages["minute"] <= layout.minute_of(datetime.combine(query.until, time.max, query.zone))
    if query.kinds_of_conversation:
        kinds = [place for place, kind in enumerate(index.kinds) if kind in query.kinds_of_conversation]
        own = Passage.objects.filter(index=index, conversation=query.conversation, number__lt=len(passages))
        is_elsewhere = np.isin(passages["kind"], kinds)
        is_elsewhere[list(own.values_list("number", flat=True))] = False
        admitted[is_elsewhere] = 0
    admitted[[number for number in query.left_out if number < len(admitted)]] = 0
    return admitted


def _between(minutes: Array, first: date, after: date, zone: tzinfo) -> Array:
    return (minutes >= _first_minute(first, zone)) & (minutes < _first_minute(after, zone))


def _first_minute(day: date, zone: tzinfo) -> int:
    return layout.minute_of(datetime.combine(day, time.min, zone))


def _complete(index: Index, text: str, postings: dict[str, Array]) -> set[str]:
    """Let the last term stand for all that it may become, and give those."""
    start, _, term = next((each for each in reversed([*located_terms(text)]) if each[1] == len(text)), (0, 0, ""))
    if term not in postings:
        return set()
    typed = fold(text[start:])
    longer = Postings.objects.filter(index=index, term__gte=typed.encode(), term__lt=typed.encode() + b"\xff")
    found = layout.read_postings(longer.order_by("term", "block")[:MOST_COMPLETIONS])
    if not found and not len(postings[term]):  # "deploym" has passed the stem of "deployment"
        stems = [typed[:length] for length in range(max(len(typed) - 4, 4), len(typed))]
        found = layout.read_postings(layout.postings_of(index, stems))
    postings[term] = _merged([postings[term], *found.values()])
    return set(found)
