"""With no sandbox, one user's agent could read every other user's data, so an admin must agree to that first."""

from django.db import transaction

from adeproj.accounts.models import User
from adeproj.core.errors import Forbidden
from adeproj.providers.profiles import PROFILES
from adeproj.sandbox.probe import sandbox_problem
from adeproj.walls import audit
from adeproj.walls.models import ShellConsent

NO_CONSENT = (
    "This server has several users and no sandbox, so agents get no shell "
    "until an admin allows it under Settings, Walls."
)


def is_needed() -> bool:
    return bool(sandbox_problem()) and User.objects.count() > 1


def shells_allowed() -> bool:
    return not is_needed() or ShellConsent.objects.exists()


def check_runtime(provider: str) -> None:
    """The judge refuses each command, which is no wall to a runtime that runs some without asking."""
    profile = PROFILES[provider]
    if profile.policy.level != "enforced" and not shells_allowed():
        raise Forbidden(f"{NO_CONSENT} {profile.display_name} can't be kept from its shell, so it does not run.")


@transaction.atomic
def set_consent(admin: User, *, given: bool) -> None:
    ShellConsent.objects.all().delete()
    if given:
        ShellConsent.objects.create(given_by=admin)
    outcome, hashed = "on" if given else "off", audit.digest(given)
    audit.record(None, admin.username, kind="setting", rule="shell-consent", outcome=outcome, payload_hash=hashed)
