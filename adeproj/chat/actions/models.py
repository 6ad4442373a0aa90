"""The models on offer, and the keys and addresses that reach them."""

from typing import Literal

from django.utils import timezone
from pydantic import Field

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.context import model_access
from adeproj.chat.sessions.callers import Caller, chat_command
from adeproj.commands.registry import runtime_command
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.providers.catalog.status import ProviderStatus
from adeproj.providers.catalog.vendors import SETTINGS, SettingKind
from adeproj.providers.protocol import ModelInfo, Offer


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
    local_problem: str | None
    """Why the local server, whose address is set, gives no model."""


class GetModels(Args):
    provider: str | None = None


class Model(ModelInfo):
    provider: str


class Models(Wire):
    models: list[Model]
    local_problem: str | None
    """Why the local server, whose address is set, gives no model."""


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


@chat_command("modelCatalog", Role.VIEWER)
def model_catalog(caller: Caller, args: GetCatalog) -> Catalog:
    """The models that are ready, and how to get the others."""
    offers = model_access.offers(caller.user)
    return Catalog(offers=offers, local_problem=model_access.local_problem(offers))


@chat_command("models", Role.VIEWER)
def list_models(caller: Caller, args: GetModels) -> Models:
    """The models that are ready, as one list."""
    offers = model_access.offers(caller.user)
    ready = (offer for offer in offers if not offer.problem and args.provider in (None, offer.provider))
    models = [Model(**dict(info), provider=offer.provider) for offer in ready for info in offer.models]
    return Models(models=models, local_problem=model_access.local_problem(offers))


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
