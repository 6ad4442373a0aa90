"""The sources of a project's memory. Each says how it is indexed, traced, erased and exported."""

from collections.abc import Iterator
from functools import cache

from adeproj.chat.turns import searchable
from adeproj.core.discovery import import_modules_of
from adeproj.search.index import Document
from adeproj.search.query import Hit
from cto.memory.decisions import marks
from cto.memory.decisions.lines import Line
from cto.memory.search import indexing, outdated
from cto.memory.sources.base import Kind, MemorySource, Sourced
from cto.models import Seat

TRANSCRIPT = (searchable.MESSAGE, searchable.ANSWER)
SAID = (*TRANSCRIPT, searchable.ASIDE.message, indexing.HISTORY)


@cache
def all_sources() -> list[MemorySource]:
    import_modules_of(__name__)
    return sorted((source() for source in MemorySource.__subclasses__()), key=lambda each: each.order)


@cache
def all_kinds() -> dict[str, Kind]:
    return {kind.name: kind for source in all_sources() for kind in source.kinds}


def documents_with_no_preview(seat: Seat) -> Iterator[Document]:
    """Yield the documents of the sources for which forgetting has no rules of its own."""
    return (each for source in all_sources() if not source.has_own_preview for each in source.each_document(seat))


def traced(seat: Seat, hits: list[Hit]) -> list[Sourced]:
    """Return where each passage that a search found came from, and what has become of it."""
    found = [Sourced(passage=hit.passage, score=hit.score) for hit in hits]
    for source in all_sources():
        names = {kind.name for kind in source.kinds}
        if its_own := [each for each in found if each.passage.kind in names]:
            source.trace(seat, its_own)
    _trace_turns([each for each in found if each.turn_id])
    _trace_overrulings(seat, [each for each in found if each.passage.kind in SAID and not each.superseded_by])
    return [each for each in found if not each.is_gone]


def _trace_turns(found: list[Sourced]) -> None:
    if not found:
        return
    turn_ids = {each.turn_id for each in found if each.turn_id}
    places, now = searchable.places_of(turn_ids), outdated.of_turns(turn_ids)
    for each in found:
        assert each.turn_id
        kind = each.passage.kind
        each.place = places.get((kind if kind in TRANSCRIPT else searchable.MESSAGE, each.turn_id))
        if each.place and kind in TRANSCRIPT:
            each.line = each.place.sequence
        if each.turn_id in now and kind in (*TRANSCRIPT, searchable.ASIDE.message, indexing.JOURNAL):
            each.superseded_by = now[each.turn_id]
            each.withdrawn = each.superseded_by is None


def _trace_overrulings(seat: Seat, found: list[Sourced]) -> None:
    """Note what holds now on each passage that states an overruled decision, though no fact was saved from it."""
    lines = [Line(each.passage.text, each.passage.at) for each in found]
    for each, now in zip(found, marks.of_lines(seat, lines), strict=True):
        each.superseded_by = None if each.withdrawn else now or None
