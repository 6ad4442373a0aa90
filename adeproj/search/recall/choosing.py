"""Choosing what bears on a message. Unlike a search, it gives nothing when nothing is relevant."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np
import regex

from adeproj.search.layout import Array
from adeproj.search.models import Passage
from adeproj.search.ranking import best
from adeproj.search.recall import surroundings
from adeproj.search.scoring import Query, Scores, score
from adeproj.search.text.terms import fold, telling_terms

BY_WORDS, LEAST_SHARE_OF_BEST = 5, 0.35
CLOSEST = 2
DEPTH, LEAST_DEPTH = 0.4, 4
FEWEST_TERMS = 4
LEAST_SHARE_OF_CLOSEST, LEAST_CLOSE = 0.4, 0.08
FOLLOWED_UP, LATER_WORDS = 2, 3
WITH_NEIGHBOURS = 2
SPARES = 3
"""Many candidates only repeat a better one, so this many are read for each that is wanted."""
LONG = 300
CONFIRMING = 0.9
_DENIAL = regex.compile(r"\b(?:not|no|nor|cannot)\b|n['’]t\b", regex.IGNORECASE)
_NAME = regex.compile(r"\w[_./]\w|\p{Ll}\p{Lu}|\p{L}-?\d|\d\p{L}|[^\p{Latin}\P{L}]")
"""An identifier, or another script. An embedding model makes little of those, so a match of words stands by itself."""


@dataclass(frozen=True)
class Recollection:
    passage: Passage
    around: list[Passage]
    """The exchange in which it was said, the nearest first."""


@dataclass(frozen=True)
class Recalled:
    recollections: list[Recollection]
    """The most important first."""
    terms: set[str]


def recall(scope: str, query: Query, *, whole_exchanges: int = 0) -> Recalled:
    """Return up to `query.limit` passages.

    The best `whole_exchanges` of them bring all of their exchange, since a rule often emerges over many turns.
    """
    scores = score(scope, query)
    by_words, by_meaning = _by_words(scores, query.text), _by_meaning(scores)
    ranked = [number for pair in zip_longest(by_words, by_meaning) for number in pair if number is not None]
    chosen = list(_telling_more(_read(scores, ranked), query.text))
    later = [number for each in chosen[:FOLLOWED_UP] for number in _later_words(scope, query, scores, each)]
    updates = _read(scores, later)  # one may differ from the passage that it overrules by a single word
    passages = list(dict.fromkeys([*chosen[:FOLLOWED_UP], *updates, *chosen[FOLLOWED_UP:]]))[: query.limit]
    wide = surroundings.best_exchanges(scores, passages, whole_exchanges)
    around = {
        each: surroundings.whole_exchange(scores, each)
        if each in wide
        else surroundings.neighbours(scores, each, is_best=place < WITH_NEIGHBOURS)
        for place, each in enumerate(passages)
    }
    rows = {row.number: row for row in _read(scores, list(chain.from_iterable(around.values())))}
    recollections = [Recollection(each, [rows[n] for n in numbers if n in rows]) for each, numbers in around.items()]
    return Recalled(recollections, scores.terms)


def _by_words(scores: Scores, message: str) -> list[int]:
    matches = scores.ranker.strong_matches(scores.postings, scores.weights)
    if scores.meaning and not _NAME.search(message):
        # "Happy new year" shares two words with "new since last year", and nothing else.
        has_no_vector = np.arange(len(matches)) >= scores.index.embedded
        is_close = scores.meaning.closeness >= scores.least_close * CONFIRMING
        matches &= has_no_vector | is_close | scores.ranker.whole_matches(scores.postings)
    strong = scores.words * scores.weights * matches
    good = strong * (strong >= strong.max(initial=0) * LEAST_SHARE_OF_BEST)
    return best(good, scores.passages["minute"], BY_WORDS * (1 if scores.meaning else SPARES))


def _by_meaning(scores: Scores) -> list[int]:
    """Return the very closest, which may be a much-discussed matter, and then those that stand out from their like."""
    if not scores.meaning:
        return []
    closeness = scores.meaning.closeness * (scores.weights > 0)
    closest = best(closeness * (closeness >= scores.least_close), scores.passages["minute"], CLOSEST)
    # The larger memory is, the further down the list the right passage may be.
    limit = max(round(math.sqrt(np.count_nonzero(scores.weights)) * DEPTH), LEAST_DEPTH)
    standing_out = _standing_out(scores, closeness, LEAST_CLOSE, limit) if closest else []
    return [*standing_out[:1], *closest, *standing_out[1:]]


def _standing_out(scores: Scores, closeness: Array, least: float, limit: int) -> list[int]:
    assert scores.meaning
    numbers, standing = scores.meaning.standing_out(closeness)
    # A remark such as "Typo" has few like it, but only because it says next to nothing.
    standing *= (closeness[numbers] >= least) & (scores.passages["length"][numbers] >= FEWEST_TERMS)
    ranking = np.zeros(len(closeness))
    ranking[numbers] = (
        standing * (standing >= standing.max(initial=0) * LEAST_SHARE_OF_CLOSEST) * np.sqrt(scores.weights[numbers])
    )
    return best(ranking, scores.passages["minute"], limit)


def _later_words(scope: str, query: Query, scores: Scores, passage: Passage) -> list[int]:
    """Return what was said after a passage on the same matter, which may overrule it."""
    minutes, numbers = scores.passages["minute"], np.arange(len(scores.passages))
    minute = minutes[passage.number]
    is_later = ((minutes > minute) | ((minutes == minute) & (numbers > passage.number))) & (scores.weights > 0)
    is_later &= scores.passages["asks"] == 0  # a question overrules nothing
    if not is_later.any():
        return []
    by_meaning = []
    if scores.meaning:
        closeness = scores.meaning.closeness_with(passage.number) * is_later
        by_meaning = _standing_out(scores, closeness, scores.least_close, LATER_WORDS)
        is_later &= numbers >= scores.index.embedded  # these have no vectors yet, and are the likeliest to correct it
    if not is_later.any():
        return by_meaning
    again = score(scope, replace(query, text=passage.text, with_neighbours=False, by_meaning=False))
    strong = again.words * again.weights * again.ranker.strong_matches(again.postings, again.weights)
    return [*by_meaning, *best(strong[: len(is_later)] * is_later, minutes, LATER_WORDS)]


def _read(scores: Scores, numbers: list[int]) -> list[Passage]:
    rows = {row.number: row for row in Passage.objects.filter(index=scores.index, number__in=numbers).defer("vector")}
    return [rows[number] for number in dict.fromkeys(numbers) if number in rows]


def _telling_more(passages: list[Passage], message: str) -> Iterator[Passage]:
    """Yield those that tell something that neither the message nor a better one does. A long one must tell much."""
    told = [_claims_of(message)]
    for each in passages:
        terms = _claims_of(each.text)
        too_few = len(terms) / 3 if len(each.text) > LONG else 0
        if all(len(terms - known) > too_few for known in told):
            told.append(terms)
            yield each


def _claims_of(text: str) -> set[str]:
    """Return a text's terms, with a mark if it states and another if it denies. So an answer adds to its question."""
    marks = {" states": not fold(text).rstrip().endswith("?"), " denies": bool(_DENIAL.search(text))}
    return {*telling_terms(text), *(mark for mark, applies in marks.items() if applies)}
