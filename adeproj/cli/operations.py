"""The short subcommands' work, which either the server or the command's own process does. All they pass is JSON."""

from collections.abc import Callable
from typing import Any

from adeproj.accounts.users import ensure_first_admin
from adeproj.cli import calls, people
from adeproj.cli.forwarding import state_digest
from adeproj.cli.startup import migrated
from adeproj.core.errors import InvalidArgument
from adeproj.core.wire import Json

OPERATIONS: dict[str, Callable[..., Any]] = {
    "add_user": people.add,
    "link": people.link_for,
    "create_token": people.token_for,
    "list_devices": people.devices_of,
    "revoke": people.revoke,
    "call": calls.call_in,
    "list_actions": calls.list_for_agents,
}
_WITHOUT_DATABASE = ("list_actions",)


def run_here(operation: str, args: Json) -> Any:
    if operation not in _WITHOUT_DATABASE:
        with migrated():
            ensure_first_admin()
    return OPERATIONS[operation](**args)


def run_for_client(state: str, operation: str, args: Json) -> Json:
    """Answer the socket's `cli.run`. A client that means another database is left to do the work itself."""
    if operation not in OPERATIONS:
        raise InvalidArgument(f"The server has no operation {operation!r}. Restart it, if you have upgraded.")
    return {"ran": True, "result": OPERATIONS[operation](**args)} if state == state_digest() else {"ran": False}
