"""Pending inputs: what a turn needs from a person, as rows that any device can answer."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from adeproj.accounts.models import User
from adeproj.chat import eventlog, leases, topics
from adeproj.chat.events import ApprovalRequest, PendingInputResolved
from adeproj.chat.models import PendingInput, Session, Turn
from adeproj.core.broadcast import announce
from adeproj.core.errors import NotFound
from adeproj.core.text import storable


def pending_in(session: Session) -> QuerySet[PendingInput]:
    return PendingInput.objects.filter(turn__session=session, status=PendingInput.Status.PENDING)


def ask_approval(lease: leases.Lease, request: ApprovalRequest) -> None:
    with leases.holding(lease) as session:
        description = storable(request.description)
        PendingInput.objects.create(turn=lease.turn, item_id=request.item_id, kind="approval", description=description)
        eventlog.append(session, lease.turn, [request])
        _announce(session)


@transaction.atomic
def answer(session_id: UUID, item_id: str, status: PendingInput.Status, user: User) -> PendingInput:
    """The first answer stands. A later one changes nothing."""
    session = eventlog.lock_session(session_id)
    request = PendingInput.objects.filter(turn__session=session, item_id=item_id).first()
    if request is None:
        raise NotFound("This chat has no such request.")
    if request.status == PendingInput.Status.PENDING:
        _resolve(session, request, status, user)
    return request


def cancel_all(session: Session, turn: Turn) -> None:
    for request in turn.pending_inputs.filter(status=PendingInput.Status.PENDING):
        _resolve(session, request, PendingInput.Status.CANCELLED, None)


def _resolve(session: Session, request: PendingInput, status: PendingInput.Status, user: User | None) -> None:
    request.status, request.answered_by = status, user
    request.save()
    event = PendingInputResolved(item_id=request.item_id, resolution=status.value, author=user.username if user else "")
    eventlog.append(session, request.turn, [event])
    announce(topics.WORKERS)
    _announce(session)


def _announce(session: Session) -> None:
    if session.project_id:
        announce(topics.of_project(session.project_id))
