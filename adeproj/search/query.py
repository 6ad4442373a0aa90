"""Searching an index. A query has no syntax, so any text is safe."""

from dataclasses import dataclass

from adeproj.search.layout import Array
from adeproj.search.models import Index, Passage
from adeproj.search.ranking import best
from adeproj.search.scoring import Query, score

__all__ = ("Hit", "Query", "Result", "search")

MOST_ROUNDS = 10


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
    scores = score(scope, query)
    return Result(_hits(scores.index, scores.combined(), scores.passages, query), scores.terms)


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
