"""The one function that assembles the CTO's context, for the thread, panes, fan-outs and the preview alike.

Nothing in it varies from turn to turn, so that vendors' prompt caches hit. That is why the journal leaves out the
turns that the model still sees in full.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from django.db.models import Q

from adeproj.chat.context.budget import Budget
from adeproj.core.errors import Refusal
from adeproj.core.text import clip, size
from adeproj.core.wire import Wire
from adeproj.providers.repository_docs import RepositoryDocs
from cto import seats
from cto.context import extension, layers
from cto.context.carry_over import carry_over
from cto.context.facts import fit_facts
from cto.context.occasion import Occasion
from cto.context.project import project_sections
from cto.context.project_scan import ProjectScan
from cto.identity.schema import Identity
from cto.memory import journal
from cto.memory.compaction.fitting import newest_lines, start_of
from cto.memory.compaction.thread_state import ThreadState
from cto.memory.decisions.lines import marked, marked_thread_state
from cto.models import JournalEntry, Seat

MISSING_FOLDER_ADVICE = "Put it back, or have an owner point the project at its new place."
SHORTEST_LINE = 20  # of the journal, with its date
STYLE_CUT = "(The rest of the personality does not fit this model's window.)"
RULES_CUT = "(More constraints do not fit this model's window. Tell the team so.)"


class MissingSource(Refusal):
    code = "missing_source"


class Section(Wire):
    id: str
    title: str
    content: str


@dataclass(frozen=True)
class AssembledContext:
    sections: list[Section]
    project: list[Section]
    orchestration: list[Section]
    records: list[Section]
    repository_docs: RepositoryDocs

    @property
    def parts(self) -> list[Section]:
        return self.sections + self.project + self.orchestration + self.records

    @property
    def prompt(self) -> str:
        return "\n\n".join(f"# {part.title}\n{part.content}" for part in self.parts)


@dataclass(frozen=True)
class _Inputs:
    seat: Seat
    identity: Identity
    budget: Budget
    occasion: Occasion


def assemble(
    seat: Seat, identity: Identity, budget: Budget, occasion: Occasion, *, provider: str | None = None
) -> AssembledContext:
    """Return the context for a chat on this runtime, which by default is that of the CTO's model."""
    if not Path(seat.project.root).is_dir():
        raise MissingSource(f"The project's folder {seat.project.root} is missing. {MISSING_FOLDER_ADVICE}")
    inputs = _Inputs(seat, identity, budget, occasion)
    sections, records = (
        [_section(key, title, read(inputs)) for key, title, read in each] for each in (LAYERS, RECORDS)
    )
    added = extension.current().sections(seat.project, budget, drafting=occasion.drafting)
    orchestration = [_section(*source) for source in added]
    if occasion.chat and (carried := carry_over(seat, occasion.chat, budget)):
        records.append(_section("carryOver", "Carry-over", carried))
    shared = project_sections(seat.project, provider or identity.model_preferences.provider, budget)
    project = [Section(id=each.id, title=each.title, content=each.content) for each in shared.sections]
    return AssembledContext(sections, project, orchestration, records, shared.repository_docs)


def _section(section_id: str, title: str, content: str) -> Section:
    """A source with nothing to tell says so. One that gives nothing at all is broken."""
    if not (content := content.strip()):
        raise MissingSource(f"The context source {section_id!r} gave nothing.")
    # Stored text can't pass for one of the prompt's own sections.
    return Section(id=section_id, title=title, content=re.sub(r"(?m)^# ", "## ", content))


def _continuity(inputs: _Inputs) -> str:
    return {"thread": layers.CONTINUITY, "pane": layers.PANE, "fanout": layers.FAN_OUT}[inputs.occasion.lifecycle]


def _personality(inputs: _Inputs) -> str:
    """The constraints take their room first, and may go beyond the share, since they bind and a style does not."""
    limit = inputs.budget.share(0.08, at_most=32_000)
    constraints = start_of(layers.constraints(inputs.identity), inputs.budget.share(0.2, at_most=64_000), RULES_CUT)
    style = start_of(layers.personality(inputs.identity), max(limit - size(constraints), limit // 4), STYLE_CUT)
    return f"{style}\n{constraints}"


def _scan(inputs: _Inputs) -> str:
    if inputs.seat.scan is None:
        return "The repository has not been scanned yet."
    return clip(ProjectScan.model_validate(inputs.seat.scan).render(), inputs.budget.share(0.05, at_most=3000))


def _facts(inputs: _Inputs) -> str:
    return fit_facts(inputs.seat, inputs.budget).render()


def _thread_state(inputs: _Inputs) -> str:
    seat = inputs.seat
    state = ThreadState.parse(marked_thread_state(seat)).within(inputs.budget.share(0.09, at_most=8000)).render()
    if state and seat.memory_updated_at:
        return (
            f"This is what was said at the time. Durable memory was last changed on "
            f"{seat.project.local(seat.memory_updated_at):%Y-%m-%d at %H:%M}, and overrules anything older.\n{state}"
        )
    return state or "Nothing has been compacted yet."


def _journal(inputs: _Inputs) -> str:
    seat, today = inputs.seat, journal.today(inputs.seat)
    thread = seats.thread_of(seat.pk)
    out_of_sight = Q(turn=None) | Q(turn__position__lt=thread.context_from if thread else 0)
    entries = JournalEntry.objects.filter(seat=seat, day__in=(today - timedelta(days=1), today))
    entries = entries.filter(out_of_sight) if inputs.occasion.lifecycle == "thread" else entries
    limit = inputs.budget.share(0.04, at_most=4000)
    columns = ("day", "line", "overruled_by", "author__username")
    newest = entries.order_by("-day", "-id").values_list(*columns)[: limit // SHORTEST_LINE]
    lines = [
        f"{'Today' if day == today else 'Yesterday'} ({day}) {marked(line, now)}" + (f" [{author}]" if author else "")
        for day, line, now, author in reversed(newest)
    ]
    shown = newest_lines(lines, limit)
    left_out = entries.count() - len(shown) if len(shown) < len(lines) or len(lines) == limit // SHORTEST_LINE else 0
    notice = [f"({left_out} earlier lines are left out here.)"] if left_out else []
    return "\n".join(notice + shown) or "Nothing from today or yesterday, beyond the turns that you can see."


LAYERS: tuple[tuple[str, str, Callable[[_Inputs], str]], ...] = (
    ("doctrine", "Doctrine", lambda inputs: layers.doctrine(inputs.identity, inputs.seat.project)),
    ("personality", "Personality", _personality),
    ("continuity", "Continuity", _continuity),
    ("memory", "Using your memory", lambda inputs: layers.MEMORY_GUIDANCE),
    ("knowledge", "Your surroundings", lambda inputs: layers.knowledge(inputs.identity, inputs.seat.project)),
    ("capabilities", "Rules for tools", lambda inputs: layers.CAPABILITIES),
)
RECORDS: tuple[tuple[str, str, Callable[[_Inputs], str]], ...] = (
    ("scan", "Project scan", _scan),
    ("facts", "Durable memory", _facts),
    ("threadState", "Thread state", _thread_state),
    ("journal", "Journal", _journal),
)
