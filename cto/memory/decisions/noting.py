"""The job in which a model notes people's decisions. Nothing depends on it, and its tries are counted."""

import logging
from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.conf import settings
from django.db import transaction
from django.db.models import Case, F, QuerySet, Value, When
from django.utils import timezone

from adeproj.chat.context import model_access
from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Session, Turn
from adeproj.chat.running import background_answers
from adeproj.chat.turns import leases
from adeproj.chat.usage import caps
from adeproj.core.background import jobs
from adeproj.core.db import locks
from adeproj.core.db.steps import delete_in_steps
from adeproj.core.errors import Refusal
from cto import seats
from cto.identity.services import identity_of
from cto.memory.decisions import proposals
from cto.memory.decisions.batch import Batch, gather, messages_in
from cto.memory.decisions.prompt import INSTRUCTIONS, Answer, read_answer
from cto.models import NotingJob, Revision, Seat, UnnotedTurn

logger = logging.getLogger(__name__)

MOST_TURNS = 30
MOST_TRIES = 3
PATIENCE_SECONDS = 120
AT_ONCE = timedelta()
AFTER_A_FAILURE = timedelta(minutes=10)
LONGEST_WAIT = timedelta(days=35)  # a monthly cap has started afresh by then


def on_turn_ended(session: Session, turn: Turn, **signal: object) -> None:
    """Put a project's turn in line to be read. The job waits, so that it reads a conversation in one call."""
    if session.project_id is None:
        return
    now = timezone.now()
    due_at = now + timedelta(seconds=settings.NOTING_SECONDS)
    UnnotedTurn.objects.create(turn=turn, project_id=session.project_id)
    # A time that has passed is replaced, since a job that is running may have missed this turn.
    next_run = Case(When(due_at__gt=now, then=F("due_at")), default=Value(due_at))
    if not NotingJob.objects.filter(pk=session.project_id).update(due_at=next_run):
        NotingJob.objects.bulk_create([NotingJob(project_id=session.project_id, due_at=due_at)], ignore_conflicts=True)


@shared_task(name=NotingJob.task)
def note_decisions(key: str) -> None:
    jobs.run(NotingJob, UUID(key), advance)


def advance(project_id: UUID, claim: jobs.Claim) -> timedelta | None:
    """Read one batch, from the chat that has waited longest and has a model, and return when to go on."""
    seat = seats.seat_of(project_id)
    waiting = UnnotedTurn.objects.filter(project=project_id)
    if not identity_of(seat).memory_policy.note_decisions:
        delete_in_steps(waiting)
        return None
    delete_in_steps(waiting.filter(tries__gte=MOST_TRIES))
    delete_in_steps(waiting.filter(turn__ended_at__lt=timezone.now() - LONGEST_WAIT))
    delete_in_steps(waiting.filter(turn__session__deleted_at__isnull=False))
    if not caps.reached(project_id, None) and not _is_forgetting(seat):
        for chat_id in dict.fromkeys(waiting.values_list("turn__session", flat=True)):
            chat = Session.objects.get(pk=chat_id)
            if budget := _budget_of(chat):
                return _read(seat, chat, waiting.filter(turn__session=chat), budget, claim)
    return AFTER_A_FAILURE if waiting.exists() else None


def _budget_of(chat: Session) -> Budget | None:
    try:
        return Budget(model_access.describe(chat.next_selection).context_window)
    except Refusal:
        return None


def _read(seat: Seat, chat: Session, waiting: QuerySet[UnnotedTurn], budget: Budget, claim: jobs.Claim) -> timedelta:
    rows = list(waiting.select_related("turn__author").prefetch_related("turn__steered_by__author")[:MOST_TURNS])
    if not any(messages_in(row) for row in rows):
        _stored(rows).delete()
        return AT_ONCE
    batch = gather(seat, rows, budget)
    with claim.holding():  # counted first, so that a call which takes the process down is not made for ever
        _stored(batch.waiting).update(tries=F("tries") + 1)
    try:
        text = background_answers.complete(chat, instructions=INSTRUCTIONS, text=batch.text, seconds=PATIENCE_SECONDS)
    except (Refusal, TimeoutError) as error:
        logger.warning("No decisions were noted for project %s (%s)", seat.pk, type(error).__name__)
        return AFTER_A_FAILURE
    if _adopt(batch, read_answer(text), claim):
        return AT_ONCE
    logger.warning("The model's notes for project %s could not be used. It is asked again later", seat.pk)
    return AFTER_A_FAILURE


@transaction.atomic
def _adopt(batch: Batch, answer: Answer, claim: jobs.Claim) -> bool:
    """Store an answer's notes, and tell whether the batch is done."""
    seat = seats.lock_seat(batch.seat.pk)
    if _may_hold_erased_words(batch):
        return False
    proposals.store(seat, batch, answer.proposals)
    with claim.holding():  # last, since the end of a turn locks the job's row after all its others
        if answer.is_complete:
            _stored(batch.waiting).delete()
    return answer.is_complete


def _may_hold_erased_words(batch: Batch) -> bool:
    """Tell whether something was forgotten, or the chat deleted, while the model was answering."""
    seat = batch.seat
    since = Revision.objects.filter(seat=seat, number__gt=seat.memory_revision)
    as_read = {each.turn.pk: each.turn.text for each in batch.messages.values()}
    as_now = dict(Turn.objects.filter(pk__in=as_read, session__deleted_at=None).values_list("pk", "text"))
    return _is_forgetting(seat) or as_now != as_read or since.filter(kind=Revision.Kind.FORGET).exists()


def _is_forgetting(seat: Seat) -> bool:
    return locks.is_taken(leases.pause_of(seat.pk))


def _stored(rows: list[UnnotedTurn]) -> QuerySet[UnnotedTurn]:
    return UnnotedTurn.objects.filter(pk__in=[row.pk for row in rows])
