"""The facts that a new one may correct. Only whoever saves it can tell, so these are offered and never replaced."""

from adeproj.search.query import Query
from adeproj.search.text.terms import telling_terms
from cto.memory.facts.services import standing_facts
from cto.memory.search import indexing
from cto.memory.search import services as search
from cto.models import Fact

MOST, LEAST_LIKENESS = 3, 0.3


def similar_facts(fact: Fact) -> list[Fact]:
    found, _ = search.find(fact.seat, Query(text=fact.text, limit=10, weights={indexing.FACT: 1, indexing.ARCHIVE: 1}))
    others = standing_facts(fact.seat).exclude(pk=fact.pk).in_bulk([each.fact_id for each in found if each.fact_id])
    own = set(telling_terms(fact.text))

    def likeness(other: Fact) -> float:
        its = set(telling_terms(other.text))
        return len(own & its) / len(own | its or {""})

    return sorted((each for each in others.values() if likeness(each) >= LEAST_LIKENESS), key=likeness, reverse=True)[
        :MOST
    ]
