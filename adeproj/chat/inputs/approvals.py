"""A person's decision on a tool call."""

from typing import Literal
from uuid import UUID

from django.db import transaction

from adeproj.accounts.models import User
from adeproj.chat.inputs import requests
from adeproj.chat.inputs.requests import Status
from adeproj.chat.models import PendingInput
from adeproj.chat.turns import recovery, steering
from adeproj.core.errors import Conflict, Forbidden, InvalidArgument
from adeproj.walls import audit
from adeproj.walls.judge import consent
from adeproj.walls.policy import FROZEN, policy_of
from adeproj.walls.shell.reading import OUTWARD

Decision = Literal["accept", "accept_for_session", "decline", "cancel"]
STATUS_AFTER: dict[Decision, Status] = {
    "accept": Status.ACCEPTED,
    "accept_for_session": Status.ACCEPTED,
    "decline": Status.DECLINED,
    "cancel": Status.CANCELLED,
}


@transaction.atomic
def decide(
    session_id: UUID, item_id: str, decision: Decision, user: User, note: str = "", *, by_agent: bool = False
) -> PendingInput:
    """The first decision stands. A note reaches the model as a message, which every runtime can take."""
    session, request = requests.locked(session_id, item_id)
    if request.kind != requests.APPROVAL:
        raise InvalidArgument("This is a question, not an approval. Answer it with respondToInput.")
    if by_agent and not request.card.get("byOwnRule"):
        raise Forbidden("A wall holds this call, so only a person can decide on it.")
    if request.status != Status.PENDING:
        return request
    wall, accepted = request.card.get("wall"), STATUS_AFTER[decision] == Status.ACCEPTED
    if wall and decision == "accept_for_session":
        raise InvalidArgument("A wall holds this call, so it needs a yes each time. Use `accept`.")
    if accepted and wall == consent.RULE and not user.is_admin:
        raise Forbidden("This server has no sandbox, so only an admin can allow this call.")
    if accepted and wall in OUTWARD and session.project_id and policy_of(session.project_id).frozen:
        raise Conflict(FROZEN)
    request.for_session = decision == "accept_for_session"
    requests.settle(session, request, STATUS_AFTER[decision], user, by_agent=by_agent)
    if decision == "cancel":
        recovery.request_stop(request.turn)
    if note.strip() and request.continued_in:
        steering.send_next(session_id, user, note)
    elif note.strip():
        steering.steer(session_id, user, note)
    audit.record(
        session.project_id,
        audit.agent_of(user) if by_agent else user.username,
        kind=request.card.get("kind", "tool_call"),
        rule="operator" if by_agent else "session-yes" if request.for_session else "person",
        outcome="approved" if accepted else "denied",
        payload_hash=request.fingerprint,
        subject=item_id,
    )
    return request
