"""Finding all that holds what is to be forgotten."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, zip_longest
from typing import Literal
from uuid import UUID

from django.db.models import F, Q, QuerySet

from adeproj.accounts.models import User
from adeproj.chat.models import Session, Turn
from adeproj.chat.sessions import erasure
from adeproj.chat.transcript.events import Place
from adeproj.chat.turns import searchable
from adeproj.chat.turns.history import answer_of
from adeproj.core.errors import InvalidArgument
from adeproj.core.masking.patterns import MASK, credentials_in, mask
from adeproj.core.text import shorten, size
from adeproj.core.wire import Json, Timestamp, Wire
from adeproj.search.text.erasing import Eraser, words_in
from adeproj.search.text.terms import telling_terms
from cto import seats
from cto.memory import sources
from cto.memory.compaction import flush
from cto.memory.facts.document import without_bullet
from cto.memory.forgetting import columns as forget_columns
from cto.memory.forgetting.near import NearChoice, find_near
from cto.models import ArchivedLine, Fact, ImportedMessage, JournalEntry, NotedDecision, RepositoryText, Revision, Seat

SHORTEST = 3
SHOWN = 20
LONGEST_LINE = 400  # a whole line of the journal
LineKind = Literal["note", "threadState", "journal", "archive", "commit", "document"]


class Said(Wire):
    author: str
    at: Timestamp
    snippet: str
    whole: bool
    """A fact was saved from it, so all of it goes, with its answer. Of any other, only the words go."""
    place: Place | None


class Line(Wire):
    kind: LineKind
    snippet: str
    whole: bool
    """Of a note, a commit or a document, only the words go."""


class Near(Wire):
    key: str
    """For `keep`."""
    snippet: str


class Preview(Wire):
    """The lists hold the first twenty."""

    facts: list[str]
    fact_count: int
    messages: list[Said]
    message_count: int
    imported_count: int
    elsewhere_count: int
    """Messages in the project's other chats, and its other records, such as titles, drafts and checks' output."""
    terminal_count: int
    """Terminals that show it, which are closed."""
    near: list[Near]
    """Sentences that seem to say it in other words. Each is erased, unless it is named in `keep`."""
    more_near: int
    """There were too many to list, and these stay."""
    lines: list[Line]
    line_count: int


@dataclass(frozen=True)
class Target:
    """All that holds the words, or came from a message that did."""

    said: Eraser
    near: NearChoice
    facts: list[Fact]
    blotted: list[Fact | ArchivedLine]
    """Near matches that say something else too, among the facts and their archived lines. Only the words go."""
    sources: list[Turn]
    """The turns from which those facts were saved, in any of the project's chats."""
    turns: list[Turn]
    """Those of the thread, and any other there in which the words were said."""
    imported: list[ImportedMessage]
    journal: list[JournalEntry]
    archived: list[ArchivedLine]
    decisions: list[NotedDecision]
    flushed_lines: set[str]
    phrases: set[str]
    elsewhere: int

    @property
    def is_empty(self) -> bool:
        found = (self.facts, self.blotted, self.turns, self.imported, self.journal, self.archived, self.elsewhere)
        return not (any(found) or self.decisions)

    def takes_from_thread_state(self, line: str) -> bool:
        return without_bullet(line) in self.flushed_lines or self.said.finds(line)


@dataclass(kw_only=True)
class Forgetting:
    """One forgetting that is under way, as each source of memory gets it."""

    seat: Seat
    user: User
    target: Target
    in_chats: erasure.Erasure
    quoted: Eraser
    """It also takes the lines that were derived from the words."""
    chats: list[Session]
    changed_chats: set[UUID] = field(default_factory=set)
    revision: int = 0
    """The one that records the forgetting, once it is made."""


