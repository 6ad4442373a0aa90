"""Having the running server do a subcommand's work, since it has Django set up and that takes seconds."""

import hashlib
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from adeproj import home
from adeproj.cli.common import set_up_django
from adeproj.client import Connection, NoServer, Refused
from adeproj.core.errors import Refusal

PATIENCE_SECONDS = 15
STATE_SETTINGS = ("DATABASE_URL", "ADE_SECRET_KEY", "ADE_PUBLIC_URL")


def run(operation: str, **args: Any) -> Any:
    """Return the result of one of `operations.OPERATIONS`. With no server on this state, it runs in this process."""
    if connection := _to_server():
        with closing(connection):
            try:
                reply = connection.request("cli.run", {"state": state_digest(), "operation": operation, "args": args})
            except (Refused, NoServer) as error:  # it may have taken effect, so it is not made again here
                raise Refusal(str(error)) from None
        if reply["ran"]:
            return reply["result"]
    set_up_django()
    from adeproj.cli import operations

    return operations.run_here(operation, args)


def call(project: Path, name: str | None, action: str, args: Any) -> Any:
    """Run one of the server's commands in the project at this folder, as the named user or else the first admin."""
    return run("call", folder=str(project.absolute()), name=name, action=action, args=args)


def state_digest() -> str:
    """Return what is the same for two processes only if they work on the same state."""
    parts = (str(home.find_home()), *(os.environ.get(name, "") for name in STATE_SETTINGS))
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()


def _to_server() -> Connection | None:
    with suppress(NoServer, Refused):
        connection = Connection(home.rpc_socket(), patience=PATIENCE_SECONDS, buffer_events=False)
        if connection.info["capabilities"].get("cli"):
            return connection
        connection.close()
    return None
