import json
import time

from websockets.sync.client import connect


class Socket:
    """A native client of `/sync`."""

    def __init__(self, product, **options):
        self._opening = connect(f"ws://127.0.0.1:{product.port}/sync", proxy=None, max_size=None, **options)

    def __enter__(self):
        self.connection = self._opening.__enter__()
        return self

    def __exit__(self, *error):
        self._opening.__exit__(None, None, None)

    def send(self, kind, payload, **fields):
        self.connection.send(json.dumps({"version": 1, "type": kind, "payload": payload, **fields}))

    def receive(self, *kinds):
        """The payload of the next frame of one of these kinds."""
        deadline = time.monotonic() + 60  # for all frames, since heartbeats never stop
        while (frame := json.loads(self.connection.recv(timeout=deadline - time.monotonic())))["type"] not in kinds:
            pass
        return frame["payload"]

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
