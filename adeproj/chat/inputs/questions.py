"""The four shapes of question. They are the server's own tools, so they work alike on every runtime."""

from uuid import UUID

from django.db import transaction
from pydantic import Field

from adeproj.accounts.models import User
from adeproj.chat.context import model_access
from adeproj.chat.inputs import requests
from adeproj.chat.inputs.requests import Status
from adeproj.chat.models import PendingInput, Session
from adeproj.chat.sessions import services as sessions
from adeproj.chat.tools import ToolContext, tool
from adeproj.chat.transcript.events import Option, Question, QuestionRequest
from adeproj.chat.turns import queue, recovery
from adeproj.core.errors import InvalidArgument, NotFound
from adeproj.core.wire import Args, Json
from adeproj.providers.events import new_item_id
from adeproj.providers.protocol import Selection

Answers = dict[str, list[str]]
APPROVE, REVISE = "approve", "revise"


class Choice(Args):
    label: str = Field(min_length=1)
    description: str = ""
    recommended: bool = False


class Asked(Args):
    question: str = Field(min_length=1)
    header: str = ""
    options: list[Choice] = Field(default_factory=list, max_length=12)
    multi_select: bool = False


class AskUser(Args):
    questions: list[Asked] = Field(min_length=1, max_length=6)


class ProposePlan(Args):
    plan: str = Field(min_length=1)


class AskForModel(Args):
    reason: str = Field(min_length=1)


@tool("askUser")
def ask_user(context: ToolContext, args: AskUser) -> QuestionRequest:
    """Ask people something that you need in order to go on, and wait. They can always answer in their own words."""
    questions = [
        Question(
            id=f"q{number}",
            options=[Option(value=choice.label, **choice.model_dump()) for choice in asked.options],
            **asked.model_dump(exclude={"options"}),
        )
        for number, asked in enumerate(args.questions, 1)
    ]
    plain = len(questions) == 1 and not questions[0].options
    kind = "question" if plain else "structured_question"
    return QuestionRequest(item_id=new_item_id(), kind=kind, questions=questions)


@tool("proposePlan")
def propose_plan(context: ToolContext, args: ProposePlan) -> QuestionRequest:
    """Show a plan before a large or risky piece of work, and wait for a person to approve it."""
    options = [Option(label="Approve", value=APPROVE), Option(label="Ask for changes", value=REVISE)]
    question = Question(id="plan", question="Go ahead with this plan?", options=options, allows_freeform=False)
    return QuestionRequest(item_id=new_item_id(), kind="plan_approval", description=args.plan, questions=[question])


@tool("askForModel")
def ask_for_model(context: ToolContext, args: AskForModel) -> QuestionRequest:
    """Let a person choose another model for this chat's later turns, and wait."""
    options = [
        Option(label=info.model, value=f"{offer.provider} {info.model}", description=offer.label)
        for offer in model_access.offers()
        if not offer.problem
        for info in offer.models
    ]
    if not options:
        raise NotFound("No other model is ready.")
    question = Question(id="model", question=args.reason, options=options, allows_freeform=False)
    return QuestionRequest(item_id=new_item_id(), kind="model_selection", questions=[question])


QUESTION_TOOLS = (ask_user, propose_plan, ask_for_model)


@transaction.atomic
def respond(session_id: UUID, item_id: str, user: User, *, status: Status, answers: Answers, text: str) -> PendingInput:
    """The first response stands. Text with no answers is the answer to a lone question."""
    session, request = requests.locked(session_id, item_id)
    if request.status != Status.PENDING:
        return request
    card = QuestionRequest.model_validate(request.card)
    if status == Status.ACCEPTED:
        if not answers and len(card.questions) == 1 and card.questions[0].allows_freeform:
            answers, text = {card.questions[0].id: [text]}, ""
        _check(card, answers)
        request.answer = _applied(session, card, answers, user)
    else:
        answers, request.answer = {}, {"declined": True}
    request.answer |= {"by": user.username} | ({"note": text} if text.strip() else {})
    requests.settle(session, request, status, user, answers=answers, response_text=text)
    if status == Status.CANCELLED:
        recovery.request_stop(request.turn)
    return request


def _check(card: QuestionRequest, answers: Answers) -> None:
    if unknown := answers.keys() - {question.id for question in card.questions}:
        raise InvalidArgument(f"answers: there is no question {min(unknown)!r}.")
    for question in card.questions:
        given, offered = answers.get(question.id, []), [option.value for option in question.options]
        if not given or not all(value.strip() for value in given):
            raise InvalidArgument(f"answers.{question.id}: this question needs an answer.")
        if len(given) > 1 and not question.multi_select:
            raise InvalidArgument(f"answers.{question.id}: this question takes one answer.")
        if not question.allows_freeform and not set(given) <= set(offered):
            raise InvalidArgument(f"answers.{question.id}: choose from {', '.join(offered)}.")


def _applied(session: Session, card: QuestionRequest, answers: Answers, user: User) -> Json:
    """Carry out what the answer decides, and give what the model is told."""
    if card.kind == "plan_approval":
        approved = answers["plan"] == [APPROVE]
        if approved and session.permission_mode == "plan":
            sessions.set_permission_mode(session, "edit")
            return {"approved": True, "planMode": "over"}
        return {"approved": approved}
    if card.kind == "model_selection":
        provider, _, model = answers["model"][0].partition(" ")
        queue.choose_model(session.id, Selection(provider=provider, model=model), user)
        session.refresh_from_db()
        return {"modelOfLaterTurns": model}
    return {"answers": [{"question": each.question, "answer": answers[each.id]} for each in card.questions]}
