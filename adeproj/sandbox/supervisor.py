"""Stands between the server and an agent program, and sees to it that nothing the program started is left behind.

It ends all of its descendants when the program exits, when it is told to stop, and when the server is gone.
"""

import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import chdir, suppress
from fnmatch import fnmatchcase
from pathlib import Path

import psutil

PLAN_VARIABLE = "ADE_LAUNCH_PLAN"
HELD_BACK = "ADE_PASS_"
"""Before the name of a project's variable, which is for the program and not for its supervisor."""
PR_SET_CHILD_SUBREAPER = 36
WATCH_SECONDS = 0.25
GRACE_SECONDS = 1


def main() -> int:
    plan = json.loads(os.environ[PLAN_VARIABLE])
    env = {
        name: value
        for name, value in os.environ.items()
        if _matches(name, plan["keep"]) and not _matches(name, plan.get("drop", []))
    }
    env |= {name.removeprefix(HELD_BACK): env.pop(name) for name in list(env) if name.startswith(HELD_BACK)}
    doors = {_listener(Path(path)): port for port, path in plan.get("doors", {}).items()}
    wrapper = [*plan["wrapper"], ",".join(f"{fd}:{port}" for fd, port in doors.items())] if "wrapper" in plan else []
    with suppress(PermissionError):  # it was started in a group of its own already
        os.setsid()  # a kill of the server's process group must leave someone to clean up
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # daemons become our children, not init's
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    signal.signal(signal.SIGALRM, lambda *_: _watch(plan["server"], plan.get("watched", {})))
    try:
        signal.setitimer(signal.ITIMER_REAL, WATCH_SECONDS, WATCH_SECONDS)
        program = subprocess.Popen([*wrapper, plan["program"], *sys.argv[1:]], env=env, pass_fds=list(doors))
        while (ended := os.wait())[0] != program.pid:
            pass
        status = os.waitstatus_to_exitcode(ended[1])
        return status if status >= 0 else 128 - status
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _end_descendants()


def _watch(server: int, files: dict[str, list[int]]) -> None:
    if os.getppid() != server:
        sys.exit(1)
    for path, stamp in files.items():
        with suppress(OSError):
            found = Path(path).stat()
            if [found.st_ino, found.st_mtime_ns] == stamp:
                continue
        sys.exit("Stopped, because the checkout's git configuration was changed from outside. Run it again.")


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _listener(path: Path) -> int:
    """It is made out here, so that nothing in the sandbox can choose what the server connects to."""
    path.unlink(missing_ok=True)
    with chdir(path.parent), socket.socket(socket.AF_UNIX) as listener:  # the whole path may be too long
        listener.bind(path.name)
        listener.listen()
        return listener.detach()


def _end_descendants() -> None:
    for number in (signal.SIGTERM, *[signal.SIGKILL] * 3):  # again, since they may have forked meanwhile
        descendants = psutil.Process().children(recursive=True)
        if not descendants:
            return
        for process in descendants:
            with suppress(psutil.Error):
                process.send_signal(number)
        psutil.wait_procs(descendants, timeout=GRACE_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
