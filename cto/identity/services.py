from uuid import UUID

from django.db import transaction
from django.utils import timezone
from pydantic.alias_generators import to_snake

from adeproj.accounts.models import User
from adeproj.chat.turns import queue
from adeproj.core.errors import EditConflict
from adeproj.core.wire import Json
from cto import seats
from cto.identity.schema import Identity, OnboardingState
from cto.models import Seat

REQUIRED_STEP = "identity"
OPENING_STEP = "intro"
"""No step of the setup: it marks that the opening turn was sent, and is cleared with the rest."""


def identity_of(seat: Seat) -> Identity:
    return Identity.model_validate(seat.identity)


@transaction.atomic
def update_identity(project_id: UUID, patch: Json, author: User | None, *, base: Json | None = None) -> Identity:
    """A change of model moves the thread too."""
    seat = seats.lock_seat(project_id)
    old = identity_of(seat)
    new = old.patched(patch)
    if new == old:
        return old
    _check_unchanged(seat, base or {}, old.dump(), new.dump())
    new.version, new.updated_at = max(new.version, old.version + 1), timezone.now()
    seat.identity, seat.identity_author = new.dump(), author
    seat.save(update_fields=("identity", "identity_author"))
    seats.mark_changed(seat, seats.IDENTITY_FILE)
    if thread := seats.thread_of(project_id):
        queue.choose_model(thread.id, new.model_preferences, author)
    return new


def _check_unchanged(seat: Seat, base: Json, current: Json, wanted: Json) -> None:
    """Refuse to change a setting that someone else has changed since it was as in `base`."""
    for key, seen in base.items():
        now = current.get(key)
        if isinstance(seen, dict) and isinstance(now, dict):
            _check_unchanged(seat, seen, now, wanted[key])
        elif now not in (seen, wanted.get(key)):
            who = seat.identity_author or "Someone"
            shown = "\n".join(now) if isinstance(now, list) else now
            raise EditConflict(
                f"{who} has changed the {to_snake(key).replace('_', ' ')} meanwhile. It is now: “{shown}”"
            )


@transaction.atomic
def set_step(project_id: UUID, step: str, author: User | None, *, done: bool = True) -> OnboardingState:
    state = _locked_state(project_id)
    if done != (step in state.completed_steps):
        state.completed_steps = (
            [*state.completed_steps, step] if done else [s for s in state.completed_steps if s != step]
        )
    if REQUIRED_STEP in state.completed_steps:
        state.completed_at = state.completed_at or timezone.now()
    return _save_state(project_id, state, author)


@transaction.atomic
def dismiss_onboarding(project_id: UUID, author: User) -> OnboardingState:
    state = _locked_state(project_id)
    state.dismissed_at = timezone.now()
    return _save_state(project_id, state, author)


def reset_onboarding(project_id: UUID, author: User) -> OnboardingState:
    return _save_state(project_id, OnboardingState(), author)


def _locked_state(project_id: UUID) -> OnboardingState:
    return identity_of(seats.lock_seat(project_id)).onboarding_state


def _save_state(project_id: UUID, state: OnboardingState, author: User | None) -> OnboardingState:
    return update_identity(project_id, {"onboardingState": state.dump()}, author).onboarding_state
