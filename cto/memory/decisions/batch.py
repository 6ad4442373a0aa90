"""The messages of one chat that a single call reads, with the decisions and facts that they may replace."""

import json
from dataclasses import dataclass, field

from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Turn
from adeproj.core.text import clip, shorten, size
from adeproj.search.query import Query
from cto.memory.decisions import notes
from cto.memory.decisions.own_words import messages_by_people, own_words
from cto.memory.facts.services import standing_facts
from cto.memory.search import indexing
from cto.memory.search import services as search
from cto.models import Fact, NotedDecision, Seat, UnnotedTurn

FOUND_PER_MESSAGE = 4
LATEST = 12
LONGEST_QUERY = 2000
LONGEST_KNOWN = 300


@dataclass(frozen=True)
class Message:
    turn: Turn
    paragraphs: list[str]
    """Its author's own words."""


@dataclass
class Batch:
    seat: Seat
    """As it was before the messages were read."""
    waiting: list[UnnotedTurn] = field(default_factory=list)
    messages: dict[str, Message] = field(default_factory=dict)
    known: dict[str, NotedDecision | Fact] = field(default_factory=dict)
    """Both of these go by the ids that the model is given."""
    text: str = ""


def gather(seat: Seat, waiting: list[UnnotedTurn], budget: Budget) -> Batch:
    """Take as many of the waiting turns as fit the model's window, and always at least one."""
    batch = Batch(seat)
    limit = budget.share(0.3, at_most=24_000)
    said: list[str] = []
    for row in waiting:
        messages = messages_in(row)
        lines = [
            _message_line(f"M{number}", each, limit // len(messages))
            for number, each in enumerate(messages, len(said) + 1)
        ]
        if said and size("".join(said + lines)) > limit:
            break
        batch.waiting.append(row)
        batch.messages |= {f"M{number}": each for number, each in enumerate(messages, len(said) + 1)}
        said += lines
    known = _offer_related(batch, budget.share(0.15, at_most=8000))
    batch.text = "\n".join(["Known decisions and facts:", *(known or ["(none)"]), "", "Messages:", *said])
    return batch


def messages_in(row: UnnotedTurn) -> list[Message]:
    """Return the turn's messages that have some words of a person's own."""
    messages = (Message(turn, own_words(turn.text)) for turn in messages_by_people(row.turn))
    return [each for each in messages if each.paragraphs]


def _message_line(name: str, message: Message, limit: int) -> str:
    text = clip("\n".join(message.paragraphs), limit)
    return json.dumps({"id": name, "by": message.turn.author_name, "text": text}, ensure_ascii=False)


def _offer_related(batch: Batch, room: int) -> list[str]:
    """Add to the batch what it may replace, as far as there is room, and return a line for each."""
    lines = []
    for row in _related(batch):
        if isinstance(row, Fact):
            fields = {"id": f"F{row.pk}", "fact": shorten(row.text, LONGEST_KNOWN)}
        else:
            fields = {"id": f"N{row.pk}", "topic": row.topic, "decision": shorten(row.statement, LONGEST_KNOWN)}
        line = json.dumps(fields, ensure_ascii=False)
        if fields["id"] not in batch.known and size(line) < room:
            room -= size(line) + 1
            batch.known[fields["id"]] = row
            lines.append(line)
    return lines


def _related(batch: Batch) -> list[NotedDecision | Fact]:
    """Return what a search for each message finds, and then the latest, since a change may come in other words."""
    standing = NotedDecision.objects.filter(seat=batch.seat, dismissed=False, overruled_by="")
    facts = standing_facts(batch.seat)
    weights = {notes.KIND: 1.0, indexing.FACT: 1.0}
    related: list[NotedDecision | Fact] = []
    for message in batch.messages.values():
        text = " ".join(message.paragraphs)[:LONGEST_QUERY]
        found, _ = search.find(batch.seat, Query(text=text, limit=FOUND_PER_MESSAGE, weights=weights))
        related += standing.filter(pk__in=[each.passage.key for each in found if each.passage.kind == notes.KIND])
        related += facts.filter(pk__in=[each.fact_id for each in found if each.fact_id])
    return [*related, *standing.reverse()[:LATEST], *facts.reverse()[:LATEST]]
