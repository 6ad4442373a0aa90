"""Searching an index. A query has no syntax, so any text is safe."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, tzinfo
from functools import lru_cache
from uuid import UUID

import numpy as np

from adeproj.search import layout, periods
from adeproj.search.layout import POSTING, Array
from adeproj.search.models import Index, Passage, Postings
from adeproj.search.ranking import Ranker, best
from adeproj.search.terms import fold, located_terms, telling_terms, terms_in

MOST_TERMS, MOST_DATES, MOST_COMPLETIONS = 48, 8, 200
MINUTES_A_YEAR = 60 * 24 * 365.2425
NAMED_AUTHOR = 1.5
MOST_ROUNDS = 10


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
    strong_only: bool = False
    distinct: bool = False
    """Of passages with the same text, only the best is given."""
    left_out: Collection[int] = field(default=())
    """Numbers of passages."""


@dataclass(frozen=True)
class Hit:
    passage: Passage
    """The best one of its document."""
    score: float


@dataclass(frozen=True)
class Result:
    hits: list[Hit]
    terms: set[str]
    """Those that were looked for."""


def search(scope: str, query: Query) -> Result:
    index = Index.objects.get(scope=scope)
    terms = telling_terms(query.text) or list(dict.fromkeys(terms_in(query.text)))
    if len(terms) > MOST_TERMS:  # a long message has its point at one end
        terms = terms[: MOST_TERMS // 2] + terms[-MOST_TERMS // 2 :]
    found = layout.read_postings(layout.postings_of(index, terms))
    postings = {term: found.get(term, np.empty(0, POSTING)) for term in terms}
    completions = _complete(index, query.text, postings) if query.typing else set()
    passages, ranker = _unpacked(index, index.version)
    # Passages may have been added since the index's row was read.
    postings = {term: each[each["number"] < len(passages)] for term, each in postings.items()}
    scores = _scores(index, query, passages, ranker, postings)
    return Result(_hits(index, scores, passages, query), {*terms, *completions})


@lru_cache(maxsize=4)
def _unpacked(index: Index, version: UUID) -> tuple[Array, Ranker]:
    """A person who types searches the same index many times over."""
    passages = layout.read_pages(index)
    return passages, Ranker(passages)


def _scores(index: Index, query: Query, passages: Array, ranker: Ranker, postings: dict[str, Array]) -> Array:
    by_term, admitted = list(postings.values()), _admitted(index, query, passages)
    total, dated = ranker.score(by_term), np.zeros(len(passages), bool)
    for clue in _dated(query, passages["minute"]):
        total[clue] += ranker.rarity(int(clue.sum()))
        dated |= clue
    named = [place for place, name in enumerate(index.authors) if postings.keys() & terms_in(name)]
    if named:
        total[np.isin(passages["author"], named)] *= NAMED_AUTHOR
    if query.strong_only:
        total *= ranker.strong_matches(by_term, admitted)
    if not query.with_neighbours:
        holders = np.concatenate([np.empty(0, POSTING), *by_term])["number"]
        total *= dated | np.isin(np.arange(len(total)), holders)
    weighed: Array = total * admitted
    return weighed


def _dated(query: Query, minutes: Array) -> list[Array]:
    """For each date in the query, which passages are of it."""
    newest = 1970 + int(minutes.max(initial=0) / MINUTES_A_YEAR)
    clues = periods.named_in(query.text, range(newest - 10, newest + 2))[:MOST_DATES]
    return [np.logical_or.reduce([_between(minutes, *period, query.zone) for period in clue]) for clue in clues]


def _admitted(index: Index, query: Query, passages: Array) -> Array:
    """Each passage's weight, which is 0 if a filter keeps it out."""
    weights = np.zeros(256)
    weights[: len(index.kinds)] = [query.weights.get(kind, 0) for kind in index.kinds]
    admitted: Array = weights[passages["kind"]]
    if query.author is not None:
        named = [place for place, name in enumerate(index.authors) if fold(name) == fold(query.author)]
        kinds = [place for place, kind in enumerate(index.kinds) if kind in query.kinds_by_author]
        admitted *= np.isin(passages["author"], named) | np.isin(passages["kind"], kinds)
    if query.since:
        admitted *= passages["minute"] >= _first_minute(query.since, query.zone)
    if query.until:
        admitted *= passages["minute"] <= layout.minute_of(datetime.combine(query.until, time.max, query.zone))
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
    merged = np.concatenate([postings[term], *found.values()])
    postings[term] = merged[np.unique(merged["number"], return_index=True)[1]]
    return set(found)


def _hits(index: Index, scores: Array, passages: Array, query: Query) -> list[Hit]:
    hits: dict[tuple[str, str], Hit] = {}
    texts = set()
    for rounds in range(1, MOST_ROUNDS + 1):  # one long document, or one text, may take many of the best places
        numbers = best(scores, passages["minute"], query.limit * rounds)
        rows = {row.number: row for row in Passage.objects.filter(index=index, number__in=numbers)}
        for row in (rows[number] for number in numbers if number in rows):
            if not (query.distinct and row.text in texts):
                hits.setdefault((row.kind, row.key), Hit(row, float(scores[row.number])))
                texts.add(row.text)
        if len(hits) >= query.limit or not numbers:
            break
        scores[numbers] = 0
    return list(hits.values())[: query.limit]
