from typing import Literal
from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.core.wire import Args, Json, Wire
from adeproj.projects.access import Member, project_command
from cto import seats
from cto.identity import services
from cto.identity.schema import Identity, OnboardingState, check_patch
from cto.memory.compaction import session_log
from cto.mirror import sync


class GetState(Args):
    recent_limit: int = Field(20, ge=0, le=500)


class State(Wire):
    identity: Identity
    recent_sessions: list[Json]
    session_id: UUID | None
    """The thread, once it exists."""
    mirror_problems: list[str]


class UpdateIdentity(Args):
    patch: Json
    base: Json = Field(default_factory=dict)
    """The patched settings as the caller last saw them. One that has changed since is refused as `edit_conflict`."""


class CompleteStep(Args):
    step_id: Literal["identity"]


@project_command("cto.getState", Role.VIEWER)
def get_state(member: Member, args: GetState) -> State:
    """The identity and the latest entries of the session log."""
    seat = sync.fresh_seat(member.project.id, old_days=False)
    thread = seats.thread_of(seat.pk)
    return State(
        identity=services.identity_of(seat),
        recent_sessions=session_log.recent_entries(seat, args.recent_limit),
        session_id=thread.id if thread else None,
        mirror_problems=seats.mirror_problems(seat),
    )


@project_command("cto.updateIdentity", Role.MEMBER, queueable=True, people_only=True)
def update_identity(member: Member, args: UpdateIdentity) -> State:
    """Merge a patch into the identity. A change of model moves the thread too."""
    check_patch(args.patch)
    check_patch(args.base)
    services.update_identity(sync.fresh_seat(member.project.id).pk, args.patch, member.user, base=args.base)
    return get_state(member, GetState())


@project_command("cto.getOnboardingState", Role.VIEWER)
def get_onboarding_state(member: Member, args: Args) -> OnboardingState:
    """How far the setup has come."""
    return services.identity_of(sync.fresh_seat(member.project.id)).onboarding_state


@project_command("cto.completeOnboardingStep", Role.MEMBER, people_only=True)
def complete_step(member: Member, args: CompleteStep) -> OnboardingState:
    """Finish the setup card."""
    return services.set_step(member.project.id, args.step_id, member.user)


@project_command("cto.dismissOnboarding", Role.MEMBER, people_only=True)
def dismiss_onboarding(member: Member, args: Args) -> OnboardingState:
    """Skip the setup card."""
    return services.dismiss_onboarding(member.project.id, member.user)


@project_command("cto.resetOnboarding", Role.MEMBER, people_only=True)
def reset_onboarding(member: Member, args: Args) -> OnboardingState:
    """Run the setup again, the opening turn included. The thread and memory stay."""
    return services.reset_onboarding(member.project.id, member.user)
