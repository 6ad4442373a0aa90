from datetime import timedelta
from typing import Annotated, Literal

from django.utils import timezone
from pydantic import AwareDatetime, Field, StringConstraints

from adeproj.accounts.roles import Role
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.models import Session
from adeproj.chat.sessions.services import session_in
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import roster
from adeproj.chat.turns.roster import Lifecycle, lifecycle_of
from adeproj.core.errors import InvalidArgument
from adeproj.core.text import one_line
from adeproj.projects.access import Member, project_command

LONGEST_SNOOZE = timedelta(days=30)


class Settle(OfSession):
    outcome: str = Field("", max_length=200)


class SetOverride(OfSession):
    override: Literal["settled", "active", "clear"]


class Snooze(OfSession):
    until_iso: AwareDatetime | None = None
    duration_minutes: int | None = Field(None, ge=1, le=LONGEST_SNOOZE // timedelta(minutes=1))


class Wake(OfSession):
    reason: roster.WokeReason = "manual"


class Ask(OfSession):
    note: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


def _locked(member: Member, args: OfSession) -> Session:
    session = eventlog.lock_session(session_in(member.project, args.session_id).id)
    if session.identity_key:
        raise InvalidArgument("The CTO's thread never ends, and is in no roster.")
    return session


@project_command("chat.getLifecycle", Role.VIEWER)
def get_lifecycle(member: Member, args: OfSession) -> Lifecycle:
    """A chat's phase, and whether it is settled or snoozed."""
    return lifecycle_of(session_in(member.project, args.session_id))


@project_command("chat.settle", Role.MEMBER)
def settle(member: Member, args: Settle) -> Lifecycle:
    """Declare a chat done. A new message undoes that."""
    roster.settle(session := _locked(member, args), "operator" if member.turn_id else "user", one_line(args.outcome))
    return lifecycle_of(session)


@project_command("chat.unsettle", Role.MEMBER)
def unsettle(member: Member, args: OfSession) -> Lifecycle:
    """Make a settled chat active again."""
    roster.unsettle(session := _locked(member, args))
    return lifecycle_of(session)


@project_command("chat.setSettleOverride", Role.MEMBER)
def set_override(member: Member, args: SetOverride) -> Lifecycle:
    """Pin a chat as settled or active, whatever was declared."""
    roster.set_override(session := _locked(member, args), None if args.override == "clear" else args.override)
    return lifecycle_of(session)


@project_command("chat.snooze", Role.MEMBER)
def snooze(member: Member, args: Snooze) -> Lifecycle:
    """Hide a chat for a time. It runs on, and a request or the end of a turn wakes it."""
    now = timezone.now()
    until = args.until_iso or (now + timedelta(minutes=args.duration_minutes) if args.duration_minutes else None)
    if until is None or not now < until <= now + LONGEST_SNOOZE:
        raise InvalidArgument(
            f"Give untilIso or durationMinutes, for a time within the next {LONGEST_SNOOZE.days} days."
        )
    roster.snooze(session := _locked(member, args), until)
    return lifecycle_of(session)


@project_command("chat.wake", Role.MEMBER)
def wake(member: Member, args: Wake) -> Lifecycle:
    """End a chat's snooze."""
    roster.rouse(session := _locked(member, args), args.reason)
    return lifecycle_of(session)


@project_command("chat.requestAttention", Role.MEMBER)
def request_attention(member: Member, args: Ask) -> Lifecycle:
    """Raise a chat's hand, until a person writes to it or settles it."""
    session = eventlog.lock_session(session_in(member.project, args.session_id).id)
    roster.raise_hand(session, args.note)
    return lifecycle_of(session)
