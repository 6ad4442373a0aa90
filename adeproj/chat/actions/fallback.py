"""The model on which a project's chats go on while their own is down."""

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.chat.running import fallback
from adeproj.core.errors import InvalidArgument
from adeproj.core.wire import Args, Wire
from adeproj.projects.access import Member, project_command
from adeproj.providers.protocol import Selection


class SetFallback(Args):
    """With neither, the fallback is removed."""

    provider: str | None = None
    model: str | None = Field(None, max_length=200)


class Fallback(Wire):
    fallback: Selection | None


@project_command("models.getFallback", Role.VIEWER, people_only=True)
def get_fallback(member: Member, args: Args) -> Fallback:
    """The model on which the project's chats go on while their own is down or out of quota."""
    return Fallback(fallback=fallback.of_project(member.project.id))


@project_command("models.setFallback", Role.OWNER)
def set_fallback(member: Member, args: SetFallback) -> Fallback:
    """Name the project's fallback model, or remove it."""
    if bool(args.provider) != bool(args.model):
        raise InvalidArgument("A fallback needs both a provider and a model. To remove it, give neither.")
    selection = Selection(provider=args.provider, model=args.model) if args.provider and args.model else None
    fallback.set_for_project(member.project, selection)
    return get_fallback(member, Args())
