from typing import Literal

from django.utils import timezone
from pydantic import AliasChoices, Field

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat import eventlog, host_settings, model_access, project_chats, queue, sessions
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.permissions import PermissionMode
from adeproj.commands.registry import runtime_command
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.projects.access import Member, project_command
from adeproj.projects.lanes import services as lanes
from adeproj.providers.protocol import Effort, Offer, Selection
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


class CreateChat(host_settings.HostSettings):
    provider: str
    model: str = Field(max_length=200, validation_alias=AliasChoices("model", "modelId"))
    reasoning_effort: Effort | None = None
    fast_mode: bool = False
    title: str = Field("New chat", min_length=1, max_length=200)
    permission_mode: PermissionMode = "default"
    """`always-allow` is another name for `full-auto`."""
    lane_id: str | None = None
    """The primary lane, by default."""
    kickoff_text: str | None = None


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
    selection = Selection(**args.model_dump(include=set(Selection.model_fields)))
    lane = lanes.find(member.project, args.lane_id)
    session = project_chats.create(member, selection, lane, title=args.title, mode=args.permission_mode, settings=args)
    if args.kickoff_text is not None:
        queue.send_message(session.id, member.user, args.kickoff_text)
        session.refresh_from_db()
    return sessions.summarize(session)


@project_command("chat.updateSession", Role.MEMBER, people_only=True)
def update_session(member: Member, args: UpdateSession) -> sessions.SessionSummary:
    """Change a chat's model, title or permission mode. A running turn keeps its model to its end."""
    session = eventlog.lock_session(sessions.session_in(member.project, args.session_id).id)
    if args.title:
        sessions.rename(session, args.title)
    if args.permission_mode:
        sessions.set_permission_mode(session, args.permission_mode)
    session = queue.choose_model(session.id, args.applied_to(session.selection), member.user)
    host_settings.check_runtime(session)
    return sessions.summarize(session)


@project_command("chat.modelCatalog", Role.VIEWER)
def model_catalog(member: Member, args: GetCatalog) -> Catalog:
    """The models that are ready, and how to get the others."""
    return Catalog(offers=model_access.offers())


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
