"""JSON-RPC over a process's pipes. Codex's own SDK answers requests on its only reader, so an interrupt would wait."""

import asyncio
import itertools
import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from adeproj.core.text import shorten
from adeproj.core.wire import Json
from adeproj.providers.errors import ProviderError

logger = logging.getLogger(__name__)


class Rejected(ProviderError):
    """Codex answered a request with an error."""


class Rpc:
    def __init__(
        self,
        process: asyncio.subprocess.Process,
        on_notification: Callable[[str, Json], None],
        on_request: Callable[[str, Json], Awaitable[Json]],
    ) -> None:
        assert process.stdin and process.stdout
        self._stdin, self._stdout = process.stdin, process.stdout
        self._on_notification, self._on_request = on_notification, on_request
        self._ids = itertools.count()
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._answering: set[asyncio.Task[None]] = set()
        self._reader: asyncio.Future[Any] = asyncio.create_task(self._read())

    @property
    def alive(self) -> bool:
        return not self._reader.done()

    async def call(self, method: str, params: Json) -> Any:
        number = next(self._ids)
        self._replies[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params})
        reply = await self.unless_it_dies(self._replies[number])
        if "error" in reply:
            raise Rejected(f"Codex refused {method}: {shorten(reply['error']['message'], 500)}")
        return reply["result"]

    def notify(self, method: str) -> None:
        self._send({"method": method})

    async def unless_it_dies(self, awaited: asyncio.Future[Json]) -> Json:
        await asyncio.wait([awaited, self._reader], return_when=asyncio.FIRST_COMPLETED)
        if not awaited.done():
            self._reader.result()
            raise ProviderError("Codex stopped unexpectedly. `ade doctor` checks it.")
        return awaited.result()

    def abandon_requests(self) -> None:
        for task in self._answering:
            task.cancel()

    async def close(self) -> None:
        self.abandon_requests()
        self._reader.cancel()
        await asyncio.gather(self._reader, return_exceptions=True)

    def _send(self, message: Json) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(json.dumps(message).encode() + b"\n")

    async def _read(self) -> None:
        async for line in self._stdout:
            message = json.loads(line)
            if "method" not in message:
                self._replies.pop(message["id"]).set_result(message)
            elif "id" not in message:
                self._on_notification(message["method"], message.get("params") or {})
            else:
                self._answering.add(task := asyncio.create_task(self._answer(message)))
                task.add_done_callback(self._answering.discard)

    async def _answer(self, request: Json) -> None:
        """Codex takes an error for a no."""
        reply: Json = {"error": {"code": -32603, "message": "The server did not allow this."}}
        try:
            reply = {"result": await self._on_request(request["method"], request["params"])}
        except ProviderError:
            pass
        except Exception:
            logger.exception("Could not answer Codex's %s", request["method"])
        finally:
            self._send({"id": request["id"], **reply})
