"""A GitHub on loopback: its APIs for pull requests and checks, its storage for logs, and git over HTTP."""

import base64
import hashlib
import json
import os
import re
import subprocess
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support import github_api
from tests.support.github_repository import ApiError, Repository

__all__ = ("PAGE", "TOKEN", "ApiError", "GitHubSite")

TOKEN = "dummy-github-token"
PAGE = 2  # whatever is asked for, so that every list has pages


class _Server(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()


class Storage(_Server):
    """The other host, to which GitHub redirects for a log. Its addresses are signed, so it wants no credential."""

    def __init__(self):
        super().__init__(_StorageHandler)
        self.files = {}
        self.credentials_seen = []

    def offer(self, text):
        path = f"/logs?signature={uuid.uuid4().hex}"
        self.files[path] = text.encode()
        return f"{self.url}{path}"


class GitHubSite(_Server):
    def __init__(self, folder):
        self.folder = folder
        self.repositories = {}
        self.lock = threading.RLock()
        self.storage = Storage()
        super().__init__(_Handler)

    def __exit__(self, *failure):
        self.storage.__exit__()
        super().__exit__()

    def new_repository(self, owner="team"):
        name = f"{owner}/shop-{len(self.repositories) + 1}"
        return self.repositories.setdefault(name, Repository(self, name))


class _QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def _send(self, status, headers, data):
        self.send_response(status)
        for name, value in (headers | {"content-length": str(len(data))}).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):  # a client may have read enough
            self.wfile.write(data)


class _StorageHandler(_QuietHandler):
    def do_GET(self):
        if credential := self.headers.get("authorization"):
            self.server.credentials_seen.append(credential)
            return self._send(403, {}, b"")
        return self._send(200, {"content-type": "text/plain"}, self.server.files[self.path])


class _Handler(_QuietHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if address.path == "/api/graphql":
            name, parts = github_api.repository_named_in(json.loads(body)["variables"]), None
        elif found := re.fullmatch(r"/api/v3/repos/([^/]+/[^/]+)((?:/.*)?)", address.path):
            name, parts = found[1], found[2].split("/")[1:]
        else:
            return self._git(address, body)
        if not (repository := self.server.repositories.get(name)):
            return self._send(404, {}, b'{"message": "Not Found"}')
        try:
            with self.server.lock:
                status, reply, headers = self._api(repository, parts, dict(parse_qsl(address.query)), body)
        except ApiError as error:
            status, reply, headers = error.reply
        data = reply.encode() if isinstance(reply, str) else json.dumps(reply).encode()
        if (self.command, status) == ("GET", 200):
            headers["etag"] = f'"{hashlib.sha256(data).hexdigest()}"'
            if self.headers.get("if-none-match") == headers["etag"]:
                status, data = 304, b""
        repository.answered.append(status)
        return self._send(status, headers, data)

    do_POST = do_PATCH = do_PUT = do_GET

    def _api(self, repository, parts, query, body):
        if not self.headers.get("authorization", "").startswith(f"Bearer {TOKEN}"):
            raise ApiError(401, "Bad credentials")
        if repository.failures:
            raise repository.failures.pop(0)
        if parts is not None:
            github_api.check_permission(repository, self.command, parts)
        if self.command == "GET":
            return self._read(repository, parts, query)
        writes = len(repository.writes)
        if parts is None:
            status, reply = 200, github_api.graphql(repository, **json.loads(body))
        else:
            status, reply = github_api.write(repository, self.command, parts, json.loads(body))
        if repository.lost_answers and len(repository.writes) > writes:
            repository.lost_answers -= 1
            raise ApiError(502, "Bad gateway")
        return status, reply, {}

    def _read(self, repository, parts, query):
        reply, key = github_api.read(repository, parts, query, self.headers["accept"])
        if isinstance(reply, github_api.Redirect):
            return 302, "", {"location": reply}
        if not isinstance(reply, list):
            return 200, reply, {}
        end = (page := int(query.get("page", 1))) * PAGE
        following = f"{self.server.url}{urlsplit(self.path).path}?{urlencode(query | {'page': page + 1})}"
        items, links = reply[end - PAGE : end], {"link": f'<{following}>; rel="next"'} if len(reply) > end else {}
        return 200, {key: items} if key else items, links

    def _git(self, address, body):
        login = base64.b64decode(self.headers.get("authorization", "").removeprefix("Basic ")).decode()
        if not login.startswith(f"x-access-token:{TOKEN}"):
            return self._send(401, {"www-authenticate": "Basic"}, b"")
        if repository := self.server.repositories.get(address.path[1:].partition(".git/")[0]):
            for pull in repository.pulls:  # so that refs/pull/ is up to date
                repository.pull(pull["number"])
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "token-owner",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": address.path,
            "QUERY_STRING": address.query,
            "CONTENT_TYPE": self.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("content-encoding", ""),
        }
        output = subprocess.run(["git", "http-backend"], env=env, input=body, capture_output=True).stdout
        head, _, data = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self._send(int(headers.pop("Status", "200")[:3]), headers, data)
