"""An MCP server that is a command. It runs in a sandbox of its own, so that no shell sees its credentials."""

import asyncio
import itertools
import json
from contextlib import suppress
from pathlib import Path

from adeproj.core.wire import Json
from adeproj.providers.host_config import StdioServer
from adeproj.providers.sandboxing import own_settings
from adeproj.sandbox.confinement import Needs
from adeproj.sandbox.launcher import Launcher

_ENDED = {"error": {"code": -32603, "message": "The MCP server has ended, or did not start."}}
_UNKNOWN_METHOD = {"error": {"code": -32601, "message": "Method not found"}}


class UsersStdioServer(StdioServer):
    """One from the user's own settings, which may name a folder of its own to run in."""

    cwd: Path | None = None


def launcher_for(server: StdioServer, chats: Launcher) -> Launcher:
    """Return a launcher that shows the server its program and the files that it names, and shows nobody else."""
    folders = (server.cwd,) if isinstance(server, UsersStdioServer) and server.cwd else ()
    return chats.beside(own_settings.with_what_they_name(Needs(files=folders), server.dump()))


class LocalServer:
    """Carries JSON-RPC to the server's pipes. It starts at once, since some programs begin a turn without waiting."""

    def __init__(self, server: StdioServer, launcher: Launcher, cwd: Path) -> None:
        self._server = server
        self._launcher = launcher
        self._cwd = cwd
        self._outbox: asyncio.Queue[Json] = asyncio.Queue()
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._numbers = itertools.count(1)
        self._greeting: Json | None = None
        self._has_answered = False
        self._running = asyncio.create_task(self._run())

    @property
    def has_died(self) -> bool:
        """Whether it has ended after it had worked."""
        return self._has_answered and self._running.done()

    async def exchange(self, message: Json) -> Json | None:
        """Send a message, and return its reply if it is a request."""
        method = message.get("method")
        if "id" not in message or method is None:
            if method not in (None, "notifications/cancelled"):  # that names the caller's id, and not ours
                self._outbox.put_nowait(message)
            return None
        if method != "initialize":
            return await self._ask(message) | {"id": message["id"]}
        # A program that restarts greets it again, which some servers refuse. It may ask the program nothing.
        if not (self._greeting and "result" in self._greeting):
            self._greeting = await self._ask(message | {"params": message.get("params", {}) | {"capabilities": {}}})
        return self._greeting | {"id": message["id"]}

    async def close(self) -> None:
        self._running.cancel()
        await asyncio.gather(self._running, return_exceptions=True)

    async def _ask(self, request: Json) -> Json:
        number = next(self._numbers)
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._outbox.put_nowait(request | {"id": number})
        try:
            await asyncio.wait([reply, self._running], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            cancelled = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}
            self._outbox.put_nowait(cancelled)
            raise
        finally:
            del self._waiting[number]
        return reply.result() if reply.done() else {"jsonrpc": "2.0", **_ENDED}

    async def _run(self) -> None:
        server = self._server
        launcher = launcher_for(server, self._launcher)
        program, *args = [server.command, *server.args]
        if isinstance(server, UsersStdioServer) and server.cwd:  # a sandbox starts each program in its workspace
            program, args = "env", ["--chdir", str(server.cwd), program, *args]
        async with launcher.running(Path(program), args, cwd=self._cwd, env=server.env) as process:
            assert process.stdin and process.stdout
            writing = asyncio.create_task(self._write_to(process.stdin))
            try:
                async for line in process.stdout:
                    with suppress(ValueError):  # some servers log to stdout
                        self._read(json.loads(line))
            finally:
                writing.cancel()

    async def _write_to(self, stdin: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError):
            while True:
                stdin.write(f"{json.dumps(await self._outbox.get())}\n".encode())
                await stdin.drain()

    def _read(self, message: object) -> None:
        match message:
            case {"id": asked, "method": method}:
                reply = {"result": {}} if method == "ping" else _UNKNOWN_METHOD
                self._outbox.put_nowait({"jsonrpc": "2.0", "id": asked, **reply})
            case dict({"id": int(number)}) if number in self._waiting and not self._waiting[number].done():
                self._has_answered = True
                self._waiting[number].set_result(message)
