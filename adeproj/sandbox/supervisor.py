"""Stands between the server and an agent program, and sees to it that nothing the program started is left behind.

It ends all of its descendants when the program exits, when it is told to stop, and when the server is gone. It also
keeps them within their `quota`. It starts with every command, so psutil is imported only when it is needed, which for
most commands is never.
"""

import ctypes
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from contextlib import chdir, suppress
from fnmatch import fnmatchcase
from pathlib import Path

PLAN_VARIABLE = "ADE_LAUNCH_PLAN"
HELD_BACK = "ADE_PASS_"
"""Before the name of a project's variable, which is for the program and not for its supervisor."""
PR_SET_CHILD_SUBREAPER = 36
WATCH_SECONDS = 0.25
WEIGH_SECONDS = 1
GRACE_SECONDS = 1
ANY_TIME = -1
"""In the stamp of a watched file that may be written, but not replaced."""
MOST_HELD_OPEN = 200
FIRST_TO_BE_ENDED = "1000"


def main() -> int:
    plan = json.loads(os.environ[PLAN_VARIABLE])
    plan |= json.loads(Path(plan["more"]).read_bytes()) if "more" in plan else {}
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
    signal.signal(signal.SIGALRM, _Watch(plan["server"], plan.get("watched", {}), plan["quota"]))
    try:
        signal.setitimer(signal.ITIMER_REAL, WATCH_SECONDS, WATCH_SECONDS)
        program = subprocess.Popen(
            [*wrapper, plan["program"], *sys.argv[1:]],
            env=env,
            pass_fds=list(doors),
            preexec_fn=lambda: _limit(plan["quota"]["threads"]),
        )
        while (ended := os.wait())[0] != program.pid:
            pass
        status = os.waitstatus_to_exitcode(ended[1])
        return status if status >= 0 else 128 - status
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _end_descendants()


def _limit(threads: int) -> None:
    """Make the program the first that the kernel ends for lack of memory, and bound the threads that it can add."""
    with suppress(OSError, ValueError):  # other systems have no such files
        Path("/proc/self/oom_score_adj").write_text(FIRST_TO_BE_ENDED)
        running = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])  # the limit counts them too
        _, allowed = resource.getrlimit(resource.RLIMIT_NPROC)
        most = running + threads if allowed == resource.RLIM_INFINITY else min(running + threads, allowed)
        resource.setrlimit(resource.RLIMIT_NPROC, (most, most))


class _Watch:
    """The handler of the timer's signal."""

    def __init__(self, server: int, files: dict[str, list[int]], quota: dict[str, int]) -> None:
        self._server = server
        self._files = files
        self._quota = quota
        for path in list(files)[:MOST_HELD_OPEN]:  # or a new file in its place could get the same inode
            with suppress(OSError):
                os.open(path, os.O_PATH)
        self._next_weighing = time.monotonic() + WEIGH_SECONDS

    def __call__(self, *_: object) -> None:
        if os.getppid() != self._server:
            sys.exit(1)
        if any(_has_changed(Path(path), stamp) for path, stamp in self._files.items()):
            sys.exit("Stopped, because a file that is hidden from agents was changed from outside. Run it again.")
        if time.monotonic() >= self._next_weighing:
            self._next_weighing = float("inf")  # the signal may come again meanwhile
            self._weigh()
            self._next_weighing = time.monotonic() + WEIGH_SECONDS

    def _weigh(self) -> None:
        import psutil

        descendants = psutil.Process().children(recursive=True)
        if len(descendants) > (most := self._quota["processes"]):
            sys.exit(f"Stopped, because it had more than {most} processes. ADE_AGENT_PROCESSES sets that limit.")
        sizes = dict.fromkeys(descendants, 0)
        for process in descendants:
            with suppress(psutil.Error):
                memory = process.memory_info()
                sizes[process] = memory.rss - getattr(memory, "shared", 0)
        if sum(sizes.values()) > (megabytes := self._quota["megabytes"]) * 2**20:
            with suppress(OSError, psutil.Error):
                max(sizes, key=sizes.__getitem__).kill()
                notice = f"A process was ended, since they used over {megabytes} MB. ADE_AGENT_MEMORY_MB sets that.\n"
                os.write(sys.stderr.fileno(), notice.encode())


def _has_changed(file: Path, stamp: list[int]) -> bool:
    with suppress(OSError):
        found = file.stat()
        return stamp not in ([found.st_ino, found.st_mtime_ns], [found.st_ino, ANY_TIME])
    return True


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
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:  # without a child, there is no descendant
        return
    import psutil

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