def find_target(seat: Seat, *, fact: Fact | None, text: str, keep: Collection[str] = ()) -> Target:
    phrases = _wordings([fact]) if fact else {text}
    if not fact and size("".join(words_in(text))) < SHORTEST:
        raise InvalidArgument(f"Give at least {SHORTEST} letters or digits to forget.")
    thread = seats.thread_of(seat.pk)
    stored = thread.turns.all() if thread else Turn.objects.none()
    everything = list(stored.select_related("author").prefetch_related("steered_by__author", "pending_inputs"))
    phrases |= {each for phrase in phrases if MASK in phrase for each in _unmasked(phrase, everything)}
    near = find_near(seat, phrases, keep)
    said = near.eraser(phrases)
    goes_whole = partial(_goes_whole, Eraser(phrases), said)
    facts, blotted_facts = _facts_holding(seat, said, lambda each: each == fact or goes_whole(each.text))
    facts.sort(key=lambda each: each == fact)  # it is deleted last, so that it can be named again after a crash
    fact_ids = {each.pk for each in facts}
    saves = Revision.objects.filter(seat=seat, kind=Revision.Kind.TEXT, turn__isnull=False).exclude(after="")
    saved_in = {row.turn_id for row in saves if goes_whole(row.after) or row.fact_id in fact_ids}
    saving = Turn.objects.filter(Q(pk__in=saved_in) | Q(steers__in=saved_in), session__project=seat.pk)
    saved_from = list(saving)
    attached = erasure.turns_with_files_holding(thread, said) if thread else set()
    spoken = {turn.steers_id or turn.pk for turn in everything if said.finds(_words_of(turn))} | saved_in | attached
    turns = [turn for turn in everything if turn.pk in spoken or turn in saved_from]
    flushed = {without_bullet(line) for turn in turns for line in flush.lines_from(seat, turn)}
    archived = [
        row
        for row in ArchivedLine.objects.filter(seat=seat)
        if row.text in flushed or row.fact_id in fact_ids or said.finds(row.text)
    ]
    blotted_lines = {
        row for row in archived if row.fact_id and row.fact_id not in fact_ids and not goes_whole(row.text)
    }
    return Target(
        said=said,
        near=near,
        facts=facts,
        blotted=[*blotted_facts, *blotted_lines],
        sources=saved_from,
        turns=turns,
        imported=[
            row
            for row in ImportedMessage.objects.filter(seat=seat).iterator()
            if said.finds([row.text, row.author, row.conversation])
        ],
        journal=[
            row for row in JournalEntry.objects.filter(seat=seat) if row.turn_id in spoken or said.finds(row.line)
        ],
        archived=[row for row in archived if row not in blotted_lines],
        decisions=notes_holding(seat, said, saved_from, facts),
        flushed_lines=flushed,
        phrases=phrases,
        elsewhere=_count_elsewhere(seat, said),
    )


def notes_holding(seat: Seat, said: Eraser, whole_turns: list[Turn], facts: list[Fact]) -> list[NotedDecision]:
    """Return the noted decisions to delete. A note may paraphrase, so it goes if its message holds the words."""
    notes = NotedDecision.objects.filter(seat=seat)
    imported = ImportedMessage.objects.filter(seat=seat, source_id__in=notes.values("source_id"))
    source_ids = {key for key, text in imported.values_list("source_id", "text").iterator(50) if said.finds(text)}
    turn_ids = {turn.pk for turn in whole_turns}
    fact_ids = {fact.pk for fact in facts}
    return [
        note
        for note in notes.annotate(message=F("turn__text")).iterator(50)
        if note.turn_id in turn_ids
        or note.source_id in source_ids
        or note.kept_as_id in fact_ids
        or said.finds([note.message, *(getattr(note, name) for name in NotedDecision.PROSE)])
    ]


def _goes_whole(exact: Eraser, said: Eraser, text: str) -> bool:
    """Tell whether a text holds the very words, or is a near match that says nothing else."""
    left = said.scrubbed(text)
    return left != text and (exact.finds(text) or not telling_terms(left))


