"""The process in which the `bash` tool's commands run, so that they share a sandbox with what earlier ones started.

The launcher starts it. It reads each request as a line of JSON and prints each result as one, until its input ends.
It starts with most commands, so it imports little.
"""

import ctypes
import json
import os
import select
import signal
import subprocess
import sys
import time
from _thread import start_new_thread
from contextlib import suppress

LONGEST_OUTPUT = 1024 * 1024
LONGEST_LOG = 8 * 1024 * 1024
CHUNK = 65536
POLL_SECONDS = 0.05
LINGER_SECONDS = 0.1
"""How long a command's helpers, such as a `tee`, get for their last output."""
PR_SET_CHILD_SUBREAPER = 36


class Output:
    """What a command prints. If it is too long, the middle is left out."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._note = ""

    def add(self, chunk: bytes) -> None:
        self._data += chunk
        if len(self._data) > LONGEST_OUTPUT:
            del self._data[LONGEST_OUTPUT // 2 : -LONGEST_OUTPUT // 2]
            self._note = "\n[The middle of this output was left out.]"

    def __str__(self) -> str:
        return self._data.decode(errors="replace") + self._note


class Commands:
    def __init__(self) -> None:
        self._groups: set[int] = set()
        self._logs: list[str] = []

    def run(self, command: list[str], seconds: float) -> dict[str, object]:
        """Run a command until it exits, without waiting for what it leaves in the background."""
        pipe, far_end = os.pipe()
        streams = {"stdin": subprocess.DEVNULL, "stdout": far_end, "stderr": far_end}
        process = subprocess.Popen(command, start_new_session=True, **streams)  # type: ignore[call-overload]
        os.close(far_end)
        self._groups.add(process.pid)
        output = Output()
        deadline = time.monotonic() + seconds
        is_open = True
        while process.poll() is None and time.monotonic() < deadline:
            if is_open:
                is_open = _read(pipe, output, POLL_SECONDS)
            else:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
        status = process.poll()
        if status is None:
            _kill_group(process.pid)
            process.wait()
        elif status < 0:
            status = 128 - status
        is_open = is_open and _read(pipe, output, LINGER_SECONDS)
        if not is_open:
            os.close(pipe)
        log = self._log(pipe) if is_open else None
        return {"status": status, "output": str(output), "log": log, "hasBackground": self._has_background()}

    def end(self) -> None:
        for group in self._groups:
            _kill_group(group)
        for log in self._logs:
            with suppress(OSError):
                os.unlink(log)  # noqa: PTH108

    def _log(self, pipe: int) -> str:
        """Keep reading, since a background process would stall on a full pipe, and die of a closed one."""
        import tempfile  # noqa: PLC0415

        file, path = tempfile.mkstemp(prefix="background-", suffix=".log")
        self._logs.append(path)
        start_new_thread(_copy, (pipe, file))
        return path

    def _has_background(self) -> bool:
        has_children = True
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            has_children = False
        self._groups = set(filter(_is_alive, self._groups))
        return has_children or bool(self._groups)


def _read(pipe: int, output: Output, seconds: float) -> bool:
    """Read for this long, or to the end. Tell whether the pipe is still open."""
    deadline = time.monotonic() + seconds
    while ready := select.select([pipe, sys.stdin], [], [], max(deadline - time.monotonic(), 0))[0]:
        if sys.stdin in ready:  # no request comes during another, so the server has hung up
            sys.exit(0)
        if not (chunk := os.read(pipe, CHUNK)):
            return False
        output.add(chunk)
        if time.monotonic() > deadline:
            break
    return True


def _copy(pipe: int, file: int) -> None:
    while chunk := os.read(pipe, CHUNK):
        with suppress(OSError):  # a full disk must not stall the process
            if os.lseek(file, 0, os.SEEK_END) > LONGEST_LOG:
                os.ftruncate(file, 0)
                os.lseek(file, 0, os.SEEK_SET)
                os.write(file, b"[The earlier output was dropped.]\n")
            os.write(file, chunk)
    os.close(pipe)
    os.close(file)


def _is_alive(group: int) -> bool:
    with suppress(OSError):
        os.killpg(group, 0)
        return True
    return False


def _kill_group(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGKILL)


def main() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that a daemon counts as a child
    signal.signal(signal.SIGTERM, lambda *_: None)  # an agent's `pkill python` is meant for its own server
    commands = Commands()
    try:
        for line in sys.stdin:
            sys.stdout.write(json.dumps(commands.run(**json.loads(line))) + "\n")
            sys.stdout.flush()
    finally:
        commands.end()


if __name__ == "__main__":
    main()
