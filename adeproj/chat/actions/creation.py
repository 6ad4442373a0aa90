"""Making a chat, and changing its settings."""

from uuid import UUID

from django.db import transaction
from pydantic import AliasChoices, Field

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.context import host_settings
from adeproj.chat.context.permissions import PermissionMode
from adeproj.chat.models import Session
from adeproj.chat.sessions import project_chats
from adeproj.chat.sessions import services as sessions
from adeproj.chat.sessions.plain_chats import UNTITLED
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue
from adeproj.core.errors import Forbidden, InvalidArgument
from adeproj.core.wire import Args
from adeproj.projects.access import Member, project_command
from adeproj.projects.lanes import services as lanes
from adeproj.providers.protocol import Effort, Selection


class ModelChange(Args):
    """Fields that are left out stay as they are."""

    provider: str | None = None
    model: str | None = Field(None, max_length=200, validation_alias=AliasChoices("model", "modelId"))
    reasoning_effort: Effort | None = None
    """Null is the model's own default."""
    fast_mode: bool | None = None

    def applied_to(self, selection: Selection) -> Selection:
        changes = self.model_dump(by_alias=False, include={"provider", "model", "fast_mode"}, exclude_none=True)
        if "reasoning_effort" in self.model_fields_set:
            changes["reasoning_effort"] = self.reasoning_effort
        return selection.model_copy(update=changes)


class UpdateSession(OfSession, ModelChange):
    title: str | None = Field(None, min_length=1, max_length=200)
    permission_mode: PermissionMode | None = None

    def apply(self, session: Session, user: User) -> Session:
        session = eventlog.lock_session(session.id)
        if self.title:
            sessions.rename(session, self.title)
        if self.permission_mode:
            sessions.set_permission_mode(session, self.permission_mode)
        session = queue.choose_model(session.id, self.applied_to(session.selection), user)
        host_settings.check_runtime(session)
        return session


class ChatSettings(host_settings.HostSettings):
    reasoning_effort: Effort | None = None
    fast_mode: bool = False
    title: str = Field(UNTITLED, min_length=1, max_length=200)
    permission_mode: PermissionMode = "default"
    """`always-allow` is another name for `full-auto`."""
    kickoff_text: str | None = None

    def kick_off(self, session: Session, user: User) -> None:
        if self.kickoff_text is not None:
            queue.send_message(session.id, user, self.kickoff_text)
            session.refresh_from_db()


class NewChat(ChatSettings):
    provider: str
    model: str = Field(max_length=200, validation_alias=AliasChoices("model", "modelId"))

    @property
    def selection(self) -> Selection:
        return Selection(**{name: getattr(self, name) for name in Selection.model_fields})


class CreateChat(ChatSettings):
    provider: str | None = None
    model: str | None = Field(None, max_length=200, validation_alias=AliasChoices("model", "modelId"))
    """With neither this nor a provider, it is the CTO's model or, before the thread, the first in reach."""
    lane_id: str | None = None
    """The primary lane, by default."""

    def selection_in(self, project_id: UUID) -> Selection:
        given = self.model_dump(by_alias=False, include=set(Selection.model_fields), exclude_unset=True)
        if self.provider is not None and self.model is not None:
            return Selection(**given)
        if self.provider is not None or self.model is not None:
            raise InvalidArgument("Give both a provider and a model, or neither.")
        options = {name: value for name, value in given.items() if name not in ("provider", "model")}
        return project_chats.starting_model(project_id).model_copy(update=options)


@project_command("chat.create", Role.MEMBER, slow=True, people_only=True)
def create_chat(member: Member, args: CreateChat) -> sessions.SessionSummary:
    """Start a chat with an agent. The summary reports how far each host setting holds."""
    if args.loads("project") and member.role != Role.OWNER:
        raise Forbidden("Only an owner may load the repository's settings, since their hooks run commands unasked.")
    selection = args.selection_in(member.project.pk)  # it may ask a model's server, so no transaction is open yet
    with transaction.atomic():
        lane = lanes.find(member.project, args.lane_id)
        session = project_chats.create(
            member, selection, lane, title=args.title, mode=args.permission_mode, settings=args
        )
        args.kick_off(session, member.user)
    return sessions.summarize(session)


@project_command("chat.updateSession", Role.MEMBER, people_only=True)
def update_session(member: Member, args: UpdateSession) -> sessions.SessionSummary:
    """Change a chat's model, title or permission mode. A running turn keeps its model to its end."""
    return sessions.summarize(args.apply(sessions.session_in(member.project, args.session_id), member.user))
