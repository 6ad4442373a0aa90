"""Where ssh connects for a host's name, which may be an alias in the account's ssh configuration."""

import os
import re
import shlex
import subprocess
from contextlib import suppress

from adeproj.sandbox.git.settings import GitSettings

SECONDS = 5
_PLAIN_NAME = re.compile(
    r"[A-Za-z0-9_][\w.-]*", re.ASCII
)  # an agent may choose it, and `Match exec` hands it to a shell
# These take ssh on port 443, for networks that block port 22.
_SECOND_DOORS = {("ssh.github.com", 443): "github.com", ("altssh.gitlab.com", 443): "gitlab.com"}


def resolve(host: str, port: int | None) -> tuple[str, int | None]:
    """Return the real host and port, as git's own ssh command gives them. No connection is made."""
    if not _PLAIN_NAME.fullmatch(host):
        return host, port
    arguments = ["-G", "-o", "CanonicalizeHostname=no", *(["-p", str(port)] if port else []), host]
    with suppress(OSError, subprocess.SubprocessError, KeyError, ValueError):
        printed = subprocess.check_output(
            ["/bin/sh", "-c", f'{_command()} "$@"', "ssh", *arguments],
            cwd="/",
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            timeout=SECONDS,
        )
        options = {name: value for name, _, value in (line.partition(" ") for line in printed.splitlines())}
        real = options["hostname"], int(options["port"])
        return (_SECOND_DOORS[real], None) if real in _SECOND_DOORS else real
    return host, port


def _command() -> str:
    configured = os.environ.get("GIT_SSH_COMMAND") or GitSettings.of(None).values.get("core.sshcommand")
    return configured or shlex.quote(os.environ.get("GIT_SSH") or "ssh")
