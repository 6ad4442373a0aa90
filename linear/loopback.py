"""Taking Linear's answer on this machine's port 19836, for as long as a sign-in waits for one."""

import threading
from contextlib import closing, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from django.db import DatabaseError, connection
from django.template.loader import render_to_string

from adeproj.core.errors import Conflict, Refusal
from adeproj.projects.access import Member
from linear import oauth
from linear.models import SignIn

PORT = 19836
CALLBACK = f"http://127.0.0.1:{PORT}{oauth.CALLBACK_PATH}"
_lock = threading.Lock()
_listening = threading.Event()


def start(owner: Member) -> tuple[SignIn, str]:
    with _lock:
        sign_in, url = oauth.start(owner, CALLBACK)
        if not _listening.is_set():
            try:
                server = _Server(("127.0.0.1", PORT), _Handler)
            except OSError:
                sign_in.delete()
                raise Conflict(f"Port {PORT} is in use, perhaps by a sign-in that waits in another process.") from None
            _listening.set()
            threading.Thread(target=_listen, args=(server,), name="linear-sign-in", daemon=True).start()
    return sign_in, url


def _listen(server: ThreadingHTTPServer) -> None:
    while True:
        server.handle_request()
        with _lock, suppress(DatabaseError), closing(connection):
            if not oauth.awaited_at(CALLBACK).exists():
                server.server_close()
                _listening.clear()
                return


class _Server(ThreadingHTTPServer):
    timeout = 0.5


class _Handler(BaseHTTPRequestHandler):
    timeout = 10

    def do_GET(self) -> None:
        if (address := urlsplit(self.path)).path != oauth.CALLBACK_PATH:
            return self.send_error(HTTPStatus.NOT_FOUND)
        status, problem = 200, ""
        try:
            oauth.finish(SignIn.objects.filter(redirect_uri=CALLBACK), dict(parse_qsl(address.query)))
        except Refusal as refusal:
            status, problem = refusal.status, str(refusal)
        finally:
            connection.close()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(render_to_string("linear_loopback.html", {"problem": problem}).encode())
        return None

    def log_message(self, format: str, *args: object) -> None:
        """The address holds the code."""
