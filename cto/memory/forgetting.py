"""Forgetting: the one change that leaves no copy, and can't be undone."""

from dataclasses import dataclass
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q

from adeproj.accounts.models import User
from adeproj.chat import erasure, searchable
from adeproj.chat.events import Place
from adeproj.chat.history import answer_of
from adeproj.chat.models import Turn
from adeproj.commands.models import Receipt
from adeproj.core.erasing import Eraser, words_in
from adeproj.core.errors import InvalidArgument
from adeproj.core.text import shorten, size
from adeproj.core.wire import Json, Timestamp, Wire
from cto import seats
from cto.memory import archive, flush, indexing, session_log, summary
from cto.memory.change import changing
from cto.memory.document import without_bullet
from cto.memory.reindex import reindex
from cto.memory.thread_state import ThreadState, save_thread_state
from cto.models import ArchivedLine, Fact, ImportedMessage, JournalEntry, MirrorFile, Revision, Seat

SHORTEST = 3
LEAST_WORDS_OF_A_COPY = 4
SHOWN = 20
QUOTING_TOOLS = ("searchMemory", "readMemory", "readToolOutput")


class Said(Wire):
    author: str
    at: Timestamp
    snippet: str
    whole: bool
    """A fact was saved from it, so all of it goes, with its answer. Of any other, only the words go."""
    place: Place | None


class Preview(Wire):
    """The lists hold the first twenty."""

    facts: list[str]
    fact_count: int
    messages: list[Said]
    message_count: int
    imported_count: int
    line_count: int
    """Of the notes, the journal and the archive."""


@dataclass(frozen=True)
class Target:
    """All that holds the words, or came from a message that did."""

    said: Eraser
    facts: list[Fact]
    sources: list[Turn]
    """The turns from which those facts were saved."""
    turns: list[Turn]
    """Those, and any other in which the words were said."""
    imported: list[ImportedMessage]
    journal: list[JournalEntry]
    archived: list[ArchivedLine]
    flushed_lines: set[str]
    phrases: set[str]


def find_target(seat: Seat, *, fact: Fact | None, text: str) -> Target:
    phrases = _wordings([fact]) if fact else {text}
    if not fact and size("".join(words_in(text))) < SHORTEST:
        raise InvalidArgument(f"Give at least {SHORTEST} letters or digits to forget.")
    said = Eraser(phrases)
    facts = [each for each in Fact.objects.filter(seat=seat) if each == fact or said.finds(each.text)]
    saves = Revision.objects.filter(seat=seat, kind=Revision.Kind.TEXT, turn__isnull=False).exclude(after="")
    saved_in = {row.turn_id for row in saves if said.finds(row.after)}
    thread = seats.thread_of(seat.pk)
    everything = list(thread.turns.select_related("author").prefetch_related("steered_by__author") if thread else ())
    sources = [turn for turn in everything if turn.pk in saved_in or turn.steers_id in saved_in]
    spoken = {turn.steers_id or turn.pk for turn in everything if said.finds(_words_of(turn))} | saved_in
    turns = [turn for turn in everything if turn.pk in spoken or turn in sources]
    flushed = {without_bullet(line) for turn in turns for line in flush.lines_from(seat, turn)}
    return Target(
        said=said,
        facts=facts,
        sources=sources,
        turns=turns,
        imported=[row for row in ImportedMessage.objects.filter(seat=seat).iterator() if said.finds(row.text)],
        journal=[
            row for row in JournalEntry.objects.filter(seat=seat) if row.turn_id in spoken or said.finds(row.line)
        ],
        archived=[row for row in ArchivedLine.objects.filter(seat=seat) if row.text in flushed or said.finds(row.text)],
        flushed_lines=flushed,
        phrases=phrases,
    )


def preview(seat: Seat, target: Target) -> Preview:
    places = searchable.places_of(turn.pk for turn in target.turns[:SHOWN])
    return Preview(
        facts=[fact.text for fact in target.facts[:SHOWN]],
        fact_count=len(target.facts),
        messages=[
            Said(
                author=turn.author_name,
                at=turn.created_at,
                snippet=shorten(turn.text, 160),
                whole=turn in target.sources,
                place=places.get((searchable.MESSAGE, turn.pk)),
            )
            for turn in target.turns[:SHOWN]
        ],
        message_count=len(target.turns),
        imported_count=len(target.imported),
        line_count=len(target.journal) + len(target.archived) + sum(map(target.said.finds, seat.notes.splitlines())),
    )


