"""Running a project's services. Each has a sandbox of its own, so that all of a chat's processes share one."""

import asyncio
import shutil
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.sandbox.launcher import Launcher
from adeproj.sandbox.provision import Service

START_SECONDS = 60
KEPT_OUTPUT = 2000
NEEDS_SANDBOX = (
    "The project has services, which need the sandbox for ports of their own. `ade doctor` says why there is none."
)
_READY = b"[The service is ready.]"
_PORT_IS_OPEN = '(exec 3<>"/dev/tcp/127.0.0.1/$PORT")'
_SCRIPT = f"""
export DATA="$HOME/.local/state/services/$0"
mkdir -p "$DATA"
bash -c "$1" &
until bash -c "$2" >/dev/null 2>&1; do
    kill -0 $! 2>/dev/null || exit 1
    sleep 0.05
done
echo '{_READY.decode()}'
wait
"""


class ServiceFailed(Refusal):
    code = "service_failed"


@asynccontextmanager
async def running(service: Service, sandbox: Launcher) -> AsyncIterator[None]:
    """Start the service, and enter the block once it is ready."""
    bash = Path(shutil.which("bash") or "/bin/bash")
    arguments = ["-c", _SCRIPT, service.name, service.command, service.ready or _PORT_IS_OPEN]
    async with sandbox.running(bash, arguments, env={"PORT": str(service.port)}, merge_stderr=True) as process:
        output = bytearray()
        if not await _becomes_ready(process, output):
            said = sandbox.provision.mask.apply(output.decode(errors="replace"))
            cause = shorten(said[-KEPT_OUTPUT // 4 :], KEPT_OUTPUT) or f"Nothing listens on port {service.port}."
            raise ServiceFailed(f"The service {service.name} did not start. {cause}")
        draining = asyncio.create_task(_drain(process))
        try:
            yield
        finally:
            draining.cancel()
            await asyncio.wait([draining])


async def _becomes_ready(process: Process, output: bytearray) -> bool:
    assert process.stdout
    try:
        async with asyncio.timeout(START_SECONDS):
            while chunk := await process.stdout.read(65536):
                output[:] = output[-KEPT_OUTPUT:] + chunk
                if _READY in output:
                    return True
    except TimeoutError:
        pass
    return False


async def _drain(process: Process) -> None:
    """Read and drop its log, since a full pipe would stop it."""
    assert process.stdout
    while await process.stdout.read(65536):
        pass
