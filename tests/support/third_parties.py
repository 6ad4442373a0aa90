"""A mail server and a webhook on loopback, which keep what they are sent."""

import asyncio
import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.support.product import free_port

UNKNOWN = "nobody@example.com"


class Mailbox:
    def __init__(self, **options):
        self.reset()
        self._server = Controller(self, hostname="127.0.0.1", port=free_port(), server_hostname="mail", **options)
        self.address = f"127.0.0.1:{self._server.port}"
        self.url = f"smtp://{self.address}"

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *failure):
        self._server.stop()

    def reset(self):
        self.envelopes, self.answer = [], "250 OK"

    @property
    def mails(self):
        return [email.message_from_bytes(each.content, policy=email.policy.default) for each in self.envelopes]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address == UNKNOWN:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        """`answer` may also be "hang up" or "stall", each after the mail was taken."""
        if not self.answer.startswith("5"):
            self.envelopes.append(envelope)
        if self.answer == "hang up":
            server.transport.abort()
        while self.answer == "stall":  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return self.answer


class Webhook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.posts, self.status = f"http://127.0.0.1:{self.server_port}/hooks/s3cret", [], 200
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(self.server.status)
        self.send_header("content-length", "0")
        self.end_headers()
