"""Whether the CTO needs a person. The thread is in no roster, so this is the only place where that shows."""

import logging
from typing import Literal
from uuid import UUID

from adeproj.chat.inputs import pending_in
from adeproj.core.wire import Timestamp, Wire
from cto import seats

logger = logging.getLogger(__name__)


class Attention(Wire):
    status: Literal["idle", "awaiting-input", "unknown"]
    """On `unknown`, keep showing the last state."""
    awaiting_input: bool = False
    since: Timestamp | None = None


def probe_attention(project_id: UUID) -> Attention:
    """Reads only: drawing a badge must not create a seat or a thread."""
    try:
        thread = seats.thread_of(project_id)
        oldest = pending_in(thread).first() if thread else None
    except Exception:
        logger.exception("The attention probe of project %s failed", project_id)
        return Attention(status="unknown")
    if oldest is None:
        return Attention(status="idle")
    return Attention(status="awaiting-input", awaiting_input=True, since=oldest.created_at)
