"""A scripted model on loopback. It speaks three wire formats, and is as strict about history as the vendors are."""

import base64
import json
import re
import socket
import struct
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import dropwhile
from typing import Literal

from tests.support import dialects, wire_formats

SYSTEM_ROLES = ("system", "developer")
WINDOWS = {"alpha": 128_000, "beta": 128_000, "tiny": 8192}
ANY_REQUEST_IS_A_TURN = "gamma"
ENCODED_IMAGE = re.compile(r'(?:"data:image/\w+;base64,|"data": ")([\w+/=]+)"')
TOO_LONG = (
    400,
    {"error": {"code": "context_length_exceeded", "message": "prompt is too long: 300000 tokens > 200000"}},
)


@dataclass
class Reply:
    text: str | list[str] = "Understood."
    """A list gives the deltas."""
    calls: list[tuple[str, dict]] = field(default_factory=list)
    call_id: str | None = None
    thinking: str = ""
    delay: float = 0
    """Between deltas."""
    hold: threading.Event | None = None
    """The stream stays open after its last delta until this is set."""
    error: tuple[int, dict] | None = None
    retry_after: int | None = None
    input_tokens: int | None = None
    lingers: float = 0
    """Seconds between the end of the stream and that of the connection."""
    garbage: bytes = b""
    """Written after the last delta."""
    finish: Literal["stop", "length", "refusal"] = "stop"
    fault: Literal["unanswered", "empty", "closed", "reset", "error frame"] | None = None
    """The first two come before any event. The others follow the last delta, or half of a call's arguments."""
    headers: dict[str, str] = field(default_factory=dict)
    """Of an error."""
    call_chunks: list[list[dict]] = field(default_factory=list)
    """For Chat Completions: each chunk's `tool_calls`, as they are."""
    reasoning_details: list[dict] = field(default_factory=list)
    """For Chat Completions, one a chunk, as OpenRouter sends them."""
    reports_usage: bool = True

    @property
    def deltas(self):
        return [] if self.calls or self.call_chunks else [self.text] if isinstance(self.text, str) else self.text


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def system(self):
        given = [message["content"] for message in self._messages if message.get("role") in SYSTEM_ROLES]
        system = self.body.get("system") or self.body.get("instructions") or given[0]
        return system if isinstance(system, str) else "\n".join(block["text"] for block in system)

    @property
    def conversation(self):
        """All but the system prompt, as text."""
        return json.dumps([*dropwhile(lambda m: m.get("role") in SYSTEM_ROLES, self._messages)], ensure_ascii=False)

    @property
    def images(self):
        return [base64.b64decode(encoded) for encoded in ENCODED_IMAGE.findall(self.text)]

    @property
    def size(self):
        """In characters, without the images, which vendors don't count as text."""
        return len(ENCODED_IMAGE.sub("", self.text))

    @property
    def tools(self):
        return dialects.tool_names(self.body)

    @property
    def is_turn(self):
        """Summaries, whether ours or a runtime's own, lack the server's tools. So does every request of Pi's."""
        return any(name.endswith("askUser") for name in self.tools) or self.body["model"] == ANY_REQUEST_IS_A_TURN

    @property
    def is_review(self):
        return not self.is_turn and "You review a change that a coding agent made" in self.text

    @property
    def _messages(self):
        return self.body.get("messages") or [item for item in self.body["input"] if "tools" not in item]


def _take(script, request):
    index = next((i for i, (cue, _) in enumerate(script) if cue in request.conversation), None)
    return None if index is None else script.pop(index)[1]


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, handler=None):
        super().__init__(("127.0.0.1", 0), handler or ModelHandler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self._lock = threading.Lock()
        self._holds = []
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        for hold in self._holds:
            hold.set()
        self.requests, self.rejections, self._script, self._holds = [], [], [], []
        self.summary = Reply("The model's own summary.")
        self._review_script = []
        self.listing = [{"id": name, "max_model_len": window} for name, window in WINDOWS.items()]
        self.image_refusal = None
        """The error for every request that holds an image."""

    def on(self, cue, *replies):
        """Give these replies, once each, to the next requests of a turn that contain the cue."""
        self._script += [(cue, reply) for reply in replies]

    def on_review(self, cue, *replies):
        """The same for the reviewer's requests, to which it otherwise answers that it has found nothing."""
        self._review_script += [(cue, reply) for reply in replies]

    def reviews(self, cue=""):
        return [request for request in self.requests if request.is_review and cue in request.conversation]

    def hold(self):
        self._holds.append(threading.Event())
        return self._holds[-1]

    def turns(self, cue=""):
        return [request for request in self.requests if request.is_turn and cue in request.conversation]

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            if problem := wire_formats.BY_PATH[request.path].problem(request.body):
                self.rejections.append(problem)
                return Reply(error=(400, {"error": {"message": problem}}))
            if self.image_refusal and request.images:
                return Reply(error=self.image_refusal)
            if request.size / 4 > WINDOWS.get(request.body["model"], 1e9):
                return Reply(error=TOO_LONG)
            if request.is_review:
                return _take(self._review_script, request) or Reply('{"findings": []}')
            if not request.is_turn:
                return self.summary
            return _take(self._script, request) or Reply()

    def tokens_of(self, request):
        return request.size // 4

    def handle_error(self, request, client_address):
        pass  # interrupted turns hang up


class ModelHandler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        if self.path == "/v1/responses":  # a gateway that drops WebSockets
            return
        self._send_json(*((200, {"data": self.server.listing}) if self.path == "/v1/models" else (404, {})))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path.partition("?")[0], {k.lower(): v for k, v in self.headers.items()}, body)
        wire = wire_formats.BY_PATH.get(request.path)
        if wire is None:
            return self._send_json(404, {})
        reply = self.server.reply_to(request)
        tokens = reply.input_tokens or self.server.tokens_of(request)
        if reply.error:
            wait = {} if reply.retry_after is None else {"retry-after": str(reply.retry_after)}
            return self._send_json(*reply.error, headers=reply.headers | wait)
        if reply.fault == "unanswered":
            return None
        if not body.get("stream"):
            return self._send_json(200, wire.whole(body, reply, tokens))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        if reply.fault == "empty":
            return None
        try:
            for event in wire.stream(body, reply, tokens, self._paced(reply)):
                self._send_event(event)
        except wire_formats.BrokenOff:
            return self._break_off(reply, wire)
        if wire is wire_formats.ChatCompletions:
            self.wfile.write(b"data: [DONE]\n\n")
            time.sleep(reply.lingers)
        return None

    def _paced(self, reply):
        for delta in reply.deltas:
            yield delta
            time.sleep(reply.delay)
        self.wfile.write(reply.garbage)
        if reply.hold:
            reply.hold.wait(120)
        if reply.fault and not reply.calls:
            raise wire_formats.BrokenOff

    def _break_off(self, reply, wire):
        if reply.fault == "error frame":
            self._send_event(wire.ERROR_FRAME)
        elif reply.fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()

    def _send_event(self, event):
        name = f"event: {event['type']}\n" if "type" in event else ""
        self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _send_json(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
