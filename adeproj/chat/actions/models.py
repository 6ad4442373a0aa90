from typing import Literal

from django.utils import timezone
from pydantic import AliasChoices, Field

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat import eventlog, host_settings, model_access, project_chats, queue, sessions
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.callers import Caller, chat_command
from adeproj.chat.models import Session
from adeproj.chat.permissions import PermissionMode
from adeproj.chat.plain_chats import UNTITLED
from adeproj.commands.registry import runtime_command
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.projects.access import Member, project_command
from adeproj.projects.lanes import services as lanes
from adeproj.providers.protocol import Effort, ModelInfo, Offer, Selection
from adeproj.providers.status import ProviderStatus
from adeproj.providers.vendors import SETTINGS, SettingKind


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


class NewChat(host_settings.HostSettings):
    provider: str
    model: str = Field(max_length=200, validation_alias=AliasChoices("model", "modelId"))
    reasoning_effort: Effort | None = None
    fast_mode: bool = False
    title: str = Field(UNTITLED, min_length=1, max_length=200)
    permission_mode: PermissionMode = "default"
    """`always-allow` is another name for `full-auto`."""
    kickoff_text: str | None = None

    @property
    def selection(self) -> Selection:
        return Selection(**{name: getattr(self, name) for name in Selection.model_fields})

    def kick_off(self, session: Session, user: User) -> None:
        if self.kickoff_text is not None:
            queue.send_message(session.id, user, self.kickoff_text)
            session.refresh_from_db()


class CreateChat(NewChat):
    lane_id: str | None = None
    """The primary lane, by default."""


class GetStatus(Args):
    refresh: bool = False
    """Look again, instead of using what was found in the last minute."""


class Statuses(Wire):
    checked_at: Timestamp
    providers: dict[str, ProviderStatus]


class GetCatalog(Args):
    mode: Literal["cached", "refresh-stale"] = "refresh-stale"
    """The catalog is fresh in either mode."""


class Catalog(Wire):
    offers: list[Offer]


class GetModels(Args):
    provider: str | None = None


class Model(ModelInfo):
    provider: str


class Models(Wire):
    models: list[Model]


class SettingRow(Wire):
    name: str
    vendor: str
    label: str
    kind: SettingKind
    source: Literal["saved", "environment"] | None
    value: str | None
    """Never given for a key."""


class Settings(Wire):
    settings: list[SettingRow]


class SaveSetting(Args):
    name: str
    value: str | None = Field(max_length=2000)
    """Null removes it."""


@project_command("chat.create", Role.MEMBER, people_only=True)
def create_chat(member: Member, args: CreateChat) -> sessions.SessionSummary:
    """Start a chat with an agent. The summary reports how far each host setting holds."""
    lane, about = lanes.find(member.project, args.lane_id), {"title": args.title, "mode": args.permission_mode}
    args.kick_off(session := project_chats.create(member, args.selection, lane, settings=args, **about), member.user)
    return sessions.summarize(session)


@project_command("chat.updateSession", Role.MEMBER, people_only=True)
def update_session(member: Member, args: UpdateSession) -> sessions.SessionSummary:
    """Change a chat's model, title or permission mode. A running turn keeps its model to its end."""
    return sessions.summarize(args.apply(sessions.session_in(member.project, args.session_id), member.user))


@chat_command("modelCatalog", Role.VIEWER)
def model_catalog(caller: Caller, args: GetCatalog) -> Catalog:
    """The models that are ready, and how to get the others."""
    return Catalog(offers=model_access.offers())


@chat_command("models", Role.VIEWER)
def list_models(caller: Caller, args: GetModels) -> Models:
    """The models that are ready, as one list."""
    ready = (offer for offer in model_access.offers() if not offer.problem and args.provider in (None, offer.provider))
    return Models(models=[Model(**dict(info), provider=offer.provider) for offer in ready for info in offer.models])


@runtime_command("providers.status", repeatable=True)
def provider_status(user: User, args: GetStatus) -> Statuses:
    """Which runtimes are installed and logged in on the server, and how to get the others."""
    return Statuses(checked_at=timezone.now(), providers=model_access.statuses(refresh=args.refresh))


@runtime_command("providers.listSettings", admin=True, repeatable=True)
def list_settings(user: User, args: Args) -> Settings:
    """Which keys and addresses are set, and where."""
    saved, effective = model_access.saved_settings(), model_access.credentials()
    return Settings(
        settings=[
            SettingRow(
                name=name,
                vendor=setting.vendor,
                label=setting.label,
                kind=setting.kind,
                source="saved" if name in saved else "environment" if name in effective else None,
                value=None if setting.kind == "key" else effective.get(name),
            )
            for name, setting in SETTINGS.items()
        ]
    )


@runtime_command("providers.saveSetting", admin=True)
def save_setting(user: User, args: SaveSetting) -> Settings:
    """Save a key or an address, encrypted."""
    model_access.save_setting(args.name, args.value)
    return list_settings(user, Args())
