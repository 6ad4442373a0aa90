"""The prompt as people inspect it. What was cut is found by assembling it once more, with no budget."""

import math

from adeproj.chat.context.budget import Budget
from adeproj.core.text import clip
from adeproj.core.wire import Wire
from cto.context.assembler import Section, assemble
from cto.context.occasion import Occasion
from cto.identity.schema import Identity
from cto.models import Seat

LONGEST_CUT = 20_000


class MeasuredSection(Section):
    size: int
    """In characters."""
    cut: str | None
    """The lines that the model is not told, or not whole. It is itself cut at 20 kB."""
    whole_size: int
    """With nothing cut."""


class Preview(Wire):
    prompt: str
    """The system prompt, as it is sent."""
    token_estimate: int
    sections: list[MeasuredSection]
    """The six layers."""
    project: list[MeasuredSection]
    """What every chat of the project is told, such as the repository's instructions."""
    orchestration: list[MeasuredSection]
    """Once an owner has set that up: their documents, the agents and the open loops."""
    records: list[MeasuredSection]
    """What follows them: the project scan and memory."""


class _Boundless(Budget):
    def share(self, fraction: float, *, at_most: int) -> int:
        return 10**8


def preview(seat: Seat, identity: Identity, budget: Budget, occasion: Occasion) -> Preview:
    sent, whole = (assemble(seat, identity, each, occasion) for each in (budget, _Boundless(budget.window_tokens)))
    uncut = {each.id: each.content for each in whole.parts}

    def measured(sections: list[Section]) -> list[MeasuredSection]:
        return [_measured(each, uncut.get(each.id, each.content)) for each in sections]

    return Preview(
        prompt=sent.prompt,
        token_estimate=math.ceil(len(sent.prompt) / 4),
        sections=measured(sent.sections),
        project=measured(sent.project),
        orchestration=measured(sent.orchestration),
        records=measured(sent.records),
    )


def _measured(section: Section, whole: str) -> MeasuredSection:
    shown = {"", *section.content.splitlines()}
    cut = clip("\n".join(line for line in whole.splitlines() if line not in shown), LONGEST_CUT)
    return MeasuredSection(**dict(section), size=len(section.content), cut=cut or None, whole_size=len(whole))
