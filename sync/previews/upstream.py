"""The connection from the door to an app."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp
from yarl import URL

from adeproj.core.errors import InvalidArgument, Refusal
from adeproj.core.system.sockets import short_address

LONGEST_HEADER = 64 * 1024
CLOSE_SECONDS = 1


class BadGateway(Refusal):
    status = 502


@asynccontextmanager
async def client_for(socket: str) -> AsyncIterator[aiohttp.ClientSession]:
    """Give a client that reaches nothing but this socket, and that changes nothing by itself."""
    with short_address(Path(socket)) as address:
        client = aiohttp.ClientSession(
            connector=aiohttp.UnixConnector(address),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            timeout=aiohttp.ClientTimeout(),  # none, since a stream may be silent for long
            max_field_size=LONGEST_HEADER,
        )
        try:
            yield client
        except aiohttp.ClientConnectorError:
            raise BadGateway(
                "The app can't be reached. It has just stopped, or it runs on another machine than this web server."
            ) from None
        except (aiohttp.ClientError, OSError):
            raise BadGateway("The app gave no proper answer. Its log may say why.") from None
        finally:
            with suppress(TimeoutError):  # closing waits for the app to read what is left, which it may never do
                await asyncio.wait_for(client.close(), CLOSE_SECONDS)


def url_of(scope: Mapping[str, Any]) -> URL:
    """Return the request's path and query, exactly as the browser wrote them."""
    path = scope["raw_path"].decode("latin-1")
    if not path.startswith("/"):
        raise InvalidArgument("The request must name a path.")
    query = scope["query_string"].decode("latin-1")
    return URL.build(scheme="http", host="localhost", path=path, query_string=query, encoded=True)
