"""Whether agents can be confined on this machine."""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from adeproj.core.text import shorten

UNCONFINED = "An agent's shell can do whatever the server's user can."
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
APPARMOR_PROFILE = Path(__file__).with_name("apparmor") / "adeproj"
ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1")


@cache
def system_program(name: str) -> str | None:
    """The system's own comes first, since the PATH may lead into a folder that agents write to."""
    return shutil.which(name, path=os.defpath) or shutil.which(name)


@cache
def sandbox_problem() -> str | None:
    """Why there is no sandbox, and what to do about it."""
    if os.environ.get("ADE_SANDBOX") == "off":
        return "ADE_SANDBOX is set to off. Unset it, then restart the server."
    if sys.platform != "linux":
        return "The sandbox needs Linux. Run the server there, or in a Linux virtual machine."
    if not (program := system_program("bwrap")):
        return "bubblewrap is not installed. Install it with `apt-get install bubblewrap`, then restart the server."
    trial = [program, *ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/true"]
    done = subprocess.run(trial, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        return f"bubblewrap can't make its namespaces here ({shorten(done.stderr, 200)}). {_remedy()}"
    return None


def _remedy() -> str:
    with suppress(OSError):
        if APPARMOR_SWITCH.read_text().strip() == "1":
            install = f"sudo install -m 644 {shlex.quote(str(APPARMOR_PROFILE))} /etc/apparmor.d/adeproj"
            command = f"{install} && sudo apparmor_parser -r /etc/apparmor.d/adeproj"
            return f"AppArmor forbids them. Allow them with `{command}`, then restart the server."
    return "Allow unprivileged user namespaces for it, then restart the server."
