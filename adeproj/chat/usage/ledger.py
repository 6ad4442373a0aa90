"""Recording and adding up what was spent."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from adeproj.chat.models import ChatTotal, Session, Spend, Turn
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


def totals_by(spends: QuerySet[Spend], key: str) -> defaultdict[UUID, Totals]:
    """Add up the spends apart for each value of a column."""
    return _by(key, spends.values(key).annotate(**SUMS))


def totals_by_chat(sessions: Iterable[Session]) -> defaultdict[UUID, Totals]:
    """Return what each chat has cost in all, from its running total."""
    return _by("session", ChatTotal.objects.filter(session__in=sessions).values("session", *SUMS))


def _by(key: str, rows: Iterable[Any]) -> defaultdict[UUID, Totals]:
    nothing = Totals(input_tokens=0, output_tokens=0, cost_usd=None, unpriced_requests=0)
    return defaultdict(lambda: nothing, {row[key]: Totals(**Totals.fields_from(row)) for row in rows})


@transaction.atomic(savepoint=False)
def record(session: Session, turn: Turn | None, selection: Selection, usage: Usage, user_id: int | None = None) -> None:
    """Record what a request cost. Without a turn it is background work, which counts for `user_id` if that is given."""
    model = usage.model or selection.model
    spend = Spend.objects.create(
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
    _add_to_total(session, spend)


def _add_to_total(session: Session, spend: Spend) -> None:
    added: dict[str, Any] = {
        "inputs": F("inputs") + spend.input_tokens,
        "outputs": F("outputs") + spend.output_tokens,
        "estimates": F("estimates") + int(spend.estimated),
    }
    if spend.cost_usd is None:
        added["unpriced"] = F("unpriced") + 1
    else:
        added["cost"] = Coalesce("cost", Decimal()) + round(Decimal(spend.cost_usd), 8)  # as the spend is stored
    total = ChatTotal.objects.filter(session=session)
    if not total.update(**added):
        ChatTotal.objects.bulk_create([ChatTotal(session=session)], ignore_conflicts=True)
        total.update(**added)
