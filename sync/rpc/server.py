"""The socket. Whoever can open it is an admin, so only the server's own account can."""

import asyncio
import socket
from pathlib import Path

from filelock import FileLock, Timeout

from adeproj.core.background import loop
from adeproj.core.errors import Refusal
from adeproj.core.limits import LARGEST_RPC_MESSAGE
from adeproj.core.system.sockets import short_address
from sync.rpc.connection import Connection
from sync.rpc.methods import Profile, RunCli

RETRY_SECONDS = 2


class Listener:
    def __init__(self, path: Path, profile: Profile, run_cli: RunCli | None = None) -> None:
        self._path, self._profile, self._run_cli = path, profile, run_cli
        self._lock = FileLock(f"{path}.lock", mode=0o600, thread_local=False)

    async def listen(self) -> bool:
        """False if another process has the socket."""
        try:
            self._lock.acquire(blocking=False)
            listener = self._bound()
        except Timeout:
            return False
        except OSError as error:
            raise Refusal(f"Can't listen on {self._path}: {error.strerror or error}.") from None
        self._server = await asyncio.start_unix_server(self._serve, sock=listener, limit=LARGEST_RPC_MESSAGE)
        return True

    def listen_when_free(self) -> None:
        """Of several servers on one host, one has the socket, and another takes over when that stops."""

        async def wait() -> None:
            while not await self.listen():  # noqa: ASYNC110
                await asyncio.sleep(RETRY_SECONDS)

        if not loop.wait_for(self.listen()):
            loop.submit(wait())

    def remove(self) -> None:
        if self._lock.is_locked:
            self._path.unlink(missing_ok=True)

    def _bound(self) -> socket.socket:
        if self._path.is_socket():
            self._path.unlink()
        listener = socket.socket(socket.AF_UNIX)
        with short_address(self._path) as address:
            listener.bind(address)
        self._path.chmod(0o600)  # nobody can connect before it listens
        return listener

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await Connection(reader, writer, self._profile, self._run_cli).serve()
