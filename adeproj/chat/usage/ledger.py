"""Recording and adding up what was spent."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet, Sum

from adeproj.chat.models import Session, Spend, Turn
from adeproj.core.wire import Wire
from adeproj.providers.catalog.prices import cost_of
from adeproj.providers.events import Usage
from adeproj.providers.protocol import Selection

SUMS = {
    "inputs": Sum("input_tokens", default=0),
    "outputs": Sum("output_tokens", default=0),
    "cost": Sum("cost_usd"),
    "unpriced": Count("pk", filter=Q(cost_usd=None)),
    "estimates": Count("pk", filter=Q(estimated=True)),
}


class Totals(Wire):
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    """Of the requests whose price is known. Null if there are none."""
    unpriced_requests: int
    estimated_requests: int = 0
    """Those whose tokens the vendor did not report."""

    @classmethod
    def fields_from(cls, sums: Any) -> dict[str, Any]:
        return {
            "input_tokens": sums["inputs"],
            "output_tokens": sums["outputs"],
            "cost_usd": sums["cost"],
            "unpriced_requests": sums["unpriced"],
            "estimated_requests": sums["estimates"],
        }

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


def totals(spends: QuerySet[Spend]) -> Totals:
    return Totals(**Totals.fields_from(spends.aggregate(**SUMS)))


def totals_by_chat(sessions: Iterable[Session]) -> defaultdict[UUID, Totals]:
    rows = Spend.objects.filter(session__in=sessions).values("session").annotate(**SUMS)
    nothing = Totals(input_tokens=0, output_tokens=0, cost_usd=None, unpriced_requests=0)
    return defaultdict(lambda: nothing, {row["session"]: Totals(**Totals.fields_from(row)) for row in rows})


def record(session: Session, turn: Turn | None, selection: Selection, usage: Usage, user_id: int | None = None) -> None:
    """Record what a request cost. Without a turn it is background work, which counts for `user_id` if that is given."""
    model = usage.model or selection.model
    Spend.objects.create(
        project_id=session.project_id,
        user_id=turn.author_id if turn else user_id,
        session=session,
        turn=turn,
        provider=selection.provider,
        model=model,
        cost_usd=cost_of(model, usage),
        estimated=usage.estimated,
        **usage.counts,
    )
