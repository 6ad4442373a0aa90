"""One ranked search over all that a project remembers."""

import datetime
from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING, Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from adeproj.chat.transcript.events import Place
from adeproj.chat.turns import searchable
from adeproj.core.text import one_line
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.search import query
from adeproj.search.models import Passage
from adeproj.search.query import Query
from adeproj.search.text.snippets import Piece, snippet_of
from adeproj.search.text.terms import fold
from cto.identity.services import identity_of
from cto.memory.search import indexing
from cto.memory.search.reindex import ensure_index
from cto.memory.sources import TRANSCRIPT, all_kinds, traced
from cto.memory.sources.base import Sourced
from cto.models import Seat

if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[tuple(name for name, kind in all_kinds().items() if not kind.shown_as)]


class Search(Args):
    query: str = Field(max_length=2000)
    limit: int = Field(20, ge=1, le=200)
    kinds: list[Kind] | None = None
    author: str | None = None
    since: datetime.date | None = None
    until: datetime.date | None = None


class Row(Wire):
    kind: Kind
    key: str
    file: str
    """In `.ade/cto/`; or `daily`, `transcript`, `history` or `repository`."""
    date: datetime.date | None
    """Of a journal line."""
    line: int
    author: str
    at: Timestamp
    snippet: str
    highlighted: list[Piece]
    """The snippet, in pieces."""
    text: str
    """Whole, with credentials masked. Of a file, it is the passage that matched."""
    source_id: str | None
    conversation: str | None
    """These two are set for imported history."""
    filename: str | None
    """Of an attached file."""
    title: str | None
    """The title of another chat, the path of a document, or the short hash of a commit."""
    fact_id: int | None
    place: Place | None
    superseded_by: str | None
    withdrawn: bool
    score: float


class Found(Wire):
    query: str
    rows: list[Row]
    """The best first."""
    more: bool


def shown_kind(kind: str) -> str:
    return all_kinds()[kind].shown_as or kind


def find(seat: Seat, wanted: Query, zone: ZoneInfo | None = None) -> tuple[list[Sourced], set[str]]:
    """The best passages with no repeats, and the terms that were looked for."""
    ensure_index(seat.pk)
    with_spares = replace(wanted, limit=wanted.limit * 5 // 4 + 3, zone=zone or ZoneInfo(seat.project.time_zone))
    result = query.search(indexing.scope_of(seat.pk), with_spares)
    return without_repeats(traced(seat, result.hits))[: wanted.limit], result.terms


def query_for(search: Search) -> Query:
    """For one more than its limit, which tells that there are more."""
    kinds = [kind for name, kind in all_kinds().items() if not search.kinds or shown_kind(name) in search.kinds]
    weights = {kind.name: kind.weight for kind in kinds}
    filters = search.model_dump(include={"author", "since", "until"})
    return Query(text=search.query, limit=search.limit + 1, weights=weights, **filters)


def search_memory(seat: Seat, search: Search, *, typing: bool = False, zone: ZoneInfo | None = None) -> Found:
    """While a person types, the last word may be unfinished, and each row shows a word of the query."""
    wanted = replace(query_for(search), typing=typing, with_neighbours=not typing)
    if search.author and fold(search.author) in (fold(identity_of(seat).name), "cto", "the cto"):
        wanted = replace(wanted, kinds_by_author=(searchable.ANSWER,))
    found, terms = find(seat, wanted, zone)
    texts = _whole_texts([each.passage for each in found if each.passage.kind != searchable.FILE])
    rows = [
        _row(seat, each, terms, texts.get((each.passage.kind, each.passage.key), each.passage.text))
        for each in found[: search.limit]
    ]
    return Found(query=search.query, rows=rows, more=len(found) > search.limit)


def without_repeats(found: list[Sourced]) -> list[Sourced]:
    """A journal line or a decision gives way to its message, and an archived line to the same words elsewhere."""
    turns = {each.turn_id for each in found if each.passage.kind in TRANSCRIPT}
    archived = (indexing.ARCHIVE, indexing.RETRACTED)
    spoken = [each.passage.text for each in found if each.passage.kind == searchable.MESSAGE]
    texts, kept = {each.passage.text for each in found if each.passage.kind == indexing.FACT}, []
    for each in found:
        kind, text = each.passage.kind, each.passage.text
        if kind in (indexing.THREAD_STATE, indexing.ARCHIVE) and _quotes_any(text, spoken):
            continue
        if not ((kind == indexing.JOURNAL and each.turn_id in turns) or (kind in archived and text in texts)):
            kept.append(each)
            texts |= {text} if kind in archived else set()
    return kept


def _quotes_any(line: str, messages: list[str]) -> bool:
    """Whether it is a stated decision, which is a sentence of one of them after a date and a name."""
    sentence = line.partition(": ")[2].rstrip("…")
    return bool(sentence) and line[:4].isdigit() and any(sentence in one_line(each) for each in messages)


def _whole_texts(passages: list[Passage]) -> dict[tuple[str, str], str]:
    texts: dict[tuple[str, str], str] = defaultdict(str)
    if passages:
        kinds, keys = {each.kind for each in passages}, {each.key for each in passages}
        pieces = Passage.objects.filter(index=passages[0].index_id, kind__in=kinds, key__in=keys).order_by()
        for _, kind, key, text in sorted(pieces.values_list("number", "kind", "key", "text")):
            texts[kind, key] += text
    return texts


def _row(seat: Seat, found: Sourced, terms: set[str], text: str) -> Row:
    passage = found.passage
    pieces, imported = snippet_of(passage.text, terms, passage.language), passage.kind == indexing.HISTORY
    return Row(
        kind=shown_kind(passage.kind),
        key=passage.key,
        date=seat.project.local(passage.at).date() if passage.kind == indexing.JOURNAL else None,
        author=identity_of(seat).name if passage.kind == searchable.ANSWER else passage.author,
        at=passage.at,
        snippet="".join(piece.text for piece in pieces),
        highlighted=pieces,
        text=text,
        source_id=passage.key if imported else None,
        conversation=passage.conversation.partition(":")[2] if imported else None,
        filename=found.filename,
        title=found.title,
        **{name: getattr(found, name) for name in ("file", "line", "fact_id", "place", "superseded_by", "withdrawn")},
        score=round(found.score, 4),
    )
