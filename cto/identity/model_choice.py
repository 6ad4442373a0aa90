"""The model on which a project's work and chats start."""

from uuid import UUID

from adeproj.chat.context import model_access
from adeproj.providers.protocol import Effort, Selection
from adeproj.providers.runtimes import DEFAULT_SELECTION
from cto import seats
from cto.identity.schema import Identity
from cto.identity.services import OPENING_STEP, identity_of


def is_unchosen(identity: Identity) -> bool:
    """Tell whether the model is still the default, which nobody has picked and the thread has not used."""
    has_opened = OPENING_STEP in identity.onboarding_state.completed_steps
    return identity.model_preferences == DEFAULT_SELECTION and not has_opened


def likely_model(project_id: UUID) -> Selection:
    """Return the CTO's model or, until it has one, the first in reach. It may not be ready."""
    identity = identity_of(seats.seat_of(project_id))
    first = model_access.first_choice() if is_unchosen(identity) else None
    return first or identity.model_preferences


def starting_model(project_id: UUID) -> Selection:
    """Return the same, but raise `ModelNotReady`, with the cause, if none is chosen and none is in reach."""
    identity = identity_of(seats.seat_of(project_id))
    return model_access.first_in_reach() if is_unchosen(identity) else identity.model_preferences


def model_for_work(
    project_id: UUID, provider: str | None, model: str | None, effort: Effort | None = None
) -> Selection:
    """Return the CTO's model with these changes. Another model may not have the options that the CTO's was given."""
    if provider and model:
        return Selection(provider=provider, model=model, reasoning_effort=effort)
    own = starting_model(project_id)
    if provider or model:
        own = Selection(provider=provider or own.provider, model=model or own.model)
    return own.model_copy(update={"reasoning_effort": effort or own.reasoning_effort})
