"""With no sandbox, an agent's shell could read every user's data and approve its own drafts.

So nothing runs unasked until an admin agrees to that. Until then, only an admin can allow a command.
"""

from django.db import transaction

from adeproj.accounts.models import User
from adeproj.core.errors import Forbidden
from adeproj.providers.profiles import PROFILES
from adeproj.sandbox.probe import UNCONFINED, sandbox_problem
from adeproj.walls import audit
from adeproj.walls.models import ShellConsent

RULE = "shell-consent"
NO_CONSENT = "This server has no sandbox, so there is no shell for this until an admin allows it under Settings, Walls."
ANNOUNCEMENT = (
    "There is no sandbox, so agents ask an admin about each command, and no check runs, "
    "until an admin allows shells under Settings, Walls."
)


def is_needed() -> bool:
    return bool(sandbox_problem())


def shells_allowed() -> bool:
    """Tell whether commands may run with nobody asked."""
    return not is_needed() or ShellConsent.objects.exists()


def warning() -> str | None:
    """Return what whoever starts a server with no sandbox must know."""
    if not (problem := sandbox_problem()):
        return None
    state = f"There is no sandbox, and an admin has allowed shells. {UNCONFINED}" if shells_allowed() else ANNOUNCEMENT
    return f"{state} {problem}"


def check_runtime(provider: str, author: User, *, loads_hooks: bool = False) -> None:
    """Refuse a runtime that would run a command without asking.

    One that the user's own settings can keep from asking runs only for admins, who wrote those settings.
    """
    profile = PROFILES[provider]
    asks = profile.policy.level == "enforced" or (profile.asks_about_commands and author.is_admin)
    if not asks and not shells_allowed():
        raise Forbidden(f"{NO_CONSENT} {profile.display_name} can't be kept from its shell, so it does not run.")
    if loads_hooks and not shells_allowed():
        raise Forbidden(f"{NO_CONSENT} This chat loads the repository's settings, whose hooks would run unasked.")


@transaction.atomic
def set_consent(admin: User, *, given: bool) -> None:
    ShellConsent.objects.all().delete()
    if given:
        ShellConsent.objects.create(given_by=admin)
    outcome = "on" if given else "off"
    audit.record(None, admin.username, kind="setting", rule=RULE, outcome=outcome, payload_hash=audit.digest(given))
