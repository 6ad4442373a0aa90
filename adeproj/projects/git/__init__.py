import os
import shutil
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from django.conf import settings

from adeproj.core.errors import InvalidArgument, Refusal
from adeproj.core.system import pipes
from adeproj.projects.git import failures as git_failures
from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git import own_git
from adeproj.sandbox.probe import system_program

TIMEOUT_SECONDS, WRITING_SECONDS = 30, 600
LARGEST_OUTPUT = 2**27
"""More than any listing of a repository's files or objects. Content is read with a `most` of its own."""
TITLE = "%<(1000,trunc)%s"
"""The format of a commit's first line, which may be of any length. git pads it with spaces."""
_SAFE = {
    **git_config.NO_UPKEEP,
    **git_config.NO_EDITOR,
    "core.fsmonitor": "false",
    "core.hooksPath": "/dev/null",
    "core.quotePath": "false",
    "core.useReplaceRefs": "false",
    "log.showSignature": "false",
    "submodule.recurse": "false",  # a reset would discard the edits in a submodule
}
# These run no filter, and are frequent. Reading the user's settings would double their time.
_READ_NO_FILE = {
    *("branch", "cat-file", "check-ref-format", "diff-tree", "for-each-ref", "index-pack", "log", "ls-tree"),
    *("merge-base", "pack-objects", "rev-list", "rev-parse", "worktree"),
}

_LEAVE_LOCKS_IF_KILLED = {"commit", "merge", "rebase", "reset", "switch", "update-ref", "worktree"}


class GitError(Refusal):
    code = "git_failed"

    def __init__(self, message: str, *, exit_status: int | None = None, output: str = "") -> None:
        super().__init__(message)
        self.exit_status, self.output = exit_status, output


def git(
    folder: Path,
    *args: str,
    writes: own_git.Writes | None = None,
    opening: Iterable[Path] = (),
    most: int | None = None,
) -> str:
    """Run git in a checkout. Where there is a sandbox, it runs in one, to which `opening` adds folders.

    With `most`, git is stopped after that many bytes, which are returned.
    """
    return _text(git_bytes(folder, *args, writes=writes, opening=opening, most=most))


def git_bytes(
    folder: Path,
    *args: str,
    writes: own_git.Writes | None = None,
    opening: Iterable[Path] = (),
    submodule: Path | None = None,
    stdin: bytes | Path = b"",
    config: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
    most: int | None = None,
) -> bytes:
    """Run git as `git()` does, and return its exact output. `submodule` is a folder of the checkout to run in."""
    opening = list(opening)
    needs_settings = bool(writes) or args[0] not in _READ_NO_FILE or "--filters" in args
    plan = own_git.plan(folder, _program(), writes, opening, settings.SANDBOX_PATHS, needs_settings=needs_settings)
    lfs_config = {} if submodule and writes else plan.lfs_config
    env = git_config.as_environment({**plan.config, **lfs_config, **(config or {})}) | dict(env or {})
    if not submodule:
        env = _own_store(folder) | env
    seconds = WRITING_SECONDS if writes or opening else TIMEOUT_SECONDS
    wrapper = plan.wrapper
    if wrapper and writes and args[0] in _LEAVE_LOCKS_IF_KILLED:
        # The sandbox dies with its parent. This parent outlives a crash of the server, so that git can finish.
        wrapper = [system_program("timeout") or "timeout", "--signal=KILL", str(seconds + 1), *wrapper]
    return _run(wrapper, submodule or folder.resolve(), args, env, seconds, stdin, most)


def unconfined_git(
    folder: Path, *args: str, env: dict[str, str] | None = None, seconds: float = TIMEOUT_SECONDS, stdin: bytes = b""
) -> str:
    """With the account's own settings. Only for reading configuration, or in a folder that no agent can write."""
    return _text(_run([], folder.resolve(), args, _own_store(folder) | (env or {}), seconds, stdin))


def split_fields(output: bytes, separator: str = "\0") -> list[str]:
    """Split git's output. A path among the fields names its file exactly, whatever its encoding."""
    return os.fsdecode(output).split(separator)[:-1]


def join_fields(fields: Iterable[str], separator: str = "\0") -> bytes:
    return os.fsencode("".join(f"{field}{separator}" for field in fields))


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


def _own_store(folder: Path) -> dict[str, str]:
    """Without this variable, a `commondir` file that an agent wrote would name the configuration."""
    store = Path(folder, ".git").resolve()
    return {"GIT_COMMON_DIR": str(store)} if os.path.isdir(store) else {}  # noqa: PTH112


def _text(output: bytes) -> str:
    return output.decode(errors="replace").replace("\r\n", "\n").removesuffix("\n")


def _run(
    wrapper: list[str],
    folder: Path,
    args: Sequence[str],
    env: dict[str, str],
    seconds: float,
    stdin: bytes | Path,
    most: int | None = None,
) -> bytes:
    names = ("PATH", "LANG") if wrapper else os.environ
    env = {name: os.environ[name] for name in names if name in os.environ and not name.startswith("GIT_")} | env
    config = _SAFE | ({"safe.directory": "*"} if wrapper else {})
    safe = ["--no-optional-locks", *(part for key, value in config.items() for part in ("-c", f"{key}={value}"))]
    with stdin.open("rb") if isinstance(stdin, Path) else nullcontext(subprocess.PIPE) as source:
        try:
            process = subprocess.Popen(
                [*wrapper, str(_program()), "-C", str(folder), *safe, *args],
                env=env,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # so that ssh can't ask the server's terminal for a password
            )
        except OSError as error:
            raise GitError(f"git can't be started: {error.strerror}.") from None
    limit = LARGEST_OUTPUT if most is None else most
    with process:
        try:
            output, errors = pipes.communicate(process, b"" if isinstance(stdin, Path) else stdin, seconds, limit)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise GitError(f"git {args[0]} took more than {seconds} seconds.") from None
        if len(output) > limit:
            os.killpg(process.pid, signal.SIGKILL)
            if most is None:
                raise GitError(f"git {args[0]} printed more than {LARGEST_OUTPUT // 2**20} MB.")
            return output[:most]
    if process.returncode:
        message = git_failures.explain(args, _text(errors or output))
        raise GitError(message, exit_status=process.returncode, output=_text(output))
    return output
