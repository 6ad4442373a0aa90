import json
import socket
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from adeproj.core.system.sockets import short_address

Json = dict[str, Any]


class NoServer(ConnectionError):
    """Nothing listens on the socket, or the server has gone."""


class Refused(Exception):
    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code
        """Such as `invalid_argument` or `not_found`."""


class Connection:
    def __init__(
        self, path: Path, token: str | None = None, *, patience: float | None = None, buffer_events: bool = True
    ) -> None:
        """Without a token, it acts as the first admin. A server that takes over `patience` seconds to greet is none."""
        self._socket, self._ids, self._pushed = socket.socket(socket.AF_UNIX), count(1), deque[Json]()
        self._socket.settimeout(patience)
        self._lines = self._socket.makefile("rb")
        try:
            with short_address(path) as address:
                self._socket.connect(address)
        except OSError as error:
            self.close()
            raise NoServer(f"No server is running on {path} ({error.strerror}).") from None
        try:
            self.info: Json = self.request(
                "ade/initialize", {"clientName": "adeproj.client", "token": token, "bufferEvents": buffer_events}
            )
        except Exception:
            self.close()
            raise
        self._socket.settimeout(None)

    def close(self) -> None:
        self._lines.close()
        self._socket.close()

    def request(self, method: str, params: Json) -> Any:
        key = next(self._ids)
        with suppress(OSError):  # the read tells why
            self._socket.sendall(
                json.dumps({"jsonrpc": "2.0", "id": key, "method": method, "params": params}).encode() + b"\n"
            )
        while (message := self._read()).get("id", 0) not in (key, None):
            if "method" in message:
                self._pushed.append(message)
        if error := message.get("error"):
            raise Refused(error["message"], error.get("data", {}).get("code", "command_failed"))
        return message["result"]

    def command(self, action: str, args: Json, project_id: str | None = None) -> Json:
        """Any of the server's, by its whole name. An embedded runtime has only `personalChats.*`."""
        group, _, name = action.partition(".")
        if group == "personalChats":
            reply = self.request("personalChats.call", {"action": name, "args": args})
        else:
            reply = self.request("commands.call", {"action": action, "args": args, "projectId": project_id})
        result: Json = reply["result"]
        return result

    def pushed(self, subscription_id: str) -> Iterator[Json]:
        while True:
            mine = next((each for each in self._pushed if each["params"]["subscriptionId"] == subscription_id), None)
            if mine is None:
                if "method" in (message := self._read()):
                    self._pushed.append(message)
                continue
            self._pushed.remove(mine)
            if mine["method"] == "runtime/subscriptionEnded":
                raise Refused(mine["params"]["reason"], "subscription_ended")
            yield mine["params"]

    def unsubscribe(self, subscription_id: str) -> None:
        with suppress(NoServer, Refused, ValueError):  # it has ended with the connection
            self.request("chat.unsubscribeEvents", {"subscriptionId": subscription_id})
        self._pushed = deque(each for each in self._pushed if each["params"]["subscriptionId"] != subscription_id)

    def _read(self) -> Json:
        with suppress(OSError):
            if (line := self._lines.readline()).endswith(b"\n"):
                message: Json = json.loads(line)
                return message
        raise NoServer("The server has stopped.")
