"""Before a turn in a project: what its memory holds on the message, beyond what the model already sees."""

from collections.abc import Collection, Sequence
from functools import partial
from zoneinfo import ZoneInfo

from django.db.models import Exists, OuterRef, Q, TextField
from django.db.models.functions import Cast

from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Session, Turn
from adeproj.chat.surfaces import Recall, surface_of
from adeproj.chat.turns import own_past, recall, searchable
from adeproj.core.text import size
from adeproj.search.models import Passage
from adeproj.search.query import Hit, Query
from adeproj.search.recall import choosing
from cto import seats
from cto.context.facts import fit_facts
from cto.memory.decisions import notes as decisions
from cto.memory.search import indexing
from cto.memory.search import services as search
from cto.memory.search.quoting import origin_of
from cto.memory.search.reindex import ensure_index
from cto.memory.sources import all_kinds, traced
from cto.models import JournalEntry, NotedDecision, Seat

EXCHANGES_IN_A_BRIEFING = 3
OUTSIDERS_ROOM = 4000
LEAST_ROOM_FOR_A_SUBJECT = 1500


def recall_for(session: Session, turn: Turn, budget: Budget, *, briefing: bool = False) -> Recall | None:
    """A `briefing` has more room, and gives whole exchanges. It is for a task that begins with no other context."""
    if not recall.has_a_topic(turn.text):
        return None
    seat = seats.seat_of(seats.project_id_of(session))
    ensure_index(seat.pk)
    own = (searchable.ASIDE.answer,) if session.context_from and session.identity_key != seats.IDENTITY_KEY else ()
    left_out = [*_in_sight(seat, session, budget), *_tasks_of_others(session)]
    wanted = _query(seat, turn.text, left_out, str(session.pk), own)
    found = choosing.recall(indexing.scope_of(seat.pk), wanted, whole_exchanges=EXCHANGES_IN_A_BRIEFING * briefing)
    if not found.recollections:
        return None
    room = budget.share(0.12, at_most=14_000) if briefing else recall.usual_room(budget)
    return recall.quote(found, partial(_trace, seat, session), room, shown=recall.quoted_before(session))


def recall_for_outsider(seat: Seat, text: str, *, without: str | None) -> Recall | None:
    """Recall for an agent program that runs elsewhere, and so has none of the facts in its prompt."""
    if not recall.has_a_topic(text):
        return None
    ensure_index(seat.pk)
    scope = indexing.scope_of(seat.pk)
    own = Passage.objects.filter(index__scope=scope, conversation=f"imported:{without or ''}")
    left_out = [*own.values_list("number", flat=True), *recall.passages_of(scope, recall.refused_in(seat.pk))]
    found = choosing.recall(scope, _query(seat, text, left_out))
    return recall.quote(found, partial(_trace, seat, None), OUTSIDERS_ROOM)


def recall_about(seat: Seat, subjects: Sequence[str], room: int) -> str:
    """Return quotations on each of several subjects, the first of which matter most. None is given twice."""
    ensure_index(seat.pk)
    scope = indexing.scope_of(seat.pk)
    refused = recall.passages_of(scope, recall.refused_in(seat.pk))
    quoted = ""
    for done, subject in enumerate(subjects):
        found = choosing.recall(scope, _query(seat, subject, refused))
        left = room - size(quoted)
        share = min(max(left // (len(subjects) - done), LEAST_ROOM_FOR_A_SUBJECT), left)
        if recalled := recall.quote(found, partial(_trace, seat, None), share, shown=quoted):
            quoted += f"{recalled.text.removeprefix(recall.OPENING).strip()}\n"
    return quoted


def _query(seat: Seat, text: str, left_out: Collection[int], chat: str = "", own_kinds: Collection[str] = ()) -> Query:
    weights = {name: kind.weight for name, kind in all_kinds().items() if kind.is_recalled}
    return Query(
        text=text,
        limit=recall.MOST_ITEMS,
        weights=weights | dict.fromkeys(own_kinds, weights[searchable.ANSWER]),
        zone=ZoneInfo(seat.project.time_zone),
        left_out=left_out,
        conversation=chat,
        kinds_of_conversation=own_kinds,
    )


def _in_sight(seat: Seat, session: Session, budget: Budget) -> list[int]:
    """Return the passages that the model has anyway, in its prompt or in its window, and those that it refused."""
    fitted, turns = fit_facts(seat, budget), session.turns.filter(position__gte=session.context_from)
    lines = JournalEntry.objects.filter(turn__in=turns).order_by().values(key=Cast("pk", TextField()))
    notes = indexing.lines_as(indexing.NOTE, fitted.notes.splitlines(), None)
    noted = NotedDecision.objects.filter(turn__in=turns).order_by().values(key=Cast("pk", TextField()))
    seen = [
        Q(kind=decisions.KIND, key__in=noted),
        Q(kind=indexing.JOURNAL, key__in=lines),
        Q(kind=indexing.FACT, key__in=[str(key) for key in fitted.lines.keys() - fitted.cut_short]),
        Q(kind=indexing.NOTE, key__in=[note.key for note in notes]),
    ]
    passages = Passage.objects.filter(index__scope=indexing.scope_of(seat.pk)).values_list("number", flat=True)
    return [*recall.not_to_recall(session), *(number for condition in seen for number in passages.filter(condition))]


def _tasks_of_others(session: Session) -> list[int]:
    """Return the passages that gave other workers their tasks, which a worker could take for its own."""
    if not surface_of(session).takes_orders_from_agents:
        return []
    messages = Turn.objects.filter(kind=Turn.Kind.MESSAGE)
    theirs = messages.filter(session__project=session.project_id, session__surface=session.surface, origin="")
    earlier = messages.filter(session=OuterRef("session"), position__lt=OuterRef("position"))
    return recall.passages_of(searchable.scope_of(session), theirs.exclude(session=session).exclude(Exists(earlier)))


def _trace(seat: Seat, reader: Session | None, passages: Sequence[Passage]) -> dict[int, recall.Origin]:
    own = [each for each in passages if each.kind == searchable.ASIDE.answer]
    found = search.without_repeats(traced(seat, [Hit(each, 0) for each in passages if each not in own]))
    return (own_past.trace(reader, own) if reader and own else {}) | {
        each.passage.number: recall.Origin(origin_of(seat, each), search.shown_kind(each.passage.kind), each.place)
        for each in found
    }