def _facts_holding(seat: Seat, said: Eraser, goes_whole: Callable[[Fact], bool]) -> tuple[list[Fact], list[Fact]]:
    """Return the facts to delete, and those that only lose some words."""
    facts = list(Fact.objects.filter(seat=seat))
    active = {fact.text for fact in facts if not fact.archived_because}
    deleted, blotted = [], []
    for fact in facts:
        left = said.scrubbed(fact.text)
        becomes_a_twin = left != fact.text and not fact.archived_because and left in active
        if goes_whole(fact) or becomes_a_twin:
            deleted.append(fact)
        elif left != fact.text:
            blotted.append(fact)
            active |= set() if fact.archived_because else {left}
    return deleted, blotted


def chats_of(project_id: UUID) -> QuerySet[Session]:
    return Session.objects.filter(project=project_id)


def _count_elsewhere(seat: Seat, said: Eraser) -> int:
    others = chats_of(seat.pk).exclude(identity_key=seats.IDENTITY_KEY)
    turns = Turn.objects.filter(session__in=others).prefetch_related("pending_inputs")
    in_chats = sum(said.finds(_words_of(turn)) for turn in turns.iterator(200))
    in_sources = sum(said.finds([each.text, each.author]) for each in sources.documents_with_no_preview(seat))
    return in_chats + in_sources + forget_columns.count_holding(seat.pk, said)


def preview(seat: Seat, target: Target) -> Preview:
    places = searchable.places_of(turn.pk for turn in target.turns[:SHOWN])
    lines = _lines_of(seat, target)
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
        elsewhere_count=target.elsewhere,
        terminal_count=len(erasure.terminals_showing(chats_of(seat.pk), target.said)),
        near=[Near(key=key, snippet=snippet) for key, snippet in target.near.offered.items()],
        more_near=target.near.left_out,
        lines=lines[:SHOWN],
        line_count=len(lines),
    )


def _lines_of(seat: Seat, target: Target) -> list[Line]:
    state = seat.thread_state.splitlines()
    texts: dict[LineKind, list[str]] = {
        "note": [line for line in seat.notes.splitlines() if target.said.finds(line)],
        "threadState": [line for line in state if target.takes_from_thread_state(line)],
        "journal": [row.line for row in target.journal],
        "archive": [row.text for row in target.archived],
        "commit": _repository_texts(RepositoryText.objects.filter(seat=seat, file_digest=""), target.said),
        "document": _repository_texts(RepositoryText.objects.filter(seat=seat).exclude(file_digest=""), target.said),
    }
    return [
        Line(
            kind=kind,
            snippet=shorten(without_bullet(line), LONGEST_LINE),
            whole=kind not in ("note", "commit", "document"),
        )
        for kind, lines in texts.items()
        for line in lines
    ]


def _repository_texts(rows: QuerySet[RepositoryText], said: Eraser) -> list[str]:
    texts = (f"{path}: {text}" if path else text for path, text in rows.values_list("path", "text").iterator())
    return list(filter(said.finds, texts))


def _wordings(facts: list[Fact]) -> set[str]:
    changes = Revision.objects.filter(fact__in=facts).values_list("before", "after")
    archived = ArchivedLine.objects.filter(fact__in=facts).values_list("text", flat=True)
    return {*(fact.text for fact in facts), *(text for pair in changes for text in pair), *archived} - {""}


def _unmasked(phrase: str, turns: list[Turn]) -> Iterator[str]:
    """Words that come from a search have a mask where the message has a credential, which must go too."""
    eraser, pieces = Eraser([phrase]), phrase.split(MASK)
    for text in (each for turn in turns for each in _words_of(turn) if isinstance(each, str)):
        credentials = [each for each in credentials_in(text) if each != MASK] if eraser.finds(mask(text)) else []
        for start in range(len(credentials)):
            hidden = credentials[start : start + len(pieces) - 1]
            original = "".join(chain.from_iterable(zip_longest(pieces, hidden, fillvalue="")))
            if Eraser([original]).finds(text):
                yield from (original, *hidden)


def _words_of(turn: Turn) -> list[str | Json]:
    return [turn.text, *(each.text for each in answer_of(turn)), *(card.answer for card in turn.pending_inputs.all())]
