import os
import subprocess
from pathlib import Path

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten

TIMEOUT_SECONDS = 30


class GitError(Refusal):
    code = "git_failed"


def git(folder: Path, *args: str) -> str:
    """Read from a repository, without running the programs that its configuration may name."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    safe = ["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *safe, *args],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except FileNotFoundError:
        raise GitError("git is not installed on the server.") from None
    except OSError as error:
        raise GitError(f"git can't be started: {error.strerror}.") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {args[0]} took more than {TIMEOUT_SECONDS} seconds.") from None
    if done.returncode:
        raise GitError(f"git: {shorten(done.stderr, 400)}")
    return done.stdout.removesuffix("\n")
