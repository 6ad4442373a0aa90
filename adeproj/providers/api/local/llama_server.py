"""Running llama.cpp's `llama-server` for a GGUF file, and starting it again when it dies."""

import asyncio
import logging
import re
import secrets
import shutil
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.providers.catalog.vendors import SMALLEST_WINDOW
from adeproj.providers.protocol import Credentials
from adeproj.sandbox.launcher import Launcher

logger = logging.getLogger(__name__)

DEFAULT_WINDOW = 32_768  # a model's full window can take more memory than its weights
FIRST_PAUSE, LONGEST_PAUSE = 1, 60
HEADER_BYTES = 32 * 1024 * 1024
TUNING_ENV = ("LLAMA_ARG_*", "GGML_*", "CUDA_*", "HIP_*", "OMP_*", "MKL_*", "LD_LIBRARY_PATH")

_TRAINED_WINDOW = re.compile(rb"\.context_length\x04\0\0\0(.{4})", re.DOTALL)  # the key, "uint32", and the value
_COMPLAINT = re.compile(r"^[\d.]+ E (.*)|(.*\berror\b.*)")


class LlamaServer:
    def __init__(self, file: Path, launcher: Launcher, *, window: int | None = None) -> None:
        self.name = file.stem.replace(",", "-")  # a comma separates aliases
        self.window = _window_for(file, window or DEFAULT_WINDOW)
        self._file, self._launcher, self._program = file, launcher, _find_program()
        self._key = secrets.token_hex(24)  # or any web page and any user of this host could use it
        self._port = 0
        self._keeper: asyncio.Task[None] | None = None

    async def start(self, on_ready: Callable[[Credentials], None]) -> None:
        """Returns once the model answers. `on_ready` hears how to reach it, now and after each restart."""
        loaded: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._keeper = asyncio.create_task(self._keep_running(on_ready, loaded))
        await loaded

    async def _keep_running(self, on_ready: Callable[[Credentials], None], loaded: asyncio.Future[None]) -> None:
        pause = FIRST_PAUSE
        while True:
            try:
                async with self._serving() as ended:
                    on_ready(self._credentials())
                    if not loaded.done():
                        loaded.set_result(None)
                    since = time.monotonic()
                    problem = f"llama-server ended with status {await ended}."
                    if time.monotonic() - since > LONGEST_PAUSE:
                        pause = FIRST_PAUSE
            except Exception as error:
                if not loaded.done():
                    loaded.set_exception(error)
                    return
                problem = str(error)
            logger.warning("%s It is started again in %d s.", problem, pause)
            await asyncio.sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE)

    @asynccontextmanager
    async def _serving(self) -> AsyncIterator[asyncio.Task[int]]:
        """A server that has loaded the model, as the task that ends with it."""
        self._port = _free_port(self._port)
        args = [
            *("--model", str(self._file), "--alias", self.name, "--host", "127.0.0.1", "--port", str(self._port)),
            *("--ctx-size", str(self.window), "--parallel", "1"),  # slots would share the window
            *("--jinja", "--no-webui"),
        ]
        env = {"LLAMA_API_KEY": self._key}
        async with self._launcher.running(self._program, args, env=env, inherit=TUNING_ENV, merge_stderr=True) as child:
            complaints: list[str] = []
            ended = asyncio.create_task(_read_to_end(child, complaints))
            try:
                async with httpx.AsyncClient(trust_env=False) as client:
                    while not await self._answers(client):
                        if (await asyncio.wait([ended], timeout=0.1))[0]:
                            cause = "; ".join(complaints) or f"it ended with status {ended.result()}"
                            raise Refusal(f"llama-server could not load {self._file}: {shorten(cause, 500)}.")
                yield ended
            finally:
                ended.cancel()
                await asyncio.wait([ended])

    async def _answers(self, client: httpx.AsyncClient) -> bool:
        with suppress(httpx.HTTPError):
            return (await client.get(f"http://127.0.0.1:{self._port}/health")).is_success
        return False

    def _credentials(self) -> Credentials:
        return {
            "ADE_LOCAL_BASE_URL": f"http://127.0.0.1:{self._port}/v1",
            "ADE_LOCAL_API_KEY": self._key,
            "ADE_LOCAL_CONTEXT_WINDOW": str(self.window),
        }


async def _read_to_end(child: asyncio.subprocess.Process, complaints: list[str]) -> int:
    """Only the first errors are kept: they name the cause. They are shown only if no chat ever reached the server."""
    assert child.stdout is not None
    async for line in child.stdout:
        if len(complaints) < 2 and (found := _COMPLAINT.match(line.decode(errors="replace"))):
            complaints.append((found[1] or found[2] or "").strip())
    return await child.wait()


def _window_for(file: Path, wanted: int) -> int:
    try:
        with file.open("rb") as model:
            header = model.read(HEADER_BYTES)
    except OSError as error:
        raise Refusal(f"The model {file} can't be read: {error.strerror}.") from None
    if not header.startswith(b"GGUF"):
        raise Refusal(f"{file} is not a GGUF file. Download the model in that format: its name ends in .gguf.")
    trained = int.from_bytes(found[1], "little") if (found := _TRAINED_WINDOW.search(header)) else wanted
    if trained < SMALLEST_WINDOW:
        raise Refusal(f"{file} has a window of {trained} tokens. Choose a model with at least {SMALLEST_WINDOW}.")
    return min(trained, wanted)


def _find_program() -> Path:
    if found := shutil.which("llama-server"):
        return Path(found)
    raise Refusal(
        "--local-model needs llama.cpp's llama-server, which is not on the PATH. "
        "Install it with `brew install llama.cpp` or `conda install -c conda-forge llama.cpp`."
    )


def _free_port(last: int) -> int:
    """The last one if it is still free, so that a turn that is being retried finds the server again."""
    try:
        with socket.create_server(("127.0.0.1", last)) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        if not last:
            raise
        return _free_port(0)
