"""Asking the server's package managers about their indexes. They run in an empty folder, never in the repository."""

import os
import re
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from adeproj.sandbox.filesystem import toolchains

SECONDS = 20
_NO_DOWNLOADS = {"COREPACK_ENABLE_NETWORK": "0", "GOTOOLCHAIN": "local", "COLUMNS": "1000"}


def ask(*command: str, plainly: bool = False) -> str:
    """Return what a command prints, or nothing if it fails. With `plainly`, it lacks the account's own settings."""
    with _empty_folder() as folder, suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(
            command,
            cwd=folder,
            env=_environment(folder, plainly=plainly),
            input="",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
            check=True,
        )
        return done.stdout.strip()
    return ""


def first_host_wanted(command: Sequence[str], files: Mapping[str, str]) -> str:
    """Return the `host:port` to which a package manager turns first, for one that can't be asked in words.

    It is given these files, and a proxy that notes the request and passes nothing on.
    """
    with _empty_folder() as folder, socket.create_server(("127.0.0.1", 0)) as listener, suppress(OSError):
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        proxy = f"http://127.0.0.1:{listener.getsockname()[1]}"
        env = _environment(folder, plainly=True) | dict.fromkeys(("https_proxy", "HTTPS_PROXY"), proxy)
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            command, cwd=folder, env=env, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        ) as process:
            try:
                return _first_request(listener, process)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    return ""


def _first_request(listener: socket.socket, process: subprocess.Popen[bytes]) -> str:
    deadline = time.monotonic() + SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if select.select([listener], [], [], 0.05)[0]:
            with listener.accept()[0] as connection:
                connection.settimeout(SECONDS)
                found = re.match(rb"CONNECT ([!-~]+)", connection.recv(4096))
                return found[1].decode() if found else ""
    return ""


@contextmanager
def _empty_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        yield Path(name)


def _environment(folder: Path, *, plainly: bool) -> dict[str, str]:
    bare = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(folder), **toolchains.manager_variables()}
    return (bare if plainly else dict(os.environ)) | _NO_DOWNLOADS
