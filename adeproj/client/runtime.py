import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from adeproj.client.chats import Chat
from adeproj.client.connection import Connection, NoServer

STOP_SECONDS = 15


class Runtime:
    """An embedded runtime, which ends with the `with` block or with this process."""

    def __init__(self, home: str | Path, *, env: Mapping[str, str] | None = None) -> None:
        """Its chats are kept in `home`. Keys and addresses come from `env` and this process's environment."""
        home = Path(home).expanduser().resolve()
        own = {"ADE_HOME": str(home), "ADE_EMBEDDED_PARENT_PID": str(os.getpid())}
        command = [sys.executable, "-P", "-m", "adeproj", "runtime", "run", "--profile", "embedded"]
        self.process = subprocess.Popen(
            [*command, "--socket", str(home / "ade.sock")],
            env={**os.environ, **(env or {}), **own},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl+C is for the host to handle
        )
        assert self.process.stdout is not None
        with self.process.stdout:
            if not self.process.stdout.readline():
                raise NoServer(f"The runtime exited with {self.process.wait()}. It wrote why to the standard error.")
        self.connection = Connection(home / "ade.sock")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def new_chat(self, provider: str, model: str, **args: Any) -> Chat:
        """With any other arguments of `personalChats.create`."""
        created = self.connection.command("personalChats.create", {"provider": provider, "model": model, **args})
        return self.chat(created["sessionId"])

    def chat(self, session_id: str) -> Chat:
        return Chat(self.connection, session_id)

    def close(self) -> None:
        self.connection.close()
        self.process.terminate()
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
