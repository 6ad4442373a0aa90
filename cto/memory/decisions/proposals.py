"""Checking what the model proposes, and storing as notes those decisions that a person really stated."""

from django.db.models import Q

from adeproj.chat.models import Turn
from adeproj.core.masking.patterns import mask
from adeproj.core.text import shorten
from cto.memory.decisions import notes
from cto.memory.decisions.batch import Batch
from cto.memory.decisions.own_words import as_written
from cto.memory.decisions.prompt import Proposal
from cto.memory.facts.services import standing_facts
from cto.models import Fact, NotedDecision, Seat


def store(seat: Seat, batch: Batch, proposals: dict[str, Proposal]) -> None:
    """Add a note for each proposal whose quotation is a person's own. The caller holds the seat's lock."""
    known = dict(batch.known)
    added: list[NotedDecision] = []
    for name, proposal in proposals.items():
        if not (source := _source_of(proposal, batch)):
            continue
        turn, quote = source
        note = NotedDecision(
            seat=seat,
            statement=shorten(mask(proposal.statement), NotedDecision.LONGEST_STATEMENT),
            topic=shorten(mask(proposal.topic or ""), NotedDecision.LONGEST_TOPIC),
            quote=shorten(quote, NotedDecision.LONGEST_QUOTE),
            author=turn.author_name,
            said_at=turn.created_at,
            turn=turn,
        )
        _link(note, known.get((proposal.replaces or "").upper()))
        if not (twin := _twin_of(note, turn, added)):
            note.save()
            added.append(note)
        known[name] = twin or note
    notes.announce(seat, added)


def _source_of(proposal: Proposal, batch: Batch) -> tuple[Turn, str] | None:
    """Return the message that has the quotation, and its words there. The model may have named the wrong one."""
    named = batch.messages.get(proposal.message or "")
    for message in filter(None, (named, *batch.messages.values())):
        if quote := as_written(proposal.quote, message.paragraphs):
            return message.turn, quote
    return None


def _link(note: NotedDecision, replaced: NotedDecision | Fact | None) -> None:
    """Name what a note replaces, provided that it is older and has not gone or changed during the call."""
    if isinstance(replaced, Fact):
        older = standing_facts(note.seat).filter(created_at__lt=note.said_at)
        note.replaces_fact = older.filter(pk=replaced.pk, text=replaced.text).first()
    elif replaced:
        earlier = NotedDecision.objects.filter(pk=replaced.pk, said_at__lte=note.said_at)
        note.replaces = earlier.exclude(statement=note.statement).first()


def _twin_of(note: NotedDecision, turn: Turn, added: list[NotedDecision]) -> NotedDecision | None:
    """Return the note that says this already, as after a second try of the call or of the message."""
    stored = NotedDecision.objects.filter(seat=note.seat)
    tries = [turn.pk, turn.resumes_id or turn.pk]
    # One sentence may hold two decisions, so a quotation from this same answer makes no twin.
    repeat = Q(quote=note.quote, turn__in=tries) & ~Q(pk__in=[each.pk for each in added])
    if not (note.replaces or note.replaces_fact):  # with a link, it may go back to an earlier decision
        repeat |= Q(statement=note.statement, overruled_by="")
    return stored.filter(repeat).first()
