"""Django's side of an HTTP request.

Django's own ASGI handler gives each request a new thread, so a new database connection, and moves between that thread
and the loop for every middleware. That cost 13 ms a request. Every view here is synchronous, so one move is enough.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import IO, Any

from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpResponse
from django.http.response import HttpResponseBase

THREADS = 32


class PooledHandler(ASGIHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="ade-http")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        response = await asyncio.get_running_loop().run_in_executor(self._threads, self._respond, scope, body)
        await self.send_response(response, send)

    def _respond(self, scope: dict[str, Any], body: IO[bytes]) -> HttpResponseBase:
        signals.request_started.send(sender=type(self), scope=scope)
        with body:
            request, refusal = self.create_request(scope, body)
            # Closing it hands this thread's database connection back, so a file is read here too.
            with closing(refusal or self.get_response(request)) as response:  # type: ignore[arg-type]
                return _read_whole(response) if response.streaming else response


def _read_whole(streamed: Any) -> HttpResponse:
    response = HttpResponse(b"".join(streamed), status=streamed.status_code, headers=streamed.headers)
    response.cookies = streamed.cookies
    return response
