"""Notes and facts as the Memory page shows them: the notes that wait for a person, and a topic's timeline."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from adeproj.chat.transcript.events import Place
from adeproj.chat.turns import searchable
from adeproj.core.wire import Timestamp, Wire
from adeproj.search.query import Query
from cto.memory.decisions import notes
from cto.memory.decisions.overrulings import corrected_wordings
from cto.memory.decisions.wording import difference
from cto.memory.search import indexing
from cto.memory.search import services as search
from cto.memory.search.outdated import wording_now
from cto.models import Fact, NotedDecision, Revision, Seat

MOST_FOUND = 50
MOST_ENTRIES = 200
MOST_TOPICS = 30


class DecisionEntry(Wire):
    """A note, or one wording of a fact."""

    kind: Literal["note", "fact"]
    id: int
    text: str
    topic: str = ""
    quote: str = ""
    author: str
    at: Timestamp
    place: Place | None = None
    state: Literal["holds", "kept", "dismissed", "overruled", "reworded", "removed"]
    """Only a note is `kept` or `dismissed`, and only a fact `reworded` or `removed`."""
    superseded_by: str | None = None
    """What holds now. A fact that still `holds` has it if a later note replaces it."""
    replaces: str | None = None
    """The earlier note that a note replaces."""
    corrects: str | None = None
    """The fact that keeping a note would correct."""


class DecisionList(Wire):
    decisions: list[DecisionEntry]
    """Newest first."""
    waiting_count: int
    dismissed_count: int


class DecisionTimeline(Wire):
    entries: list[DecisionEntry]
    """Oldest first."""
    more: bool
    """Other entries were left out."""
    topics: list[str]
    """Those of the project's notes, the latest first."""


Sourced = tuple[DecisionEntry, UUID | None]
"""An entry and the turn from which it came."""


def listed(seat: Seat, *, dismissed: bool, limit: int, offset: int) -> DecisionList:
    """Return the notes that are neither kept, dismissed nor overruled, or else the dismissed ones."""
    everything = _notes_of(seat).reverse()
    waiting = everything.filter(dismissed=False, overruled_by="").exclude(kept_as__archived_because__in=Fact.STANDING)
    set_aside = everything.filter(dismissed=True)
    shown = (set_aside if dismissed else waiting)[offset : offset + limit]
    return DecisionList(
        decisions=_with_places([_of_note(note) for note in shown]),
        waiting_count=waiting.count(),
        dismissed_count=set_aside.count(),
    )


def timeline(seat: Seat, topic: str) -> DecisionTimeline:
    """Return the notes and facts on a topic with all their wordings, or with no topic the latest of them."""
    standing = _notes_of(seat).filter(dismissed=False)
    note_ids, fact_ids, has_more = _on_topic(seat, topic) if topic else _latest(seat)
    found = _with_linked(standing, note_ids, fact_ids)
    fact_ids |= {key for note in found for key in (note.kept_as_id, note.replaces_fact_id) if key}
    kept = {(note.kept_as_id, note.statement) for note in found if note.is_kept}
    wordings = [each for each in _of_facts(seat, fact_ids, found) if (each[0].id, each[0].text) not in kept]
    entries = sorted([*map(_of_note, found), *wordings], key=lambda each: each[0].at)
    topics = standing.exclude(topic="").values("topic").annotate(latest=Max("said_at")).order_by("-latest")
    return DecisionTimeline(
        entries=_with_places(entries[-MOST_ENTRIES:]),
        more=has_more or len(entries) > MOST_ENTRIES,
        topics=[each["topic"] for each in topics[:MOST_TOPICS]],
    )


def _notes_of(seat: Seat) -> QuerySet[NotedDecision]:
    return NotedDecision.objects.filter(seat=seat).select_related("kept_as", "replaces", "replaces_fact")


def _on_topic(seat: Seat, topic: str) -> tuple[set[int], set[int], bool]:
    """Return the ids of the notes and of the facts that a search finds, and whether it finds more."""
    weights = dict.fromkeys((notes.KIND, indexing.FACT, indexing.ARCHIVE, indexing.RETRACTED), 1.0)
    found, _ = search.find(seat, Query(text=topic, limit=MOST_FOUND, weights=weights, with_neighbours=False))
    named = NotedDecision.objects.filter(seat=seat, topic__iexact=topic).reverse().values_list("pk", flat=True)
    note_ids = {*named[:MOST_ENTRIES], *(int(each.passage.key) for each in found if each.passage.kind == notes.KIND)}
    return note_ids, {each.fact_id for each in found if each.fact_id}, len(found) == MOST_FOUND


