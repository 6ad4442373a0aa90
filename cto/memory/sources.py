"""Where each passage that a search found came from, and what has become of it."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from adeproj.chat import searchable
from adeproj.chat.events import Place
from adeproj.search.models import Passage
from adeproj.search.query import Hit
from cto import seats
from cto.memory import indexing, journal, outdated
from cto.memory.document import without_bullet
from cto.memory.facts import document_of
from cto.memory.thread_state import render_thread_state
from cto.models import ArchivedLine, Fact, JournalEntry, Seat

TRANSCRIPT = (searchable.MESSAGE, searchable.ANSWER)


@dataclass(kw_only=True)
class Sourced:
    passage: Passage
    score: float
    file: str = ""
    line: int = 1
    filename: str | None = None
    fact_id: int | None = None
    turn_id: UUID | None = None
    place: Place | None = None
    superseded_by: str | None = None
    """What memory holds now, in place of this or of a fact that was saved from it."""
    withdrawn: bool = False
    """It was removed from memory, or a fact that was saved from it was."""


def traced(seat: Seat, hits: list[Hit]) -> list[Sourced]:
    found = [Sourced(passage=hit.passage, score=hit.score) for hit in hits]
    by_kind: dict[str, dict[str, Sourced]] = defaultdict(dict)
    for each in found:
        by_kind[each.passage.kind][each.passage.key] = each
    _trace_facts(seat, by_kind[indexing.FACT], by_kind[indexing.NOTE])
    _trace_lines(render_thread_state(seat), seats.THREAD_STATE_FILE, list(by_kind[indexing.THREAD_STATE].values()))
    _trace_archive(by_kind[indexing.ARCHIVE] | by_kind[indexing.RETRACTED])
    _trace_journal(seat, by_kind[indexing.JOURNAL])
    _trace_history(seat, by_kind[indexing.HISTORY])
    for each in found:
        if each.passage.kind in (*TRANSCRIPT, searchable.FILE):
            each.file, each.turn_id = "transcript", searchable.turn_id_in(each.passage.key)
        elif each.passage.kind == indexing.HISTORY:
            each.file = "history"
    names = searchable.filenames_of(by_kind[searchable.FILE])
    for each in found:
        each.filename = names.get(each.passage.key) if each.passage.kind == searchable.FILE else None
    _trace_turns([each for each in found if each.turn_id])
    return found


def _trace_facts(seat: Seat, facts: dict[str, Sourced], notes: dict[str, Sourced]) -> None:
    if facts or notes:
        for key, turn_id in Fact.objects.filter(pk__in=facts).values_list("pk", "turn"):
            facts[str(key)].fact_id, facts[str(key)].turn_id = key, turn_id
        _trace_lines(document_of(seat).render(), seats.MEMORY_FILE, [*facts.values(), *notes.values()])


def _trace_lines(text: str, file: str, found: list[Sourced]) -> None:
    lines = [without_bullet(line).strip() for line in text.splitlines()] if found else []
    for each in found:
        holding = (number for number, line in enumerate(lines, 1) if each.passage.text in line)
        each.file, each.line = (
            file,
            lines.index(each.passage.text) + 1 if each.passage.text in lines else next(holding, 1),
        )


def _trace_archive(found: dict[str, Sourced]) -> None:
    for row in ArchivedLine.objects.filter(pk__in=found).select_related("fact") if found else ():
        each, fact = found[str(row.pk)], row.fact
        each.file, each.line, each.fact_id = seats.ARCHIVE_FILE, row.line_number, row.fact_id
        each.turn_id = fact.turn_id if fact and fact.text == row.text else None
        if each.passage.kind == indexing.RETRACTED:
            each.superseded_by = outdated.wording_now(fact) if fact else None
            each.withdrawn = each.superseded_by is None


def _trace_journal(seat: Seat, found: dict[str, Sourced]) -> None:
    for row in JournalEntry.objects.filter(pk__in=found) if found else ():
        each = found[str(row.pk)]
        each.file, each.turn_id = "daily", row.turn_id
        each.line = journal.entries_on(seat, row.day).filter(pk__lte=row.pk).count() + 2


def _trace_history(seat: Seat, found: dict[str, Sourced]) -> None:
    for key, now in outdated.of_imported(seat, list(found)).items():
        found[key].superseded_by, found[key].withdrawn = now, now is None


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
        if each.turn_id in now and kind in (*TRANSCRIPT, indexing.JOURNAL):
            each.superseded_by = now[each.turn_id]
            each.withdrawn = each.superseded_by is None
