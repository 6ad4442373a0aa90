"""The life of a pending input: asked, settled once, and taken once."""

import hashlib
import json
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from adeproj.accounts.models import User
from adeproj.chat.models import PendingInput, Session, Turn
from adeproj.chat.transcript import eventlog, topics
from adeproj.chat.transcript.events import ApprovalRequest, PendingInputResolved, QuestionRequest
from adeproj.chat.turns import leases, queue, roster, searchable, steering
from adeproj.core.background.broadcast import announce
from adeproj.core.db.durability import make_durable
from adeproj.core.errors import NotFound
from adeproj.core.text import storable
from adeproj.providers.events import ToolCall

APPROVAL = "approval"
Status = PendingInput.Status


def pending_in(session: Session) -> QuerySet[PendingInput]:
    return pending_among(Session.objects.filter(pk=session.pk))


def pending_among(chats: QuerySet[Session]) -> QuerySet[PendingInput]:
    """From the few cards to their chats. Given a join, SQLite walks all the chats' turns."""
    in_those = Turn.objects.filter(pk=OuterRef("turn"), session__in=chats)
    return PendingInput.objects.filter(Exists(in_those), status=Status.PENDING)


def fingerprint_of(call: ToolCall) -> str:
    return hashlib.sha256(json.dumps([call.tool, call.args], sort_keys=True).encode()).hexdigest()


def ask(lease: leases.Lease, call: ToolCall, card: ApprovalRequest | QuestionRequest) -> None:
    with leases.holding(lease) as session:
        withdraw_earlier(session, lease.turn, call, card)
        PendingInput.objects.create(
            turn=lease.turn,
            item_id=card.item_id,
            kind=APPROVAL if isinstance(card, ApprovalRequest) else card.kind,
            description=storable(card.description),
            card=storable(card.dump()),
            fingerprint=fingerprint_of(call),
            scope=storable(card.session_scope) if isinstance(card, ApprovalRequest) else "",
        )
        eventlog.append(session, lease.turn, [card])
        roster.rouse(session, "needs_you")
        topics.announce_holder_of(session)


def withdraw_earlier(session: Session, turn: Turn, call: ToolCall, card: ApprovalRequest | QuestionRequest) -> None:
    """The call is being made anew, so a yes to a card that an earlier turn left open would make it run twice."""
    same = Q(fingerprint=fingerprint_of(call))
    if isinstance(card, ApprovalRequest) and card.kind == "command":  # whatever the model says about it this time
        same |= Q(scope=storable(card.session_scope))
    for earlier in pending_in(session).filter(same).exclude(turn=turn):
        settle(session, earlier, Status.CANCELLED, None)


def locked(session_id: UUID, item_id: str) -> tuple[Session, PendingInput]:
    session = eventlog.lock_session(session_id)
    request = PendingInput.objects.filter(turn__session=session, item_id=item_id).select_related("turn").first()
    if request is None:
        raise NotFound("This chat has no such request.")
    return session, request


def settle(session: Session, request: PendingInput, status: Status, user: User | None, **shown: Any) -> None:
    request.status, request.answered_by = status, user
    request.save()
    event = PendingInputResolved(
        item_id=request.item_id,
        resolution=status.value,
        author=user.username if user else "",
        for_session=request.for_session,
        **shown,
    )
    eventlog.append(session, request.turn, [event])
    announce(topics.WORKERS)
    topics.announce_holder_of(session)
    if request.turn.status != Turn.Status.RUNNING and status != Status.CANCELLED:
        searchable.take_in(session, request.turn)
        _continue(session, request)


def take(lease: leases.Lease, item_id: str) -> PendingInput:
    """For the runtime that asked."""
    with leases.holding(lease):
        request = lease.turn.pending_inputs.select_related("answered_by").get(item_id=item_id)
        request.taken = True
        request.save(update_fields=("taken",))
        make_durable()
        return request


def use_grant(lease: leases.Lease, call: ToolCall, card: ApprovalRequest) -> bool:
    """A yes that came after its runtime had died. It covers that exact call, once, until its continuation has run."""
    with leases.holding(lease) as session:
        grant = PendingInput.objects.filter(
            continued_in__session=session,
            continued_in__status__in=(Turn.Status.RUNNING, *steering.WAITING),
            kind=APPROVAL,
            fingerprint=fingerprint_of(call),
            scope=storable(card.session_scope),
            status=Status.ACCEPTED,
            taken=False,
        ).first()
        if grant is None:
            return False
        grant.taken = True
        grant.save(update_fields=("taken",))
        make_durable()
        if grant.continued_in and grant.continued_in != lease.turn:  # it would ask for the call once more
            steering.cancel(session, grant.continued_in)
        return True


def after_turn(session: Session, turn: Turn) -> None:
    """A person's stop withdraws the turn's cards. After any other end they stay, and no answer is lost."""
    stopped = Turn.objects.filter(pk=turn.pk, interrupt_requested=True).exists()
    for request in turn.pending_inputs.filter(taken=False, continued_in=None).exclude(status=Status.CANCELLED):
        if request.status == Status.PENDING and stopped:
            settle(session, request, Status.CANCELLED, None)
        elif request.status != Status.PENDING and not stopped:
            _continue(session, request)


def _continue(session: Session, request: PendingInput) -> None:
    if request.kind != APPROVAL:
        outcome = f"{request.answered_by} has now answered: {json.dumps(request.answer, ensure_ascii=False)}. Carry on."
    else:
        call = json.dumps(request.card.get("detail", request.description), ensure_ascii=False)
        outcome = (
            f"The call did not run, and {request.answered_by} has now allowed it once. "
            f"Make exactly this call again, then carry on: {call}"
            if request.status == Status.ACCEPTED
            else f"{request.answered_by} has declined the call. Carry on without it: {call}"
        )
    text = f"You were cut off while you waited. {outcome}"
    request.continued_in = queue.continue_turn(session, request.turn, text)
    request.save(update_fields=("continued_in",))


def pending_for(owner_id: int) -> QuerySet[PendingInput]:
    """In their personal chats."""
    return pending_among(Session.objects.filter(owner=owner_id))
