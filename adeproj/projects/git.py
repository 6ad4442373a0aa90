import os
import shutil
import signal
import subprocess
from pathlib import Path

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.sandbox import own_git

TIMEOUT_SECONDS = 30
_SAFE = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "core.useReplaceRefs=false", "log.showSignature=false")


class GitError(Refusal):
    code = "git_failed"


def git(folder: Path, *args: str, writes_refs: bool = False) -> str:
    """In a checkout. Where there is a sandbox, it runs in one."""
    return _run(own_git.wrapper(folder, _program(), writes_refs=writes_refs), folder, args, {}, TIMEOUT_SECONDS)


def unconfined_git(
    folder: Path, *args: str, env: dict[str, str] | None = None, seconds: float = TIMEOUT_SECONDS
) -> str:
    """With the account's own settings. Only for reading configuration, or in a folder that no agent can write."""
    return _run([], folder, args, env or {}, seconds)


def _program() -> Path:
    if not (found := shutil.which("git")):
        raise GitError("git is not installed on the server.")
    return Path(found).absolute()


def _run(wrapper: list[str], folder: Path, args: tuple[str, ...], env: dict[str, str], seconds: float) -> str:
    names = ("PATH", "LANG") if wrapper else os.environ
    env = {name: os.environ[name] for name in names if name in os.environ and not name.startswith("GIT_")} | env
    if os.path.isdir(store := Path(folder, ".git").resolve()):  # noqa: PTH112
        env["GIT_COMMON_DIR"] = str(store)  # or a `commondir` file that an agent wrote would name the configuration
    settings = (*_SAFE, "safe.directory=*") if wrapper else _SAFE
    safe = ["--no-optional-locks", *(part for setting in settings for part in ("-c", setting))]
    try:
        process = subprocess.Popen(
            [*wrapper, str(_program()), "-C", str(folder.resolve()), *safe, *args],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # so that ssh can't ask the server's terminal for a password
        )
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
