"""Whether agents can be confined on this machine."""

import os
import shutil
import subprocess
import sys
from functools import cache

from adeproj.core.text import shorten


@cache
def sandbox_problem() -> str | None:
    """Why there is no sandbox, and what to do about it."""
    if os.environ.get("ADE_SANDBOX") == "off":
        return "ADE_SANDBOX is set to off."
    if sys.platform != "linux":
        return "The sandbox needs Linux."
    if not (program := shutil.which("bwrap")):
        return "bubblewrap is not installed. Install it with `apt-get install bubblewrap`, then restart the server."
    trial = [program, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/true"]
    done = subprocess.run(trial, capture_output=True, text=True, errors="replace", check=False)
    return f"bubblewrap can't make its namespaces here ({shorten(done.stderr, 200)})." if done.returncode else None
