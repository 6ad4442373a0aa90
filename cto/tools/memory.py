from pydantic import Field

from adeproj.chat.tools import ToolContext, tool
from adeproj.core.wire import Args, Json
from cto import seats
from cto.memory import facts, search
from cto.memory.snapshot import snapshot
from cto.mirror.sync import fresh_seat
from cto.models import Fact


class SaveMemory(Args):
    fact: str


class SearchMemory(Args):
    query: str = Field(max_length=1000)
    limit: int = Field(20, ge=1, le=200)


@tool("saveMemory")
def save_memory(context: ToolContext, args: SaveMemory) -> Json:
    """Save one lasting fact about the project, such as a decision, a preference or a constraint."""
    source = seats.Source(Fact.Via.MODEL, context.turn.author, context.turn)
    _, new = facts.save_fact(seats.project_id_of(context.turn.session), args.fact, source)
    return {"saved": new} if new else {"saved": False, "note": "Memory already held this fact. It is now the latest."}


@tool("searchMemory")
def search_memory(context: ToolContext, args: SearchMemory) -> Json:
    """Find lines of the facts, thread state, journal and archive with every word of a short query, newest first."""
    found = search.search_memory(fresh_seat(seats.project_id_of(context.turn.session)), args.query, args.limit)
    rows = [row.model_dump(mode="json", include={"file", "date", "text"}, exclude_none=True) for row in found.rows]
    # The note comes first, because a long result loses its end.
    return ({"note": "More lines match. Add a word, or raise the limit."} if found.more else {}) | {"rows": rows}


@tool("readMemory")
def read_memory(context: ToolContext, args: Args) -> Json:
    """Read all current facts, the thread state and today's journal."""
    memory = snapshot(fresh_seat(seats.project_id_of(context.turn.session)))
    return memory.model_dump(include={"memory", "thread_state", "daily_log"})
