"""What the CTO may do to other chats."""

from uuid import UUID

from django.db.models import Max

from adeproj.chat.models import Session, Turn
from adeproj.chat.sessions.services import session_in
from adeproj.chat.surfaces import surface_of
from adeproj.chat.turns.queue import SCHEDULED
from adeproj.core.errors import Conflict, Forbidden
from adeproj.projects.access import Member

ORDER = "order"
"""The origin of a message that the CTO wrote."""
_SPOKEN = ("", SCHEDULED)
MOST_UNATTENDED, MOST_WAKINGS = 10, 50


def commanded_by(member: Member, session_id: UUID) -> Session:
    """Another chat may be writing in the primary lane, or be the CTO's own."""
    session = session_in(member.project, session_id)
    if member.turn_id and not surface_of(session).takes_orders_from_agents:
        raise Forbidden("That chat is no worker, so it takes orders only from people. spawnChat starts one.")
    return session


def origin_for(member: Member) -> str:
    """A report wakes the CTO, whose next order brings the next report. Only a person keeps that going for long."""
    if not member.turn_id:
        return ""
    turn = Turn.objects.get(pk=member.turn_id)
    if turn.origin not in _SPOKEN:
        spoken = Turn.objects.filter(session=turn.session_id, kind=Turn.Kind.MESSAGE, origin__in=_SPOKEN)
        since = spoken.aggregate(last=Max("ended_at"))["last"] or turn.session.created_at
        orders = Turn.objects.filter(session__project=member.project, origin=ORDER, created_at__gt=since)
        woken = Turn.objects.filter(session=turn.session_id, kind=Turn.Kind.MESSAGE, created_at__gt=since)
        if woken.count() > MOST_WAKINGS:
            raise Conflict(f"You have been woken {MOST_WAKINGS} times since a person last spoke. Ask how to go on.")
        if orders.count() >= MOST_UNATTENDED:
            raise Conflict(f"You have given {MOST_UNATTENDED} orders since a person last spoke. Ask how to go on.")
    return ORDER
