from typing import Literal
from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.inputs import approvals, questions, requests
from adeproj.chat.models import PendingInput
from adeproj.chat.sessions import orders
from adeproj.chat.sessions.callers import Caller, chat_command
from adeproj.chat.transcript.events import Question
from adeproj.core.errors import InvalidArgument
from adeproj.core.limits import LONGEST_MESSAGE
from adeproj.core.wire import Json, Timestamp, Wire
from adeproj.projects.access import Member, project_command


class Request(Wire):
    request_id: UUID
    item_id: str
    turn_id: UUID
    source: str = "ade"
    kind: str
    description: str
    detail: Json | None
    session_scope: str | None
    wall: str | None
    questions: list[Question]
    allows_freeform: bool
    blocking: bool = True
    can_proceed_without_answer: bool = False
    created_at: Timestamp

    @classmethod
    def of(cls, row: PendingInput) -> "Request":
        asked = [Question.model_validate(question) for question in row.card.get("questions", [])]
        return cls(
            request_id=row.id,
            item_id=row.item_id,
            turn_id=row.turn_id,
            kind=row.kind,
            description=row.description,
            detail=row.card.get("detail"),
            session_scope=row.scope or None,
            wall=row.card.get("wall"),
            questions=asked,
            allows_freeform=any(question.allows_freeform for question in asked),
            created_at=row.created_at,
        )


class Requests(Wire):
    requests: list[Request]


class OfRequest(OfSession):
    item_id: str
    response_text: str = Field("", max_length=LONGEST_MESSAGE)


class Approve(OfRequest):
    decision: approvals.Decision
    """`cancel` declines, and stops the turn."""


class Respond(OfRequest):
    decision: approvals.Decision | None = None
    answers: dict[str, str | list[str]] = Field(default_factory=dict)
    """Options' values or free text, by question id."""


class ApproveToolUse(OfSession):
    item_id: str
    decision: Literal["accept", "decline"]


class Resolution(Wire):
    resolution: str


@chat_command("pendingInputs", Role.VIEWER)
def pending_inputs(caller: Caller, args: OfSession) -> Requests:
    """What the chat needs from a person."""
    return Requests(requests=[*map(Request.of, requests.pending_in(caller.chat(args.session_id)))])


@chat_command("approve", Role.MEMBER, people_only=True)
def approve(caller: Caller, args: Approve) -> Resolution:
    """Decide on a request for approval. The first decision stands."""
    session = caller.chat(args.session_id)
    request = approvals.decide(session.id, args.item_id, args.decision, caller.user, args.response_text)
    return Resolution(resolution=request.status)


@project_command("chat.approveToolUse", Role.MEMBER)
def approve_tool_use(member: Member, args: ApproveToolUse) -> Resolution:
    """Answer a worker's own permission prompt. What a wall holds needs a person."""
    session = orders.commanded_by(member, args.session_id)
    request = approvals.decide(session.id, args.item_id, args.decision, member.user, by_agent=True)
    return Resolution(resolution=request.status)


@chat_command("respondToInput", Role.MEMBER, people_only=True)
def respond_to_input(caller: Caller, args: Respond) -> Resolution:
    """Answer or decline a question, or decide on an approval. The first response stands."""
    session, request = requests.locked(caller.chat(args.session_id).id, args.item_id)
    if request.kind == requests.APPROVAL:
        if args.decision is None:
            raise InvalidArgument("decision: an approval needs one.")
        request = approvals.decide(session.id, args.item_id, args.decision, caller.user, args.response_text)
    else:
        request = questions.respond(
            session.id,
            args.item_id,
            caller.user,
            status=approvals.STATUS_AFTER[args.decision or "accept"],
            answers={key: [value] if isinstance(value, str) else value for key, value in args.answers.items()},
            text=args.response_text,
        )
    return Resolution(resolution=request.status)
