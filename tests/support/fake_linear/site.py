"""GraphQL and OAuth over HTTP. A client's id is its workspace's organization id, and consent is given at once."""

import base64
import hashlib
import json
import secrets
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from graphql import execute, parse, validate

from tests.support.fake_linear.schema import schema
from tests.support.fake_linear.workspace import Workspace

LOST_ANSWER = "The operation is carried out, and the connection is dropped."


def failure(status, code, **headers):
    return status, {"errors": [{"message": code.title(), "extensions": {"code": code}}]}, headers


def rate_limit(seconds, kind="requests"):
    reset = str(int((time.time() + seconds) * 1000))
    return failure(400, "RATELIMITED", **{f"x-ratelimit-{kind}-remaining": "0", f"x-ratelimit-{kind}-reset": reset})


@dataclass
class Grant:
    """What one consent led to. Its refresh token works once."""

    workspace: Workspace
    asked: dict
    code: str = field(default_factory=secrets.token_hex)
    access: str = ""
    refresh: str = ""
    refreshes: int = 0
    lifetime: int = 86_399
    before_refresh: object = None
    """Called first. It may give a reply in place of the tokens."""

    def issue(self):
        self.code, self.access, self.refresh = "", f"lin_oauth_{secrets.token_hex()}", secrets.token_hex()
        return 200, {"access_token": self.access, "refresh_token": self.refresh, "expires_in": self.lifetime}, {}

    def revoke(self):
        self.access = self.refresh = ""


class LinearSite(ThreadingHTTPServer):
    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url, self.workspaces, self.grants = f"http://127.0.0.1:{self.server_port}", [], []
        self.refused = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def new_workspace(self):
        self.workspaces.append(Workspace())
        return self.workspaces[-1]

    def authorize(self, asked):
        workspace = next(each for each in self.workspaces if each.organization["id"] == asked["client_id"])
        assert (asked["response_type"], asked["scope"], asked["code_challenge_method"]) == (
            "code",
            "read,write",
            "S256",
        )
        self.grants.append(grant := Grant(workspace, asked))
        return (
            302,
            {},
            {"location": f"{asked['redirect_uri']}?{urlencode({'code': grant.code, 'state': asked['state']})}"},
        )

    def token(self, form):
        for grant in (each for each in self.grants if each.asked["client_id"] == form["client_id"]):
            if form["grant_type"] == "refresh_token" and form["refresh_token"] == grant.refresh:
                if reply := grant.before_refresh and grant.before_refresh():
                    return reply
                grant.refreshes += 1
                return grant.issue()
            if form["grant_type"] == "authorization_code" and form["code"] == grant.code:
                proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
                expected = (grant.asked["code_challenge"], grant.asked["redirect_uri"])
                if (proof.decode().rstrip("="), form["redirect_uri"]) == expected:
                    return grant.issue()
        return 400, {"error": "invalid_grant"}, {}

    def revoke(self, form):
        if grant := next((each for each in self.grants if form["token"] in (each.access, each.refresh)), None):
            if grant.workspace.down:
                return 503, {}, {}
            grant.revoke()
        return 200 if grant else 400, {}, {}

    def graphql(self, authorization, body):
        holders = {each.key: each for each in self.workspaces}
        holders |= {f"Bearer {each.access}": each.workspace for each in self.grants if each.access}
        if not (workspace := holders.get(authorization)):
            self.refused.append(authorization)
            return failure(401, "AUTHENTICATION_ERROR")
        if errors := validate(schema(), document := parse(body["query"])):
            return 400, {"errors": [error.formatted for error in errors]}, {}
        with workspace.lock:
            workspace.operations.append(name := document.definitions[0].name.value)
            met = next((each for each in workspace.failures if each[0] == name), None)
            if met:
                workspace.failures.remove(met)
            if workspace.down or (met and met[1] is not LOST_ANSWER):
                return met[1] if met else (503, {}, {})
            result = execute(schema(), document, workspace.root(), variable_values=body["variables"])
        return None if met else (200, result.formatted, {})


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        address = urlsplit(self.path)
        self._send(
            self.server.authorize(dict(parse_qsl(address.query))) if address.path == "/oauth/authorize" else None
        )

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if self.path == "/graphql":
            return self._send(self.server.graphql(self.headers["authorization"], json.loads(body)))
        endpoint = {"/oauth/token": self.server.token, "/oauth/revoke": self.server.revoke}[self.path]
        return self._send(endpoint(dict(parse_qsl(body))))

    def _send(self, reply):
        if reply:
            status, body, headers = reply
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())
