"""The allowlist. An action that is not declared through here can't reach a personal chat."""

from collections.abc import Callable
from dataclasses import replace

from adeproj.accounts.models import User
from adeproj.chat.sessions.callers import SHARED, Caller
from adeproj.commands.registry import COMMANDS, Handler, declare

PREFIX = "personalChats."


def actions() -> list[str]:
    return [name.removeprefix(PREFIX) for name in COMMANDS if name.startswith(PREFIX)]


def personal_command(action: str, *, repeatable: bool = False, slow: bool = False) -> Callable[[Handler], Handler]:
    """Its handler gets a `Caller`."""
    rules = {"queueable": False, "repeatable": repeatable, "slow": slow}
    return declare(PREFIX + action, scope="runtime", least_role="user", admit=_admit, **rules)


def share(*names: str) -> None:
    """Offer these of the `chat.*` commands here too."""
    for action in names:
        personal = {"scope": "runtime", "least_role": "user", "admit": _admit, "for_agents": False}
        COMMANDS[PREFIX + action] = replace(SHARED[action], name=PREFIX + action, **personal)  # type: ignore[arg-type]


def _admit(user: User, project_id: str | None) -> Caller:
    return Caller(user, None)
