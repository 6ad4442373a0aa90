"""What chats are doing, read in one query however many they are."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Subquery

from adeproj.chat.models import PendingInput, Session, Turn


@dataclass(frozen=True, kw_only=True)
class Activity:
    busy: bool
    """With a turn of any kind."""
    running: bool
    queued: bool
    held: bool
    has_cards: bool
    last_ending: str | None


def activities_of(sessions: Iterable[Session]) -> dict[UUID, Activity]:
    turns = Turn.objects.filter(session=OuterRef("pk"))
    messages = turns.filter(kind=Turn.Kind.MESSAGE)
    cards = PendingInput.objects.filter(turn__session=OuterRef("pk"), status=PendingInput.Status.PENDING)
    rows: Iterable[Any] = Session.objects.filter(pk__in=[session.pk for session in sessions]).values(
        "pk",
        busy=Exists(turns.filter(status__in=Turn.OPEN)),
        running=Exists(messages.filter(status=Turn.Status.RUNNING)),
        queued=Exists(messages.filter(status=Turn.Status.QUEUED)),
        held=Exists(messages.filter(status=Turn.Status.HELD)),
        has_cards=Exists(cards),
        last_ending=Subquery(messages.filter(status__in=Turn.RAN).reverse().values("status")[:1]),
    )
    return {row.pop("pk"): Activity(**row) for row in rows}
