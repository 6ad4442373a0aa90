"""The keys, addresses and launcher that this server hands to runtimes."""

import os
from contextlib import suppress

from django.conf import settings

from adeproj.accounts import vault
from adeproj.accounts.models import User
from adeproj.chat.context import logins
from adeproj.chat.models import Session
from adeproj.core.background import loop
from adeproj.core.errors import Conflict, InvalidArgument
from adeproj.providers import runtimes
from adeproj.providers.api.local import llama_record
from adeproj.providers.catalog import status
from adeproj.providers.catalog.vendors import SETTINGS
from adeproj.providers.errors import ModelNotReady
from adeproj.providers.protocol import Credentials, ModelInfo, Offer, Selection
from adeproj.sandbox.launcher import Launcher

NO_MODEL = (
    "No model is ready. Log in to Claude Code, Codex or another agent on the server, or save a key or a local "
    "server's address in Settings. `ade doctor` says what each needs."
)


def saved_settings() -> dict[str, str]:
    return vault.read_secrets(SETTINGS)


def credentials() -> Credentials:
    return credentials_with(saved_settings())


def credentials_with(saved: dict[str, str]) -> dict[str, str]:
    """What is saved wins over the environment, so that the page can mend a bad key. `--local-model` wins over both."""
    exported = {name: value for name in SETTINGS if (value := os.environ.get(name, "").strip())}
    return exported | saved | llama_record.read(settings.ADE_HOME)


def save_setting(name: str, value: str | None) -> None:
    if name not in SETTINGS:
        raise InvalidArgument(f"There is no setting {name!r}. There are: {', '.join(SETTINGS)}.")
    if value and value.strip():
        if name in llama_record.read(settings.ADE_HOME):
            raise Conflict(f"`ade serve --local-model` sets {name}. Start the server without it, then save this.")
        SETTINGS[name].check(value.strip())
        vault.save_secret(name, value.strip())
    else:
        vault.delete_secret(name)


def launcher(chat: Session | None = None) -> Launcher:
    scope = "personal" if chat and chat.owner_id else "project"
    about = {"ADE_CHAT_SESSION_ID": str(chat.pk), "ADE_CHAT_SCOPE": scope} if chat else {}
    return Launcher(settings.ADE_HOME, tuple(settings.AGENT_ENV), tuple(settings.SANDBOX_PATHS), about)


def offers(user: User | None = None) -> list[Offer]:
    """Return the models on offer. If a user is given, those on somebody else's login are not ready."""
    access = credentials()
    offered = loop.wait_for(runtimes.offers(access))
    return logins.as_offered_to(user, offered, access) if user else offered


def describe(selection: Selection, user: User | None = None) -> ModelInfo:
    """Raise `ModelNotReady` if a turn could not start, or not for this user."""
    access = credentials()
    if user:
        logins.check(user, selection, access)
    return loop.wait_for(runtimes.describe(selection, access))


def first_choice(user: User | None = None) -> Selection | None:
    """The model that the server runs itself, else the default, else any that is ready."""
    runs_its_own = bool(llama_record.read(settings.ADE_HOME))
    if not runs_its_own:
        with suppress(ModelNotReady):
            describe(runtimes.DEFAULT_SELECTION, user)
            return runtimes.DEFAULT_SELECTION
    ready = (offer for offer in offers(user) if not offer.problem and (offer.vendor == "local" or not runs_its_own))
    return next((Selection(provider=offer.provider, model=offer.models[0].model) for offer in ready), None)


def first_in_reach() -> Selection:
    """Return the first choice, or raise `ModelNotReady` with the likeliest cause."""
    if first := first_choice():
        return first
    raise ModelNotReady(local_problem(offers()) or NO_MODEL)


def local_problem(offered: list[Offer]) -> str | None:
    """Return what is wrong with the local server, if an address is set for one."""
    local = next(offer for offer in offered if (offer.provider, offer.vendor) == ("api", "local"))
    return local.problem if "ADE_LOCAL_BASE_URL" in credentials() else None


def statuses(*, refresh: bool) -> dict[str, status.ProviderStatus]:
    return loop.wait_for(status.statuses(credentials(), launcher(), refresh=refresh))
