"""Whether a tool call may run: the walls, then the chat's own rules, then what people have already allowed."""

import json
from pathlib import Path
from typing import Literal
from uuid import UUID

from django.conf import settings
from django.db import transaction

from adeproj.accounts.models import User
from adeproj.chat import host_settings, leases, permissions, recovery, steering
from adeproj.chat.events import ApprovalRequest
from adeproj.chat.inputs import requests
from adeproj.chat.inputs.requests import Status
from adeproj.chat.models import PendingInput, Session
from adeproj.chat.surfaces import Briefing
from adeproj.core.errors import InvalidArgument
from adeproj.core.text import storable
from adeproj.providers.events import ToolCall
from adeproj.providers.protocol import Effect
from adeproj.walls.judge import Attempt, Verdict, judge

PROCESSES = Path("/proc")  # it shows the server's environment, and so its keys
Decision = Literal["accept", "accept_for_session", "decline", "cancel"]
STATUS_AFTER: dict[Decision, Status] = {
    "accept": Status.ACCEPTED,
    "accept_for_session": Status.ACCEPTED,
    "decline": Status.DECLINED,
    "cancel": Status.CANCELLED,
}


def screen(lease: leases.Lease, briefing: Briefing, call: ToolCall, effect: Effect) -> ApprovalRequest | str | None:
    """The card to show, or the reason for a refusal, or nothing if the call may run."""
    attempt = Attempt(
        tool=call.tool,
        args=call.args,
        effect=effect,
        workspace=briefing.cwd,
        read_only=briefing.read_only,
        hidden=(settings.ADE_HOME, PROCESSES),
    )
    session = Session.objects.get(pk=lease.turn.session_id)  # its mode may have changed during the turn
    verdicts = wall, _ = judge(attempt), _own_verdict(session, call, effect, briefing.cwd)
    if denial := next((verdict for verdict in verdicts if verdict.outcome == "deny"), None):
        return denial.reason
    card = _card(call, effect, wall)
    standing = PendingInput.objects.filter(turn__session=session, for_session=True, scope=storable(card.session_scope))
    granted = requests.use_grant(lease, call, card)
    if not (granted or all(verdict.outcome == "allow" for verdict in verdicts) or standing.exists()):
        return card
    with leases.holding(lease) as locked:
        requests.withdraw_earlier(locked, lease.turn, call, card)
    return None


@transaction.atomic
def decide(session_id: UUID, item_id: str, decision: Decision, user: User, note: str = "") -> PendingInput:
    """The first decision stands. A note reaches the model as a message, which every runtime can take."""
    session, request = requests.locked(session_id, item_id)
    if request.kind != requests.APPROVAL:
        raise InvalidArgument("This is a question, not an approval. Answer it with respondToInput.")
    if request.status != Status.PENDING:
        return request
    request.for_session = decision == "accept_for_session"
    requests.settle(session, request, STATUS_AFTER[decision], user)
    if decision == "cancel":
        recovery.request_stop(request.turn)
    if note.strip() and request.continued_in:
        steering.send_next(session_id, user, note)
    elif note.strip():
        steering.steer(session_id, user, note)
    return request


def _own_verdict(session: Session, call: ToolCall, effect: Effect, workspace: Path) -> Verdict:
    if policy := host_settings.plain_settings(session).permission_policy:
        return policy.decide(call.tool, effect)
    return permissions.decide_by_mode(session.permission_mode, effect, workspace)


def _card(call: ToolCall, effect: Effect, wall: Verdict) -> ApprovalRequest:
    """A yes for the session is kept narrow: one command, or certain files, or one tool."""
    paths = ", ".join(json.dumps(str(path.resolve()), ensure_ascii=False) for path in effect.paths)
    kind: Literal["command", "file_change", "tool_call"]
    if effect.kind == "command" and effect.command:
        kind, description, scope = "command", "Run a command", f"the command {effect.command}"
    elif effect.kind == "write" and paths:
        kind, description, scope = "file_change", f"Change {paths}", f"changes to {paths}"
    else:
        kind, description, scope = "tool_call", f"Use {call.tool}", f"the tool {call.tool}" + (paths and f" on {paths}")
    return ApprovalRequest(
        item_id=call.item_id,
        kind=kind,
        description=wall.reason or description,
        detail={"tool": call.tool, "args": call.args},
        session_scope=scope,
    )
