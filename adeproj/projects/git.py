import os
import signal
import subprocess
from pathlib import Path

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten

TIMEOUT_SECONDS = 30
_SAFE = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "core.useReplaceRefs=false", "log.showSignature=false")


class GitError(Refusal):
    code = "git_failed"


def git(folder: Path, *args: str, env: dict[str, str] | None = None, seconds: float = TIMEOUT_SECONDS) -> str:
    """Without the hooks and monitors that the repository's configuration may name."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | (env or {})
    if os.path.isdir(store := Path(folder, ".git").absolute()):  # noqa: PTH112
        env["GIT_COMMON_DIR"] = str(store)  # or a `commondir` file that an agent wrote would name the configuration
    safe = ["--no-optional-locks", *(part for setting in _SAFE for part in ("-c", setting))]
    try:
        process = subprocess.Popen(
            ["git", "-C", str(folder), *safe, *args],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # so that ssh can't ask the server's terminal for a password
        )
    except FileNotFoundError:
        raise GitError("git is not installed on the server.") from None
    except OSError as error:
        raise GitError(f"git can't be started: {error.strerror}.") from None
    with process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise GitError(f"git {args[0]} took more than {seconds} seconds.") from None
    if process.returncode:
        raise GitError(f"git: {shorten(errors, 400)}")
    return output.removesuffix("\n")
