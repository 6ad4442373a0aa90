"""Telling a request for a preview from one for the server itself."""

from collections.abc import Awaitable, Callable
from typing import Any

from adeproj.core.system import slow_imports
from cto.previews.addresses import address_in

Application = Callable[[Any, Any, Any], Awaitable[None]]


def with_previews(server: Application) -> Application:
    """Return an ASGI application that hands each request on a preview's host to the door, and the rest to `server`."""

    async def application(scope: Any, receive: Any, send: Any) -> None:
        host = next((value for name, value in scope.get("headers", ()) if name == b"host"), b"")
        if address := address_in(host.decode("latin-1")):
            door = await slow_imports.load("sync.previews.door")  # most servers never need its HTTP client
            await door.serve(address, scope, receive, send)
        else:
            await server(scope, receive, send)

    return application
