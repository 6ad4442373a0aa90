"""Where a chat stands in the roster: its phase, and the settling and snoozing that quiet it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal
from uuid import UUID

from django.db.models import Exists, OuterRef, Subquery
from django.utils import timezone

from adeproj.chat.models import PendingInput, Session, Turn
from adeproj.chat.transcript import topics
from adeproj.core.wire import Timestamp, Wire

STALE_AFTER = timedelta(hours=3)
Phase = Literal["needs_you", "settled", "ended", "stopped", "failed", "stale", "ready", "starting", "running"]
Settler = Literal["user", "operator", "server"]
Override = Literal["settled", "active"]
WokeReason = Literal["timer", "needs_you", "error", "turn_complete", "manual"]
_AT_REST_AFTER: dict[str, Phase] = {Turn.Status.FAILED: "failed", Turn.Status.INTERRUPTED: "stopped"}
_UNSETTLED = {"settled_at": None, "settled_by": "", "outcome": ""}


@dataclass(frozen=True, kw_only=True)
class Activity:
    busy: bool
    """With a turn of any kind."""
    running: bool
    queued: bool
    held: bool
    has_cards: bool
    last_ending: str | None


class Lifecycle(Wire):
    phase: Phase
    settled_at: Timestamp | None
    settle_source: Settler | None
    outcome: str | None
    settle_override: Override | None
    snoozed_at: Timestamp | None
    snoozed_until: Timestamp | None
    """A snooze hides the chat, and leaves its phase as it is."""
    woke_at: Timestamp | None
    woke_reason: WokeReason | None
    attention_requested_at: Timestamp | None
    attention_note: str | None


def lifecycle_of(session: Session, activity: Activity | None = None) -> Lifecycle:
    ran_out = session.snoozed_until is not None and not _is_snoozed(session)
    return Lifecycle.model_validate(
        {
            "phase": _phase_of(session, activity or activities_of([session])[session.pk]),
            "settled_at": session.settled_at,
            "settle_source": session.settled_by or None,
            "outcome": session.outcome or None,
            "settle_override": session.settle_override or None,
            "snoozed_at": None if ran_out else session.snoozed_at,
            "snoozed_until": None if ran_out else session.snoozed_until,
            "woke_at": session.snoozed_until if ran_out else session.woke_at,
            "woke_reason": "timer" if ran_out else session.woke_reason or None,
            "attention_requested_at": session.attention_requested_at,
            "attention_note": session.attention_note or None,
        }
    )


def _phase_of(session: Session, activity: Activity) -> Phase:
    if session.attention_requested_at or activity.held or activity.has_cards:
        return "needs_you"
    if activity.running:
        return "stale" if session.last_activity_at < timezone.now() - STALE_AFTER else "running"
    if activity.queued:
        return "starting"
    if session.settle_override == "settled" or (session.settled_at and session.settle_override != "active"):
        return "settled"
    if session.lane and session.lane.deleted_at:
        return "ended"
    return _AT_REST_AFTER.get(activity.last_ending or "", "ready")


def settle(session: Session, by: Settler, outcome: str = "") -> None:
    """It shows once the chat is at rest."""
    _set(session, settled_at=timezone.now(), settled_by=by, outcome=outcome)
    if by != "server":
        _set(session, attention_requested_at=None, attention_note="")


def unsettle(session: Session) -> None:
    _set(session, **_UNSETTLED, settle_override="active" if session.settle_override == "active" else "")


def set_override(session: Session, override: Override | None) -> None:
    _set(session, settle_override=override or "")


def snooze(session: Session, until: datetime) -> None:
    _set(session, snoozed_at=timezone.now(), snoozed_until=until, woke_at=None, woke_reason="")


def rouse(session: Session, reason: WokeReason) -> None:
    """Something happened that ends a snooze."""
    if _is_snoozed(session):
        _set(session, snoozed_at=None, snoozed_until=None, woke_at=timezone.now(), woke_reason=reason)
    else:
        changed(session)


def raise_hand(session: Session, note: str) -> None:
    _set(session, attention_requested_at=timezone.now(), attention_note=note)
    rouse(session, "needs_you")
    topics.announce_holder_of(session)


def lower_hand(session: Session) -> None:
    if session.attention_requested_at:
        _set(session, attention_requested_at=None, attention_note="")
        topics.announce_holder_of(session)


def spoken_to(session: Session, *, by_a_person: bool) -> None:
    if session.settled_at:
        _set(session, **_UNSETTLED)
    if session.archived_at:
        _set(session, archived_at=None)
    if by_a_person:
        lower_hand(session)
    changed(session)


def set_archived(session: Session, *, archived: bool) -> None:
    _set(session, archived_at=(session.archived_at or timezone.now()) if archived else None)


def changed(session: Session) -> None:
    if not session.identity_key:
        topics.announce_holder_of(session)


def _is_snoozed(session: Session) -> bool:
    return session.snoozed_until is not None and session.snoozed_until > timezone.now()


def _set(session: Session, **values: object) -> None:
    for name, value in values.items():
        setattr(session, name, value)
    session.save(update_fields=values)
    changed(session)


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