def forget(project_id: UUID, user: User, *, fact: Fact | None, text: str, erase_messages: bool) -> None:
    with transaction.atomic():
        with changing(project_id, seats.Source.person(user)) as change:
            seat, target = change.seat, find_target(change.seat, fact=fact, text=text)
            copies = Eraser([*target.phrases, *_derived_lines(seat, target)])
            _erase_memory(seat, target)
            _erase_summaries(seat, target, copies, user)
            if thread := seats.thread_of(project_id):
                erasure.erase(thread, _erasure_of(target, from_sight=erase_messages), user)
            change.record(None, "", "", Revision.Kind.FORGET)
        _erase_receipts(copies)
        MirrorFile.objects.filter(seat=seat).update(last_edit="")
        reindex(project_id)
        transaction.on_commit(_empty_write_ahead_log, robust=True)


def _wordings(facts: list[Fact]) -> set[str]:
    changes = Revision.objects.filter(fact__in=facts).values_list("before", "after")
    archived = ArchivedLine.objects.filter(fact__in=facts).values_list("text", flat=True)
    return {*(fact.text for fact in facts), *(text for pair in changes for text in pair), *archived} - {""}


def _words_of(turn: Turn) -> list[str]:
    return [turn.text, *(message.text for message in answer_of(turn))]


def _derived_lines(seat: Seat, target: Target) -> list[str]:
    """What a stored reply may hold of it in other words."""
    summarized = ThreadState.parse(seat.thread_state).summary
    earlier = ArchivedLine.objects.filter(seat=seat, reason=ArchivedLine.OLD_SUMMARY).values_list("text", flat=True)
    lines = [*summarized, *earlier, *target.flushed_lines, *(row.line for row in target.journal)]
    return [line for line in lines if len(words_in(line)) >= LEAST_WORDS_OF_A_COPY]


def _erasure_of(target: Target, *, from_sight: bool) -> erasure.Erasure:
    turn_ids = {str(turn.pk) for turn in target.turns}
    keys = {
        *((indexing.FACT, str(fact.pk)) for fact in target.facts),
        *((indexing.ARCHIVE, str(row.pk)) for row in target.archived),
        *((indexing.JOURNAL, str(row.pk)) for row in target.journal),
        *((indexing.HISTORY, row.source_id) for row in target.imported),
    }

    def is_copy(item: Json) -> bool:
        from_turn = (item["place"] or {}).get("turnId") in turn_ids
        return from_turn or (item["kind"], item["key"]) in keys or target.said.finds(item["snippet"])

    return erasure.Erasure(
        words=target.said,
        whole_turns={turn.pk for turn in target.sources},
        quoting_tools=QUOTING_TOOLS,
        is_recalled_copy=is_copy,
        from_sight=from_sight,
    )


def _erase_memory(seat: Seat, target: Target) -> None:
    Fact.objects.filter(pk__in=[fact.pk for fact in target.facts]).delete()
    JournalEntry.objects.filter(pk__in=[row.pk for row in target.journal]).delete()
    lines = Q(pk__in=[row.pk for row in target.archived]) | Q(reason=ArchivedLine.OLD_SUMMARY)
    ArchivedLine.objects.filter(lines, seat=seat).delete()
    archive.close_gaps(seat)
    seats.mark_changed(seat, *{seats.daily_file(row.day) for row in target.journal})
    seat.notes = target.said.scrubbed(seat.notes)
    for row in Revision.objects.filter(seat=seat):
        if target.said.finds([row.before, row.after]):
            row.before, row.after = target.said.scrubbed([row.before, row.after])
            row.save(update_fields=("before", "after"))
    for message in target.imported:  # the row stays, so that importing the file again does not bring the words back
        ImportedMessage.objects.filter(pk=message.pk).update(text=target.said.scrubbed(message.text))


def _erase_summaries(seat: Seat, target: Target, copies: Eraser, user: User) -> None:
    """No search can tell what the model's summary paraphrases, so it is written anew."""
    state = ThreadState.parse(seat.thread_state)
    notes, decisions, exchanges = (
        [line for line in lines if without_bullet(line) not in target.flushed_lines and not target.said.finds(line)]
        for lines in (state.notes, state.decisions, state.exchanges)
    )
    if seat.thread_state:
        save_thread_state(seat, ThreadState(notes, decisions, exchanges).render(), "something was forgotten")
    seat.summarized_through = 0
    seat.save(update_fields=("summarized_through",))
    summary.request_summary(seat.pk)
    quotes = tuple(flush.quoted_in_log(turn) for turn in target.turns)

    def rewrite(text: str) -> str:
        return str(copies.scrubbed(text.partition(" Latest: ")[0] if text.endswith(quotes) else text))

    session_log.rewrite_summaries(seat, rewrite, f"{user} had something forgotten")


def _erase_receipts(copies: Eraser) -> None:
    for receipt in Receipt.objects.filter(action__startswith="cto.").iterator():
        if copies.finds(receipt.body):
            Receipt.objects.filter(pk=receipt.pk).update(body=copies.scrubbed(receipt.body))


def _empty_write_ahead_log() -> None:
    """SQLite overwrites what is deleted, but its log keeps the old pages."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
