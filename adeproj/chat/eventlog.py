"""Appending to a session's transcript."""

from collections.abc import Iterable
from uuid import UUID

from adeproj.chat import topics
from adeproj.chat.events import ChatEvent, Envelope
from adeproj.chat.models import Event, Session, Turn
from adeproj.core.broadcast import announce
from adeproj.core.text import storable
from adeproj.core.wire import iso


def lock_session(session_id: UUID) -> Session:
    return Session.objects.select_for_update(no_key=True).get(pk=session_id)


def append(session: Session, turn: Turn, events: Iterable[ChatEvent]) -> None:
    """Number, store and announce events. The caller holds the session's lock, which keeps the sequence gapless."""
    rows = [
        Event(
            session=session,
            sequence=sequence,
            turn=turn,
            type=event.type,
            item_id=getattr(event, "item_id", ""),
            body=storable(event.dump()),
        )
        for sequence, event in enumerate(events, session.last_sequence + 1)
    ]
    if not rows:
        return
    Event.objects.bulk_create(rows)
    session.last_sequence, session.last_activity_at = rows[-1].sequence, rows[-1].created_at
    session.save(update_fields=("last_sequence", "last_activity_at"))
    announce(topics.of_session(session.id), {"envelopes": [envelope(row).dump() for row in rows]})


def envelope(row: Event) -> Envelope:
    return Envelope(
        session_id=str(row.session_id),
        sequence=row.sequence,
        timestamp=iso(row.created_at),
        event={**row.body, "turnId": str(row.turn_id)},
    )
