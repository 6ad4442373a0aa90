"""Whether the CTO needs a person. The thread is in no roster, so this is the only place where that shows."""

import logging
from typing import Literal
from uuid import UUID

from django.db.models import Min

from adeproj.chat.models import PendingInput, Session
from adeproj.chat.usage.holds import held_in
from adeproj.core.wire import Timestamp, Wire
from adeproj.walls import drafts
from cto import seats
from cto.delegation.models import WORKER

logger = logging.getLogger(__name__)


class Attention(Wire):
    status: Literal["idle", "awaiting-input", "unknown"]
    """On `unknown`, keep showing the last state."""
    awaiting_input: bool = False
    since: Timestamp | None = None


def probe_attention(project_id: UUID) -> Attention:
    """A card of the CTO's or a worker's; or, in any chat, a raised hand, a held draft or a message that a cap holds.

    It reads only: drawing a badge must not create a seat or a thread.
    """
    try:
        chats = Session.objects.filter(project=project_id)
        unattended = chats.filter(surface__in=(seats.IDENTITY_KEY, WORKER))
        cards = PendingInput.objects.filter(status=PendingInput.Status.PENDING, turn__session__in=unattended)
        waiting = (cards.first(), held_in(project_id).first(), drafts.held_in(project_id).defer("payload").first())
        hand = chats.aggregate(since=Min("attention_requested_at"))["since"]
    except Exception:
        logger.exception("The attention probe of project %s failed", project_id)
        return Attention(status="unknown")
    since = min(filter(None, (hand, *(each.created_at for each in waiting if each))), default=None)
    if since is None:
        return Attention(status="idle")
    return Attention(status="awaiting-input", awaiting_input=True, since=since)
