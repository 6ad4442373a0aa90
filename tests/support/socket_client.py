import base64
import functools
import gzip
import json
import time

import pytest
from jsonschema import Draft202012Validator
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from sync.protocol.frame_schema import schema


@functools.cache
def validator(root):
    return Draft202012Validator({"$ref": f"#/$defs/{root}", "$defs": schema()["$defs"]})


class Socket:
    """A native client of `/sync`. The first frame of each type that it gets must fit the published schema."""

    def __init__(self, product, **options):
        self._opening = connect(f"ws://127.0.0.1:{product.port}/sync", proxy=None, max_size=None, **options)
        self._checked = set()

    def __enter__(self):
        self.connection = self._opening.__enter__()
        return self

    def __exit__(self, *error):
        self._opening.__exit__(None, None, None)

    def send(self, kind, payload, **fields):
        self.connection.send(json.dumps({"version": 1, "type": kind, "payload": payload, **fields}))

    def frame(self, *kinds):
        """The next frame of one of these kinds, inflated."""
        deadline = time.monotonic() + 60  # for all frames, since heartbeats never stop
        while True:
            frame = json.loads(self.connection.recv(timeout=deadline - time.monotonic()))
            if frame["compression"] == "gzip":
                frame["payload"] = json.loads(gzip.decompress(base64.b64decode(frame["payload"])))
            if frame["type"] not in self._checked:
                self._checked.add(frame["type"])
                validator("FromServer").validate(frame)
            if frame["type"] in kinds:
                return frame
            if frame["type"] == "heartbeat" and frame["payload"]["kind"] == "ping":
                self.send("heartbeat", {"kind": "pong"})

    def receive(self, *kinds):
        return self.frame(*kinds)["payload"]

    def close_code(self):
        """Reads to the end, and answers nothing."""
        with pytest.raises(ConnectionClosed) as closed:
            while True:
                self.connection.recv(timeout=60)
        return closed.value.rcvd and closed.value.rcvd.code

    def hello(self, token):
        self.send("hello", {"auth": {"kind": "bootstrap", "token": token}})
        return self.receive("hello_ok", "hello_error")

    def subscribe(self, cto, **options):
        self.send("chat_subscribe", {"sessionId": cto.session_id, **options}, projectId=cto.project_id)
        return self.receive("chat_subscribe", "error")

    def envelopes_until(self, sequence):
        envelopes = [self.receive("chat_event")]
        while envelopes[-1]["sequence"] < sequence:
            envelopes.append(self.receive("chat_event"))
        return envelopes
