"""Whom the server's own logins serve. A subscription is one person's, so everybody else needs a key."""

from django.conf import settings

from adeproj.accounts.models import User
from adeproj.core.background import loop
from adeproj.providers import runtimes
from adeproj.providers.errors import ModelNotReady
from adeproj.providers.profiles import PROFILES
from adeproj.providers.protocol import Credentials, Offer, Selection

NEEDS_KEY = (
    "{runtime} runs on the subscription of whoever hosts this server, which serves only them. "
    "An admin can save an API key under Settings, Model."
)


def may_use(user: User) -> bool:
    """Tell whether the logins are this user's: those in ADE_LOGIN_USERS, or else the server's first admin."""
    if settings.LOGIN_USERS:
        return user.username in settings.LOGIN_USERS
    return user.is_admin and not User.objects.filter(is_superuser=True, pk__lt=user.pk).exists()


def check(user: User, selection: Selection, credentials: Credentials) -> None:
    """Raise `ModelNotReady` if the user's turn would run on somebody else's login."""
    if problem := None if may_use(user) else _problem(selection.provider, selection.vendor, credentials):
        raise ModelNotReady(problem)


def as_offered_to(user: User, offers: list[Offer], credentials: Credentials) -> list[Offer]:
    if may_use(user):
        return offers
    return [
        each.model_copy(update={"problem": each.problem or _problem(each.provider, each.vendor, credentials)})
        for each in offers
    ]


def _problem(provider: str, vendor: str, credentials: Credentials) -> str | None:
    uses_login = loop.wait_for(runtimes.load(provider)).uses_login(vendor, credentials)
    return NEEDS_KEY.format(runtime=PROFILES[provider].display_name) if uses_login else None
