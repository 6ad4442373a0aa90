"""Running an app in a sandbox, and finding out when it answers."""

import asyncio
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from adeproj.core.background.racing import first_of
from adeproj.core.errors import Refusal
from adeproj.sandbox.confined import Sandbox
from cto.delegation.checks.processes import NOT_FOUND, shell, to_its_end
from cto.previews.addresses import APP_PORT
from cto.previews.log import Log

START_SECONDS = 120
PROBE_SECONDS = 0.1
READ_SECONDS = 0.01
_PROBE = f"HEAD / HTTP/1.1\r\nHost: localhost:{APP_PORT}\r\nConnection: close\r\n\r\n".encode()
_ENV = {"PORT": str(APP_PORT), "PYTHONUNBUFFERED": "1", "BROWSER": "none"}


class AppFailed(Refusal):
    code = "app_failed"


async def serve(
    sandbox: Sandbox, command: str, *, env: Mapping[str, str], log: Log, on_ready: Callable[[Path], Awaitable[None]]
) -> NoReturn:
    """Run the app until it fails or this is cancelled, and then close the sandbox.

    Once the app answers, `on_ready` gets the Unix socket that leads to it.
    """
    program, *arguments = shell(command)
    try:
        door = sandbox.door_to(APP_PORT)
        # Its input stays open, since some development servers take the end of it for an order to stop.
        async with sandbox.running(Path(program), arguments, env={**_ENV, **env}, merge_stderr=True) as process:
            status = await first_of(_read_to_end(process, log), _wait_for_answer(door))
            if status is None:
                await on_ready(sandbox.door_file)
                status = await _read_to_end(process, log)
    finally:
        await to_its_end(sandbox.close())
    advice = " Its program was not found, so check the project's setup command." if status == NOT_FOUND else ""
    raise AppFailed(f"The run command exited with status {status}.{advice}")


async def _read_to_end(process: Process, log: Log) -> int:
    assert process.stdout
    while chunk := await process.stdout.read(65536):
        log.add(chunk)
        await asyncio.sleep(READ_SECONDS)  # an app that prints without pause must not take the loop from the turns
    return await process.wait()


async def _wait_for_answer(door: str) -> None:
    try:
        async with asyncio.timeout(START_SECONDS):
            while not await _answers(door):  # noqa: ASYNC110
                await asyncio.sleep(PROBE_SECONDS)
    except TimeoutError:
        raise AppFailed(
            f"The app did not answer within {START_SECONDS:g} seconds. "
            f"The run command must serve HTTP on localhost, at the port in $PORT, which is {APP_PORT}."
        ) from None


async def _answers(door: str) -> bool:
    """Tell whether the app gives any HTTP response. The door itself takes connections even while nothing listens."""
    with suppress(OSError, asyncio.IncompleteReadError):
        reader, writer = await asyncio.open_unix_connection(door)
        try:
            writer.write(_PROBE)
            if await reader.readexactly(5) != b"HTTP/":
                return False
            await reader.read(65536)  # or the app would log a broken connection
            return True
        finally:
            writer.close()
    return False
