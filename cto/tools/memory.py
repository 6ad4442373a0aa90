from dataclasses import replace

from pydantic import Field

from adeproj.chat.tools import ToolContext, tool
from adeproj.chat.turns import recall
from adeproj.core.wire import Args, Json
from cto import seats
from cto.memory.facts import services as facts
from cto.memory.facts.snapshot import snapshot
from cto.memory.search import indexing
from cto.memory.search import services as search
from cto.memory.search.quoting import quotation
from cto.memory.search.reindex import ensure_index
from cto.memory.search.similar import similar_facts
from cto.mirror.sync import fresh_seat
from cto.models import Fact

MAY_CORRECT = "If it corrects one of these, save it again with `replaces`."


class SaveMemory(Args):
    fact: str
    replaces: str = ""
    """The words of the fact that it corrects."""


class SearchMemory(search.Search):
    limit: int = Field(10, ge=1, le=200)


@tool("saveMemory")
def save_memory(context: ToolContext, args: SaveMemory) -> Json:
    """Save one lasting fact, such as a decision, a preference or a constraint."""
    source = seats.Source(Fact.Via.MODEL, context.turn.author, context.turn)
    fact, new = facts.save_fact(seats.project_id_of(context.turn.session), args.fact, source, replaces=args.replaces)
    if not new and not args.replaces:
        return {"saved": False, "note": "Memory already held this fact. It is now the latest."}
    similar = [] if args.replaces else [each.text for each in similar_facts(fact)]
    return {"saved": True} | ({"note": MAY_CORRECT, "similar": similar} if similar else {})


@tool("searchMemory")
def search_memory(context: ToolContext, args: SearchMemory) -> Json:
    """Search memory, chats, commits and docs. The results are quotations."""
    seat = fresh_seat(seats.project_id_of(context.turn.session))
    ensure_index(seat.pk)
    refused = recall.refused_in(seat.pk)
    hidden = recall.passages_of(indexing.scope_of(seat.pk), refused)
    found, _ = search.find(seat, replace(search.query_for(args), left_out=hidden))
    # What was attached to a refused turn, or derived from it, goes too. A fact that was saved from it stands.
    left_out = set(refused.values_list("pk", flat=True))
    rows = [
        quotation(seat, each)
        for each in found[: args.limit]
        if each.passage.key != str(context.turn.id) and (each.fact_id or each.turn_id not in left_out)
    ]
    # The note comes first, because a long result loses its end.
    return ({"note": "More match. Add a word, or raise the limit."} if len(found) > args.limit else {}) | {"rows": rows}


@tool("readMemory")
def read_memory(context: ToolContext, args: Args) -> Json:
    """Read all current facts, the thread state and today's journal."""
    memory = snapshot(fresh_seat(seats.project_id_of(context.turn.session)))
    return memory.model_dump(include={"memory", "thread_state", "daily_log"})
