import os
import shutil
import signal
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from adeproj.core.errors import InvalidArgument, Refusal
from adeproj.core.text import shorten
from adeproj.sandbox import git_config, own_git

TIMEOUT_SECONDS, WRITING_SECONDS = 30, 600
_SAFE = git_config.NO_UPKEEP | {
    "core.editor": "true",
    "core.fsmonitor": "false",
    "core.hooksPath": "/dev/null",
    "core.quotePath": "false",
    "core.useReplaceRefs": "false",
    "log.showSignature": "false",
}


class GitError(Refusal):
    code = "git_failed"

    def __init__(self, message: str, *, exit_status: int | None = None, output: str = "") -> None:
        super().__init__(message)
        self.exit_status, self.output = exit_status, output


def git(folder: Path, *args: str, writes: own_git.Writes | None = None, opening: Iterable[Path] = ()) -> str:
    """In a checkout. Where there is a sandbox, it runs in one, to which `opening` adds folders."""
    wrapper = own_git.wrapper(folder, _program(), writes, opening)
    settings = git_config.author(folder) | {"commit.gpgSign": "false"} if writes else {}
    return _run(wrapper, folder, args, {}, settings, WRITING_SECONDS if writes else TIMEOUT_SECONDS)


def unconfined_git(
    folder: Path, *args: str, env: dict[str, str] | None = None, seconds: float = TIMEOUT_SECONDS
) -> str:
    """With the account's own settings. Only for reading configuration, or in a folder that no agent can write."""
    return _run([], folder, args, env or {}, {}, seconds)


def succeeds(folder: Path, *args: str) -> bool:
    with suppress(GitError):
        git(folder, *args)
        return True
    return False


def commit_of(folder: Path, name: str) -> str:
    """Empty if there is none."""
    with suppress(GitError):
        return git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return ""


def is_ancestor(folder: Path, earlier: str, later: str) -> bool:
    return succeeds(folder, "merge-base", "--is-ancestor", earlier, later)


def branch_ref(folder: Path, name: str) -> str:
    """A branch's full name, which git can take neither for an option nor for an expression."""
    ref = f"refs/heads/{name}"
    if name in ("HEAD", "@") or name.startswith(("-", "refs/")) or not succeeds(folder, "check-ref-format", ref):
        raise InvalidArgument(f"{name!r} is not a branch's name.")
    return ref


def _program() -> Path:
    if not (found := shutil.which("git")):
        raise GitError("git is not installed on the server.")
    return Path(found).absolute()


def _run(
    wrapper: list[str], folder: Path, args: Sequence[str], env: dict[str, str], settings: dict[str, str], seconds: float
) -> str:
    names = ("PATH", "LANG") if wrapper else os.environ
    env = {name: os.environ[name] for name in names if name in os.environ and not name.startswith("GIT_")} | env
    if os.path.isdir(store := Path(folder, ".git").resolve()):  # noqa: PTH112
        env["GIT_COMMON_DIR"] = str(store)  # or a `commondir` file that an agent wrote would name the configuration
    settings = settings | _SAFE | ({"safe.directory": "*"} if wrapper else {})
    safe = ["--no-optional-locks", *(part for key, value in settings.items() for part in ("-c", f"{key}={value}"))]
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
        raise GitError(f"git: {shorten(errors or output, 400)}", exit_status=process.returncode, output=output)
    return output.removesuffix("\n")
