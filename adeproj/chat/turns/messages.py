"""A chat as people read it: what was said, whole, without the tools' work."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from adeproj.chat.models import Session, Turn
from adeproj.chat.transcript.events import AttachmentRef
from adeproj.chat.turns import history
from adeproj.core.wire import Timestamp, Wire
from adeproj.providers.transcript import AssistantMessage


class Said(Wire):
    role: Literal["user", "assistant"]
    text: str
    timestamp: Timestamp
    turn_id: UUID
    author: str | None = None
    attachments: list[AttachmentRef] = Field(default_factory=list)
    status: str
    """Of its turn."""


def newest_first(session: Session, since: datetime | None = None) -> Iterator[Said]:
    turns = session.turns.filter(kind=Turn.Kind.MESSAGE).exclude(status__in=(Turn.Status.CANCELLED, Turn.Status.JOINED))
    if since:
        turns = turns.exclude(ended_at__lte=since)
    for turn in turns.select_related("author").prefetch_related("steered_by__author").reverse().iterator(100):
        yield from (said for said in reversed(_said_in(session, turn)) if not since or said.timestamp > since)


def _said_in(session: Session, turn: Turn) -> list[Said]:
    of_turn = {"turn_id": turn.pk, "status": turn.status}
    asked = [
        Said(
            role="user",
            text=each.text,
            timestamp=each.created_at,
            author=each.author_name,
            attachments=each.attachments,
            **of_turn,
        )
        for each in turn.with_steers()
    ]
    answer = history.answer_now(session, turn)
    text = "\n\n".join(each.text for each in answer if isinstance(each, AssistantMessage) and each.text.strip())
    at = turn.ended_at or session.last_activity_at
    return [*asked, *([Said(role="assistant", text=text, timestamp=at, **of_turn)] if text else [])]
