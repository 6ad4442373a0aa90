"""Which facts reach the prompt."""

from dataclasses import dataclass

from adeproj.chat.context.budget import Budget
from adeproj.core.db.query_cache import cached_query
from adeproj.core.text import size
from cto.memory.compaction.fitting import newest_lines, start_of
from cto.memory.compaction.thread_state import NOTES_CUT
from cto.memory.facts.change import active_facts
from cto.models import Fact, Seat


@dataclass(frozen=True)
class FittedFacts:
    notes: str
    lines: dict[int, str]
    """By the fact's id, oldest first."""
    cut_short: set[int]
    left_out: int

    def records(self) -> str:
        """For an agent that has no memory tools."""
        return "\n".join(filter(None, (self.notes, *self.lines.values()))) or "Nothing has been saved yet."

    def render(self) -> str:
        notice = f"({self.left_out} older facts are left out here. searchMemory finds them.)" if self.left_out else ""
        cut = "(A fact that ends in … is cut short. searchMemory has all of it.)" if self.cut_short else ""
        return "\n".join(filter(None, (self.notes, notice, cut, *self.lines.values()))) or "Nothing has been saved yet."


@cached_query
def fit_facts(seat: Seat, budget: Budget) -> FittedFacts:
    """The pinned, then the newest, so that a correction is never left out while the unpinned fact before it stays."""
    facts, limit = list(active_facts(seat).only("text", "pinned")), budget.share(0.1, at_most=8000)
    whole = {fact.pk: f"- {fact.text}" for fact in facts}
    notes = start_of(seat.notes, max(limit // 3, limit - sum(size(line) + 1 for line in whole.values())), NOTES_CUT)
    ranked = [fact.pk for fact in sorted(facts, key=lambda fact: fact.pinned)]
    shown = dict(
        zip(ranked[::-1], newest_lines([whole[key] for key in ranked], limit - size(notes))[::-1], strict=False)
    )
    return FittedFacts(
        notes=notes,
        lines={key: shown[key] for key in whole if key in shown},
        cut_short={key for key, line in shown.items() if line != whole[key]},
        left_out=len(facts) - len(shown) + Fact.objects.filter(seat=seat, archived_because=Fact.OVERFLOW).count(),
    )
