from uuid import UUID

from adeproj.core.system import slow_imports
from adeproj.providers.api import clients
from adeproj.providers.api.conversation import ApiConversation
from adeproj.providers.api.local import local_server
from adeproj.providers.catalog import hosted_models, vendors
from adeproj.providers.errors import ModelNotReady
from adeproj.providers.profiles import Profile
from adeproj.providers.protocol import (
    AuthMethod,
    Conversation,
    Credentials,
    ModelInfo,
    Offer,
    Runtime,
    Selection,
    Setup,
)
from adeproj.sandbox.launcher import Launcher

HOSTED_VENDORS = {"anthropic": "Anthropic", "openai": "OpenAI"}


class ApiRuntime:
    def program(self) -> None:
        return None

    def auth_method(self, credentials: Credentials) -> AuthMethod | None:
        if any(not _missing_key(vendor, credentials) for vendor in HOSTED_VENDORS):
            return "api-key"
        return "unknown" if "ADE_LOCAL_BASE_URL" in credentials else None

    async def offers(self, credentials: Credentials) -> list[Offer]:
        hosted = [
            Offer(
                provider="api",
                vendor=vendor,
                label=f"{label} API",
                problem=_missing_key(vendor, credentials),
                models=hosted_models.listed(vendor),
            )
            for vendor, label in HOSTED_VENDORS.items()
        ]
        local = Offer(provider="api", vendor="local", label="Local server", models=[])
        try:
            local.models = await local_server.server_for(credentials).models()
        except ModelNotReady as error:
            local.problem = str(error)
        return [*hosted, local]

    async def describe(self, selection: Selection, credentials: Credentials) -> ModelInfo:
        if selection.vendor == "local":
            return await local_server.server_for(credentials).describe(selection.name)
        if problem := _missing_key(selection.vendor, credentials):
            raise ModelNotReady(problem)
        if selection.vendor == "anthropic":
            await slow_imports.load(clients.ANTHROPIC_CLIENT)
        return hosted_models.describe(selection.vendor, selection.name)

    def login_problem(self) -> None:
        return None

    def uses_login(self, vendor: str, credentials: Credentials) -> bool:
        return False

    def own_keys(self) -> list[str]:
        return []

    def erase_copy(self, chat_id: UUID) -> None:
        """It keeps none."""

    def needs(self, setup: Setup) -> None:
        return None

    def converse(self, launcher: Launcher) -> Conversation:
        return ApiConversation(launcher)


def _missing_key(vendor: str, credentials: Credentials) -> str | None:
    name = f"{vendors.prefix_of(vendor)}_API_KEY"
    if vendors.key_for(vendor, credentials):
        return None
    return f"There is no {HOSTED_VENDORS[vendor]} API key. Save one in Settings, or set {name}."


def create(profile: Profile) -> Runtime:
    return ApiRuntime()
