"""The one list of what waits for a person in a project. The pages' badges, push and Telegram all read it."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import Q, QuerySet

from adeproj.chat.inputs.requests import pending_among
from adeproj.chat.models import PendingInput, Session, Turn
from adeproj.chat.sessions.project_chats import ProjectChatSurface
from adeproj.chat.turns.holds import held_in
from adeproj.core.wire import Timestamp, Wire
from adeproj.walls import drafts
from adeproj.walls.models import Draft
from cto.delegation.models import WORKER, Plan
from cto.orchestration import alerts
from cto.orchestration.models import Alert

logger = logging.getLogger(__name__)

_ALERTS = {
    "agents": "A new agent is proposed.",
    "bus": "A message between agents did not get through.",
    "loops": "An open loop is overdue.",
    "queue": "An item of the work queue needs a person.",
}


class Attention(Wire):
    status: Literal["idle", "awaiting-input", "unknown"]
    """On `unknown`, keep showing the last state."""
    awaiting_input: bool = False
    since: Timestamp | None = None
    count: int = 0
    """How many things wait."""


@dataclass(frozen=True, kw_only=True)
class Waiting:
    """One thing that waits."""

    key: str
    """Things with one key are told of once."""
    since: datetime
    headline: str
    """A fixed sentence, with no word that a person or a model wrote."""
    url: str
    """The path on this server at which a person deals with it."""
    row: PendingInput | Alert | Draft | Session | Turn | Plan

    @property
    def project_id(self) -> UUID | None:
        row = self.row.turn if isinstance(self.row, PendingInput) else self.row
        return (row.session if isinstance(row, Turn) else row).project_id


def waiting_in(project_id: UUID) -> list[Waiting]:
    """Return the project's open cards, alerts, held drafts, raised hands, capped messages and halted plans."""
    return _waiting_in_all([project_id])


def probe_attention(project_id: UUID) -> Attention:
    """Return how much waits. It reads only, since drawing a badge must not create a seat or a thread."""
    try:
        return attention_in_each([project_id])[project_id]
    except Exception:
        logger.exception("The attention probe of project %s failed", project_id)
        return Attention(status="unknown")


def attention_in_each(project_ids: Collection[UUID]) -> dict[UUID, Attention]:
    """Return how much waits in each project, with as many queries as for one."""
    times: dict[UUID | None, list[datetime]] = defaultdict(list)
    for each in _waiting_in_all(project_ids):
        times[each.project_id].append(each.since)
    return {key: _attention_to(times[key]) for key in project_ids}


def _attention_to(times: list[datetime]) -> Attention:
    if not times:
        return Attention(status="idle")
    return Attention(status="awaiting-input", awaiting_input=True, since=min(times), count=len(times))


def _waiting_in_all(project_ids: Collection[UUID]) -> list[Waiting]:
    finders = (_cards, _alerts, _drafts, _raised_hands, _capped_messages, _halted_plans)
    return [each for find in finders for each in find(project_ids)]


def cards_in(*project_ids: UUID) -> QuerySet[PendingInput]:
    """Return the open cards of the chats that nobody sits in front of."""
    unattended = Session.objects.filter(project__in=project_ids).exclude(surface=ProjectChatSurface.name)
    return pending_among(unattended)


def url_of(chat: Session) -> str:
    """Return the path of the page that shows a project's chat."""
    return f"/cto?project={chat.project_id}" if chat.identity_key else f"/work?project={chat.project_id}&chat={chat.pk}"


def _cards(project_ids: Collection[UUID]) -> Iterator[Waiting]:
    for card in cards_in(*project_ids).select_related("turn__session"):
        chat = card.turn.session
        asker = "The CTO" if chat.identity_key else "A worker" if chat.surface == WORKER else "An agent"
        url = url_of(chat) + (f"&card={card.item_id}" if chat.identity_key else "")
        yield Waiting(key=card.item_id, since=card.created_at, headline=f"{asker} needs an answer.", url=url, row=card)


def _alerts(project_ids: Collection[UUID]) -> Iterator[Waiting]:
    for alert in alerts.open_in(*project_ids):
        url = f"/orchestration?project={alert.project_id}&tab={alert.topic}"
        yield Waiting(key=str(alert.pk), since=alert.created_at, headline=_ALERTS[alert.topic], url=url, row=alert)


def _drafts(project_ids: Collection[UUID]) -> Iterator[Waiting]:
    for draft in drafts.held_in(*project_ids).defer("payload"):
        url = f"/cto?project={draft.project_id}&card={draft.pk}"
        headline = "A draft waits for a yes."
        yield Waiting(key=str(draft.pk), since=draft.created_at, headline=headline, url=url, row=draft)


def _raised_hands(project_ids: Collection[UUID]) -> Iterator[Waiting]:
    for chat in Session.objects.filter(project__in=project_ids).exclude(attention_requested_at=None):
        assert chat.attention_requested_at
        since, headline = chat.attention_requested_at, "An agent asks for a person."
        yield Waiting(key=f"{chat.pk} {since}", since=since, headline=headline, url=url_of(chat), row=chat)


def _capped_messages(project_ids: Collection[UUID]) -> Iterator[Waiting]:
    """All of a chat's have the key of its first, since one cause holds them."""
    keys: dict[UUID, str] = {}
    for turn in held_in(*project_ids).select_related("session").defer("text", "recalled", "answer"):
        key = keys.setdefault(turn.session_id, str(turn.pk))
        headline = "A spending cap holds a message."
        yield Waiting(key=key, since=turn.created_at, headline=headline, url=url_of(turn.session), row=turn)


def _halted_plans(project_ids: Collection[UUID]) -> Iterator[Waiting]:
    is_halted = Q(status=Plan.Status.OVER_BUDGET) | Q(status=Plan.Status.RUNNING, stuck_since__isnull=False)
    for plan in Plan.objects.filter(is_halted, project__in=project_ids).defer("tasks"):
        since = plan.stuck_since or plan.status_since
        headline = "A plan is stuck on a failed task." if plan.stuck_since else "A plan has spent its budget."
        url = f"/work?project={plan.project_id}&plan={plan.pk}"
        yield Waiting(key=f"{plan.pk} {since}", since=since, headline=headline, url=url, row=plan)