def _latest(seat: Seat) -> tuple[set[int], set[int], bool]:
    note_ids = set(_notes_of(seat).filter(dismissed=False).reverse().values_list("pk", flat=True)[:MOST_FOUND])
    fact_ids = set(Fact.objects.filter(seat=seat).order_by("-created_at").values_list("pk", flat=True)[:MOST_FOUND])
    return note_ids, fact_ids, MOST_FOUND in (len(note_ids), len(fact_ids))


def _with_linked(standing: QuerySet[NotedDecision], note_ids: set[int], fact_ids: set[int]) -> list[NotedDecision]:
    """Return these notes and those of these facts, with all that replace them or that they replace."""
    found: dict[int, NotedDecision] = {}
    wanted = Q(pk__in=note_ids) | Q(kept_as__in=fact_ids) | Q(replaces_fact__in=fact_ids)
    while new := [note for note in standing.filter(wanted) if note.pk not in found]:
        found |= {note.pk: note for note in new}
        wanted = Q(replaces__in=new) | Q(pk__in=[note.replaces_id for note in new if note.replaces_id])
    return sorted(found.values(), key=lambda note: (note.said_at, note.pk))


def _of_note(note: NotedDecision) -> Sourced:
    entry = DecisionEntry(
        kind="note",
        id=note.pk,
        text=note.statement,
        topic=note.topic,
        quote=note.quote,
        author=note.author,
        at=note.said_at,
        state="holds",
        superseded_by=note.overruled_by or None,
        replaces=note.replaces.statement if note.replaces else None,
    )
    if note.dismissed:
        entry.state = "dismissed"
    elif note.overruled_by:
        entry.state = "overruled"
    elif note.is_kept:
        entry.state = "kept"
    elif fact := notes.fact_replaced_by(note):
        entry.corrects = fact.text
    return entry, note.turn_id


def _of_facts(seat: Seat, fact_ids: set[int], found: list[NotedDecision]) -> Iterator[Sourced]:
    """Yield each wording of these facts, and of those that they took the place of."""
    corrected = corrected_wordings(seat).filter(fact__in=fact_ids)
    replaced = Q(archived_because=Fact.CORRECTED, text__in=corrected.values("text"))
    facts = Fact.objects.filter(Q(pk__in=fact_ids) | replaced, seat=seat).select_related("author").in_bulk()
    saves = Revision.objects.filter(fact__in=facts, kind=Revision.Kind.TEXT).exclude(after="").select_related("author")
    disputed = {
        fact.pk: note.statement
        for note in found
        if not (note.overruled_by or note.is_kept) and (fact := notes.fact_replaced_by(note))
    }
    seen = set()
    for fact_id, rows in groupby(saves.order_by("fact_id", "id"), key=lambda row: row.fact_id or 0):
        fact = facts[fact_id]
        wordings = [next(same) for _, same in groupby(rows, key=lambda row: row.after)]
        for row in wordings:
            seen.add(row.after)
            entry = _of_wording(fact, row.after, is_last=row is wordings[-1])
            if not (row.via == Revision.Via.IMPORT and row is wordings[-1]):  # there the fact knows better
                entry.author = row.author.username if row.author else ""
                entry.at = row.created_at
            entry.superseded_by = entry.superseded_by or disputed.get(fact_id)
            yield entry, row.turn_id
    for line in corrected:
        if line.fact and line.text not in seen:  # it was imported, so only the time of its correction is known
            entry = _of_wording(line.fact, line.text, is_last=False)
            entry.author = ""
            entry.at = line.created_at
            yield entry, None


def _of_wording(fact: Fact, text: str, *, is_last: bool) -> DecisionEntry:
    entry = DecisionEntry(
        kind="fact", id=fact.pk, text=text, author=fact.author_name, at=fact.created_at, state="holds"
    )
    now = wording_now(fact)
    if now is None:
        entry.state = "removed"
    elif not is_last or now != text:
        entry.state = "overruled" if now == text or difference(text, now).is_material else "reworded"
        entry.superseded_by = now
    return entry


def _with_places(entries: list[Sourced]) -> list[DecisionEntry]:
    places = searchable.places_of(turn_id for _, turn_id in entries if turn_id)
    for entry, turn_id in entries:
        entry.place = places.get((searchable.MESSAGE, turn_id)) if turn_id else None
    return [entry for entry, _ in entries]
