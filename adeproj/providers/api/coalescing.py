"""Joining a stream's text deltas before the vendors' libraries see them, since those spend 0.2 ms on each."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any

import httpx2
from pydantic_ai.models import create_async_httpx2_client
from pydantic_core import from_json, to_json

from adeproj.core.background.beat import beat

CATCH_UP_SECONDS = 0.025
"""For reading what has gathered. Passed on sooner, the first delta would leave the others to wait a second time."""
_END = b"\n\n"
_VARYING = ("created", "sequence_number", "obfuscation")


def client() -> httpx2.AsyncClient:
    http = create_async_httpx2_client()
    http.event_hooks["response"].append(_coalesce)
    return http


async def _coalesce(response: httpx2.Response) -> None:
    is_plain = "content-encoding" not in response.headers and isinstance(response.stream, httpx2.AsyncByteStream)
    if is_plain and response.headers.get("content-type", "").startswith("text/event-stream"):
        response.stream = _Coalesced(response.stream)  # type: ignore[arg-type]


class _Coalesced(httpx2.AsyncByteStream):
    """From its first text on, the deltas gather unread while the stream rests."""

    def __init__(self, source: httpx2.AsyncByteStream) -> None:
        self._source, self._read, self._arrived = source, bytearray(), asyncio.Event()
        self._reading: asyncio.Task[None] | None = None
        self._resting_until = 0.0

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if self._reading:  # OpenAI's client, having seen the last event, begins anew in order to drain the rest
            await asyncio.wait([self._reading])
            return
        self._reading = reading = asyncio.create_task(self._drain())
        while not reading.done():
            await self._arrived.wait()
            self._arrived.clear()
            if data := self._taken():
                if self._resting_until or any(text for _, _, _, text in _events_in(data)):
                    self._resting_until = beat.end_of_rest()
                yield joined(data)
        yield joined(self._taken())
        reading.result()  # a failure comes after all that was read before it

    async def aclose(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.gather(self._reading, return_exceptions=True)
        await self._source.aclose()

    def _taken(self) -> bytes:
        data, self._read = bytes(self._read), bytearray()
        return data

    def _pass_on_unless_resting(self) -> None:
        """For a delta after which no more came. If the stream rests again, that one has been passed on."""
        if self._resting_until <= time.monotonic():
            self._arrived.set()

    async def _drain(self) -> None:
        loop, has_waited = asyncio.get_running_loop(), asyncio.Event()
        has_waited.set()
        try:
            async for data in self._source:
                self._read += data
                if (rest := self._resting_until - time.monotonic()) > 0:
                    await asyncio.sleep(rest)
                    loop.call_later(CATCH_UP_SECONDS, self._pass_on_unless_resting)
                    # What comes before this task next waits was read before the rest. The socket has the newer deltas.
                    has_waited.clear()
                    loop.call_soon(has_waited.set)
                elif has_waited.is_set():
                    self._arrived.set()
        finally:
            self._arrived.set()


def joined(data: bytes) -> bytes:
    """Whole events that differ only in their text become one. All else, half an event too, is left as it is."""
    *_, rest = data.split(_END)
    runs: list[tuple[bytes, bytes, Any, list[str]]] = []
    for raw, head, body, text in _events_in(data):
        if text is not None and runs and runs[-1][3] and runs[-1][1:3] == (head, body):
            runs[-1][3].append(text)
        else:
            runs.append((raw, head, body, [] if text is None else [text]))
    return b"".join(_written(*run) + _END for run in runs) + rest


def _events_in(data: bytes) -> Iterator[tuple[bytes, bytes, Any, str | None]]:
    """Each as it came; its lines before the data; the data without the text; and the text, if it is a delta."""
    for raw in data.split(_END)[:-1]:
        head, _, line = raw.partition(b"data: ")
        try:
            body = from_json(line)
            holder, key = _place_of_text(body)
        except (ValueError, LookupError):
            yield raw, head, None, None
        else:
            text, holder[key] = holder[key], ""
            yield raw, head, body | {name: 0 for name in _VARYING if name in body}, text


def _place_of_text(body: Any) -> tuple[dict[str, Any], str]:
    match body:
        case {"choices": [{"delta": {"content": str(), **others} as delta, "finish_reason": None}]} if not (
            any(value for name, value in others.items() if name != "role") or body.get("usage")
        ):
            return delta, "content"
        case {"type": "content_block_delta", "delta": {"text": str()} as delta}:
            return delta, "text"
        case {"type": "response.output_text.delta", "delta": str()}:
            return body, "delta"
    raise LookupError


def _written(raw: bytes, head: bytes, body: Any, texts: list[str]) -> bytes:
    if len(texts) <= 1:
        return raw
    holder, key = _place_of_text(first := from_json(raw.partition(b"data: ")[2]))
    holder[key] = "".join(texts)
    return head + b"data: " + to_json(first)
