"""Recall and a search tool over one chat's own past. Neither reads any other chat."""

from collections.abc import Sequence
from functools import partial
from zoneinfo import ZoneInfo

from django.db.models import Q
from pydantic import Field

from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Session, Turn
from adeproj.chat.surfaces import Recall
from adeproj.chat.tools import AfterCommit, ToolContext, tool
from adeproj.chat.turns import recall, searchable
from adeproj.core.wire import Args, Json
from adeproj.search import query, rebuilding
from adeproj.search.models import Passage
from adeproj.search.recall import choosing

CALLED = {searchable.MESSAGE: "a message in this chat", searchable.ANSWER: "your own answer", searchable.FILE: "a file"}


class SearchChat(Args):
    query: str = Field(max_length=2000)
    limit: int = Field(10, ge=1, le=50)


@tool("searchChat")
def search_chat(context: ToolContext, args: SearchChat) -> AfterCommit:
    """Search all that was said and attached in this chat, including what you no longer see."""
    return AfterCommit(partial(_search, context.turn, args))  # the index may have to be built first


def recall_for(session: Session, turn: Turn, budget: Budget) -> Recall | None:
    if not (session.context_from and recall.has_a_topic(turn.text)):
        return None
    rebuilding.ensure(scope := searchable.scope_of(session))
    kinds = searchable.kinds_of(session)
    wanted = _query(session, turn.text, recall.MOST_ITEMS, (kinds.message, kinds.answer), recall.not_to_recall(session))
    found = choosing.recall(scope, wanted)
    shown = recall.quoted_before(session) if found.recollections else ""
    return recall.quote(found, partial(trace, session), recall.usual_room(budget), shown=shown)


def _search(turn: Turn, args: SearchChat) -> Json:
    session = turn.session
    rebuilding.ensure(scope := searchable.scope_of(session))
    hidden = session.turns.filter(Q(refused=True) | Q(pk=turn.pk))
    wanted = _query(session, args.query, args.limit, searchable.kinds_of(session), recall.passages_of(scope, hidden))
    refused = set(session.turns.filter(refused=True).values_list("pk", flat=True))  # for their files
    found = (hit.passage for hit in query.search(scope, wanted).hits)
    passages = [each for each in found if searchable.turn_id_in(each.key) not in refused]
    origins = trace(session, passages)
    return {"rows": [origins[each.number].fields | {"quote": each.text.strip()} for each in passages]}


def _query(session: Session, text: str, limit: int, kinds: Sequence[str], left_out: Sequence[int]) -> query.Query:
    return query.Query(
        text=text,
        limit=limit,
        weights=dict.fromkeys(kinds, 1.0),
        zone=_zone_of(session),
        left_out=left_out,
        conversation=str(session.pk),
        kinds_of_conversation=kinds,
    )


def trace(session: Session, passages: Sequence[Passage]) -> dict[int, recall.Origin]:
    places = searchable.places_of(searchable.turn_id_in(each.key) for each in passages)
    origins = {}
    for each in passages:
        kind = searchable.MAIN_KIND[each.kind]
        fields = {"source": CALLED[kind], "at": f"{each.at.astimezone(_zone_of(session)):%Y-%m-%d %H:%M}"}
        fields |= {"by": each.author} if each.author else {}
        origins[each.number] = recall.Origin(fields, kind, places.get((kind, searchable.turn_id_in(each.key))))
    return origins


def _zone_of(session: Session) -> ZoneInfo:
    if session.project:
        return ZoneInfo(session.project.time_zone)
    assert session.owner is not None
    return session.owner.zone
