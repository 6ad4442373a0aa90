"""Commands that work alike on a project's chats and on personal ones. Only the door says which are meant."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from uuid import UUID

from django.db.models import Q, QuerySet

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.models import Session, Terminal
from adeproj.chat.sessions import orders
from adeproj.chat.sessions.services import session_in
from adeproj.commands.registry import COMMANDS, Command, Handler
from adeproj.core.errors import NotFound
from adeproj.projects.access import Member, admit, project_command, projects_of


@dataclass(frozen=True)
class Caller:
    user: User
    member: Member | None
    """None at the personal door."""

    @property
    def project_id(self) -> UUID | None:
        return self.member.project.pk if self.member else None

    @property
    def chats(self) -> QuerySet[Session]:
        return (self.member.project.sessions if self.member else self.user.chats).filter(deleted_at=None)

    def chat(self, session_id: UUID) -> Session:
        if self.member:
            return session_in(self.member.project, session_id)
        if session := self.chats.filter(pk=session_id).first():
            return session
        raise NotFound("You have no such personal chat.")

    def commanded(self, session_id: UUID) -> Session:
        """A chat that the caller may direct."""
        return orders.commanded_by(self.member, session_id) if self.member else self.chat(session_id)

    def terminal(self, terminal_id: UUID, session_id: UUID | None = None) -> Terminal:
        chats = self.chats.filter(pk=session_id) if session_id else self.chats
        if found := Terminal.objects.filter(pk=terminal_id, session__in=chats).defer("screen", "scrollback").first():
            return found
        raise NotFound("There is no such terminal here. It may have been closed.")

    def origin(self) -> str:
        return orders.origin_for(self.member) if self.member else ""


SHARED: dict[str, Command] = {}
"""By action. Their handlers take a `Caller`."""


def chat_command(action: str, least_role: Role, **options: bool) -> Callable[[Handler], Handler]:
    """Declares `chat.ACTION`, and keeps it for the personal door to offer."""

    def register(handler: Handler) -> Handler:
        project_command(name := f"chat.{action}", least_role, **options)(handler)
        SHARED[action] = COMMANDS[name]
        COMMANDS[name] = replace(
            SHARED[action], handler=wraps(handler)(lambda member, args: handler(Caller(member.user, member), args))
        )
        return handler

    return register


def reader_at(user: User, scope: str, project_id: UUID | str | None) -> Caller:
    return Caller(user, None if scope == "personal" else admit(user, project_id, Role.VIEWER))


def readable_by(user: User) -> QuerySet[Session]:
    """Through either door."""
    return Session.objects.filter(Q(owner=user) | Q(project__in=projects_of(user)), deleted_at=None)
