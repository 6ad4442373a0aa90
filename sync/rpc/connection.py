"""One client's messages: a line each, or framed by Content-Length. Replies take the form of the request."""

import asyncio
import json
import logging

from adeproj.core.errors import Refusal
from adeproj.core.limits import LARGEST_RPC_MESSAGE
from adeproj.core.wire import Json
from sync.rpc.methods import INTERNAL, INVALID_REQUEST, PARSE_ERROR, Methods, Profile, RpcError, RunCli

logger = logging.getLogger(__name__)

LARGEST_BATCH, MOST_AT_ONCE = 100, 16
_LENGTH = b"content-length:"


class Connection:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, profile: Profile, run_cli: RunCli | None
    ) -> None:
        self._reader, self._writer, self._framed = reader, writer, False
        self._methods = Methods(
            profile, lambda method, params: self._send({"jsonrpc": "2.0", "method": method, "params": params}), run_cli
        )
        self._room = asyncio.Semaphore(MOST_AT_ONCE)

    async def serve(self) -> None:
        """Requests run side by side, once the first has been answered."""
        try:
            async with asyncio.TaskGroup() as running:
                while (message := await self._read()) is not None:
                    await self._room.acquire()
                    answering = running.create_task(self._answer(message))
                    if not self._methods.is_initialized:
                        await answering
        except* ConnectionError:
            pass
        finally:
            self._methods.close()
            self._writer.close()

    async def _read(self) -> bytes | None:
        try:
            while not (line := await self._reader.readline()).strip():
                if not line:
                    return None
            self._framed = line[: len(_LENGTH)].lower() == _LENGTH
            if not self._framed:
                return line
            if not 0 <= (length := int(line[len(_LENGTH) :])) <= LARGEST_RPC_MESSAGE:
                raise ValueError
            while (await self._reader.readline()).strip():
                pass
            return await self._reader.readexactly(length)
        except (ValueError, asyncio.IncompleteReadError):
            await self._send(_failure(None, RpcError(PARSE_ERROR, "The message is cut off, or larger than 64 MiB.")))
            return None

    async def _answer(self, message: bytes) -> None:
        answered = asyncio.Event()
        try:
            if reply := await self._reply_to_all(message, answered):
                await self._send(reply)
        finally:
            answered.set()
            self._room.release()

    async def _reply_to_all(self, message: bytes, answered: asyncio.Event) -> Json | list[Json] | None:
        try:
            parsed = json.loads(message)
        except (ValueError, RecursionError):
            return _failure(None, RpcError(PARSE_ERROR, "The message is not JSON."))
        if not isinstance(parsed, list):
            return await self._reply_to(parsed, answered)
        if not 0 < len(parsed) <= LARGEST_BATCH:
            return _failure(None, RpcError(INVALID_REQUEST, f"A batch has from 1 to {LARGEST_BATCH} requests."))
        return [reply for request in parsed if (reply := await self._reply_to(request, answered))]

    async def _reply_to(self, request: object, answered: asyncio.Event) -> Json | None:
        if not (
            isinstance(request, dict) and request.get("jsonrpc") == "2.0" and isinstance(request.get("method"), str)
        ):
            key = request.get("id") if isinstance(request, dict) else None
            return _failure(key, RpcError(INVALID_REQUEST, 'A request needs "jsonrpc": "2.0" and a method.'))
        key = request.get("id")
        try:
            result = await self._methods.call(request["method"], request.get("params") or {}, answered)
            reply = {"jsonrpc": "2.0", "id": key, "result": result}
        except RpcError as error:
            reply = _failure(key, error)
        except Refusal as refusal:
            reply = _failure(key, RpcError.named(refusal.code, str(refusal)))
        except Exception:
            logger.exception("An RPC call failed")
            reply = _failure(key, RpcError(INTERNAL, "The server failed to do this. Its log has the details."))
        return reply if "id" in request else None

    async def _send(self, message: object) -> None:
        body = json.dumps(message, separators=(",", ":")).encode()
        self._writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) if self._framed else body + b"\n")
        await self._writer.drain()


def _failure(key: object, error: RpcError) -> Json:
    return {"jsonrpc": "2.0", "id": key, "error": error.body}
