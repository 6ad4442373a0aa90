"""The embedding model that `make test` downloads, and a hub on loopback that serves it."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tests.support.waiting import until

FOLDER = Path(__file__).parents[2] / ".tools/embedding"
NAME = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
COMMIT = "1" * 40


def caught_up(cto):
    """Wait until a running product's search has taken in all that it was given."""
    until(lambda: not cto.call("cto.getSearchStatus")["pending"], "nothing is pending", 120)


class Hub(ThreadingHTTPServer):
    """It has one model. The second half of each file comes only once `proceed` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _HubHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.proceed = threading.Event()
        self.requests = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """A product that is stopped leaves its download unfinished."""

    def __exit__(self, *exception):
        self.proceed.set()
        self.shutdown()
        super().__exit__(*exception)


class _HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(path)
        name = path.removeprefix(f"/{NAME}/resolve/").partition("/")[2]
        if path == f"/api/models/{NAME}/tree/main":
            listing = [{"type": "file", "path": each, "size": 1, "oid": COMMIT} for each in FILES]
            self.wfile.write(self._begin(200, json.dumps(listing).encode()))
        elif name in FILES:
            content = self._begin(200, (FOLDER / name).read_bytes())
            if self.command == "GET":
                self.wfile.write(content[: len(content) // 2])
                self.server.proceed.wait()
                self.wfile.write(content[len(content) // 2 :])
        else:
            self._begin(404, b"", {"X-Error-Code": "RepoNotFound"})

    do_HEAD = do_GET

    def _begin(self, status, content, headers=None):
        self.send_response(status)
        etag = f'"{hashlib.sha256(content).hexdigest()}"'
        for name, value in {
            "Content-Length": len(content),
            "ETag": etag,
            "X-Repo-Commit": COMMIT,
            **(headers or {}),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        return content

    def log_message(self, *args):
        pass
