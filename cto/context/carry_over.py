"""What a chat beside the thread keeps of the turns that left its window. Only a compaction changes it."""

from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Session
from adeproj.chat.turns.history import past_turns
from adeproj.core.text import clip, size
from cto.memory.compaction.fitting import newest_lines
from cto.memory.compaction.flush import decisions_in, exchange_of
from cto.models import Seat

MOST_TURNS = 200


def carry_over(seat: Seat, chat: Session, budget: Budget) -> str:
    turns = past_turns(chat, since=0).filter(position__lt=chat.context_from)
    if not chat.context_from or (first := turns.first()) is None:
        return ""
    room = budget.share(0.09, at_most=12_000)
    latest = list(turns.reverse().prefetch_related("steered_by__author")[:MOST_TURNS])[::-1]
    lines = ["The start of this chat is out of your sight. It began:", clip(first.text, room // 2)]
    if decisions := [line for turn in latest for line in decisions_in(seat, turn)]:
        lines += ["Stated goals and decisions:", *newest_lines(decisions, room // 4)]
    exchanges = newest_lines([exchange_of(seat, turn) for turn in latest], room - size("\n".join(lines)))
    return "\n".join([*lines, "Latest exchanges:", *exchanges])
