"""The part of a user's chats that the page's list shows."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q, QuerySet

from adeproj.chat.inputs.requests import pending_among
from adeproj.chat.models import Session, Turn
from adeproj.core.wire import Wire
from personalchats.summaries import PersonalSummary, summaries_of


class ChatPage(Wire):
    sessions: list[PersonalSummary]
    """The latest first."""
    current_count: int
    """How many there are in all that are not archived. With a `query`, only those that match it count."""
    archived_count: int


def page_of(chats: QuerySet[Session], *, limit: int, query: str, include: Sequence[UUID]) -> ChatPage:
    chats = chats.order_by("-last_activity_at", "pk")
    current = chats.filter(archived_at=None)
    archived = chats.exclude(archived_at=None)
    keys = set(include)
    keys.update(current.filter(personal__pinned=True).values_list("pk", flat=True))
    for part in (current, archived, _calling(current)):
        keys.update(part.values_list("pk", flat=True)[:limit])
    if query.split():
        matches = [_matching(part, query) for part in (current, archived)]
        keys.update(key for found in matches for key in found[:limit])
        counts = [len(found) for found in matches]
    else:
        counts = [current.count(), archived.count()]
    sessions = summaries_of(list(chats.filter(pk__in=keys)))
    return ChatPage(sessions=sessions, current_count=counts[0], archived_count=counts[1])


def _calling(chats: QuerySet[Session]) -> QuerySet[Session]:
    """Return those that are unread or wait for their owner, which the page signals however old they are."""
    asking = Q(pk__in=pending_among(chats).values("turn__session"))
    held = Q(pk__in=Turn.objects.filter(status=Turn.Status.HELD).values("session"))
    return chats.filter(Q(personal__unread=True) | Q(attention_requested_at__isnull=False) | asking | held)


def _matching(chats: QuerySet[Session], query: str) -> list[UUID]:
    """Match here, as the page does, since SQLite ignores the case of ASCII letters only."""
    words = query.lower().split()
    rows = chats.values_list("pk", "title", "personal__preview")
    texts = ((key, f"{title} {preview}".lower()) for key, title, preview in rows)
    return [key for key, text in texts if all(word in text for word in words)]
