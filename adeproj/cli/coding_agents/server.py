"""Running commands on a server: on this machine through its socket, or anywhere through REST."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from http.client import HTTPException
from pathlib import Path
from typing import Self
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from adeproj.client import Connection, NoServer, Refused
from adeproj.client.connection import Json

REPLY_SECONDS = 300
BATCH_MESSAGES = 1000
BATCH_CHARACTERS = 300_000


@dataclass(frozen=True)
class Server:
    address: str
    """A URL, or the path of the socket."""
    token: str | None = field(repr=False)
    project_id: str | None = None

    @property
    def is_remote(self) -> bool:
        return not self.address.startswith("/")

    def in_project(self, project_id: str) -> Self:
        return replace(self, project_id=project_id)

    def call(self, action: str, args: Json) -> Json:
        """Return a command's result, or raise `NoServer` or `Refused`."""
        if self.is_remote:
            return self._post(action, args)
        with closing(Connection(Path(self.address), self.token)) as connection:
            return connection.command(action, args, self.project_id)

    def _post(self, action: str, args: Json) -> Json:
        body = json.dumps({"args": args, "projectId": self.project_id}).encode()
        request = Request(f"{self.address}/api/v1/commands/{action}", body, {"Content-Type": "application/json"})
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            reply = json.loads(_body_of(request))
            if not reply["ok"]:
                raise Refused(reply["error"]["message"], reply["error"]["code"])
            return dict(reply["result"])
        except (OSError, HTTPException) as error:
            raise NoServer(f"{self.address} can't be reached ({getattr(error, 'reason', error)}).") from None
        except (ValueError, LookupError, TypeError):
            raise NoServer(f"What answers at {self.address} is not an adeproj server.") from None


def batches_of(messages: Iterable[Json]) -> Iterator[list[Json]]:
    """Yield the messages in lists that fit one request."""
    batch: list[Json] = []
    room = BATCH_CHARACTERS
    for message in messages:
        if batch and (len(batch) == BATCH_MESSAGES or len(message["text"]) > room):
            yield batch
            batch = []
            room = BATCH_CHARACTERS
        batch.append(message)
        room -= len(message["text"])
    if batch:
        yield batch


def _body_of(request: Request) -> bytes:
    try:
        with urlopen(request, timeout=REPLY_SECONDS) as response:
            return bytes(response.read())
    except HTTPError as refusal:
        with refusal:
            return refusal.read()
