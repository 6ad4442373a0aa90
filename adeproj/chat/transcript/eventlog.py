"""Appending to a session's transcript."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import OuterRef, Subquery

from adeproj.chat.models import Event, Session, Turn
from adeproj.chat.transcript import topics
from adeproj.chat.transcript.events import ChatEvent, Envelope
from adeproj.core.background.broadcast import announce, announce_all
from adeproj.core.text import storable
from adeproj.core.wire import Json, iso


def lock_session(session_id: UUID) -> Session:
    return Session.objects.select_for_update(no_key=True).get(pk=session_id)


def append(session: Session, turn: Turn, events: Iterable[ChatEvent]) -> None:
    """Number, store and announce events. The caller holds the session's lock, which keeps the sequence gapless."""
    if rows := _numbered(session, turn, events):
        Event.objects.bulk_create(rows)
        session.save(update_fields=("last_sequence", "last_activity_at"))
        announce(*_news_of(rows))


def append_to_many(batches: Iterable[tuple[Session, Turn, Iterable[ChatEvent]]]) -> None:
    """The same for several sessions, in two statements."""
    if numbered := [rows for batch in batches if (rows := _numbered(*batch))]:
        Event.objects.bulk_create(row for rows in numbered for row in rows)
        latest = Event.objects.filter(session=OuterRef("pk")).order_by("-sequence").values("sequence")[:1]
        sessions = Session.objects.filter(pk__in=[rows[0].session_id for rows in numbered])
        sessions.update(last_sequence=Subquery(latest), last_activity_at=numbered[-1][-1].created_at)
        announce_all([_news_of(rows) for rows in numbered])


def _numbered(session: Session, turn: Turn, events: Iterable[ChatEvent]) -> list[Event]:
    rows = [
        Event(
            session_id=session.pk,
            sequence=sequence,
            turn_id=turn.pk,
            type=event.type,
            item_id=getattr(event, "item_id", ""),
            body=storable(event.dump()),
        )
        for sequence, event in enumerate(events, session.last_sequence + 1)
    ]
    if rows:
        session.last_sequence, session.last_activity_at = rows[-1].sequence, rows[-1].created_at
    return rows


def _news_of(rows: list[Event]) -> tuple[str, Json]:
    return topics.of_session(rows[0].session_id), {"envelopes": [envelope(row).dump() for row in rows]}


def envelope(row: Event) -> Envelope:
    return Envelope(
        session_id=str(row.session_id),
        sequence=row.sequence,
        timestamp=iso(row.created_at),
        event={**row.body, "turnId": str(row.turn_id)},
    )
