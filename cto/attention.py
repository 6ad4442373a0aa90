"""Whether the CTO needs a person. The thread is in no roster, so this is the only place where that shows."""

import logging
from typing import Literal
from uuid import UUID

from adeproj.chat.inputs.requests import pending_in
from adeproj.chat.usage.holds import held_in
from adeproj.core.wire import Timestamp, Wire
from adeproj.walls import drafts
from cto import seats

logger = logging.getLogger(__name__)


class Attention(Wire):
    status: Literal["idle", "awaiting-input", "unknown"]
    """On `unknown`, keep showing the last state."""
    awaiting_input: bool = False
    since: Timestamp | None = None


def probe_attention(project_id: UUID) -> Attention:
    """A card in the thread; or, from any of the project's chats, a held draft or a message that a cap holds.

    It reads only: drawing a badge must not create a seat or a thread.
    """
    try:
        thread = seats.thread_of(project_id)
        card = pending_in(thread).first() if thread else None
        waiting = (card, held_in(project_id).first(), drafts.held_in(project_id).defer("payload").first())
    except Exception:
        logger.exception("The attention probe of project %s failed", project_id)
        return Attention(status="unknown")
    since = min((each.created_at for each in waiting if each), default=None)
    if since is None:
        return Attention(status="idle")
    return Attention(status="awaiting-input", awaiting_input=True, since=since)
