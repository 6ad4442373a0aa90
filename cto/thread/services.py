"""The project's one thread, and its opening turn."""

from django.db import transaction

from adeproj.chat.context import model_access
from adeproj.chat.models import Session, Turn
from adeproj.chat.turns import queue
from adeproj.projects.access import Member
from adeproj.providers.errors import ModelNotReady
from cto import seats
from cto.identity.model_choice import is_unchosen
from cto.identity.services import OPENING_STEP, identity_of, set_step, update_identity
from cto.mirror.sync import fresh_seat
from cto.models import Seat
from cto.scanning.scan import run_project_scan

OPENING = "opening"
OPENING_MESSAGE = (
    "Introduce yourself in a sentence or two. Then give your first read of this project from the project scan: "
    "what it seems to be, what stands out, and what you would like to know from us."
)


def ensure_thread(member: Member) -> Session:
    """The thread, made if need be. With no model ready, the opening turn is left for a later call."""
    project_id = member.project.id
    opening = _opening_is_due(seat := fresh_seat(project_id, old_days=False)) and _find_ready_model(member, seat)
    if opening:
        run_project_scan(project_id)
    with transaction.atomic():
        seat = seats.lock_seat(project_id)
        thread = seats.thread_of(project_id) or _create_thread(seat)
        if opening and _opening_is_due(seat) and not _is_being_spoken_to(thread):
            queue.send_message(thread.id, member.user, OPENING_MESSAGE, origin=OPENING)
            set_step(project_id, OPENING_STEP, member.user)
    thread.refresh_from_db()
    return thread


def settle_opening(thread: Session, turn: Turn) -> None:
    """A refused key must not use up the one opening. But once the CTO has answered anyone, it is too late for it."""
    project_id, failed = seats.project_id_of(thread), turn.status == Turn.Status.FAILED
    if turn.origin == OPENING and failed:
        set_step(project_id, OPENING_STEP, None, done=False)
    elif not failed and _opening_is_due(seats.seat_of(project_id)):
        set_step(project_id, OPENING_STEP, None)


def _is_being_spoken_to(thread: Session) -> bool:
    return thread.turns.filter(kind=Turn.Kind.MESSAGE, status__in=(*Turn.OPEN, Turn.Status.HELD)).exists()


def _opening_is_due(seat: Seat) -> bool:
    return OPENING_STEP not in identity_of(seat).onboarding_state.completed_steps


def _find_ready_model(member: Member, seat: Seat) -> bool:
    """Someone who has chosen no model gets the first that the server can reach."""
    identity = identity_of(seat)
    selection = identity.model_preferences
    if is_unchosen(identity) and (first := model_access.first_choice(member.user)):
        if first != selection:
            update_identity(seat.pk, {"modelPreferences": first.dump()}, member.user)
        return True
    try:
        model_access.describe(selection, member.user)
    except ModelNotReady:
        return False
    return True


def _create_thread(seat: Seat) -> Session:
    selection = identity_of(seat).model_preferences.dump()
    seats.mark_changed(seat)
    return Session.objects.create(
        surface=seats.IDENTITY_KEY,
        identity_key=seats.IDENTITY_KEY,
        project=seat.project,
        lane=seat.project.lanes.get(is_primary=True),
        title="CTO",
        permission_mode="full-auto",
        chosen_model=selection,
        bound_model=selection,
    )
