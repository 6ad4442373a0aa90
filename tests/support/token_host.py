"""A vendor's host for renewing logins, behind an HTTPS proxy on loopback. Each refresh token works once."""

import json
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from adeproj.providers.catalog.vendors import TOKEN_HOSTS


class TokenHost(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.authority = folder / "authority.crt"
        self.tls = _tls_for(folder, self.authority)
        self.valid = "refresh-token-0"
        self.access_token = "renewed-access-token"
        self.presented = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def env(self):
        trust = dict.fromkeys(("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CURL_CA_BUNDLE"), str(self.authority))
        return {"HTTPS_PROXY": f"http://127.0.0.1:{self.server_port}", **trust}

    def handle_error(self, request, client_address):
        pass  # programs hang up


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        if self.path.removesuffix(":443") not in TOKEN_HOSTS:
            return self.send_error(403)
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as secure:
            return _Handler(secure, self.client_address, self.server)

    def do_POST(self):
        token = json.loads(self.rfile.read(int(self.headers["content-length"])))["refresh_token"]
        self.server.presented.append(token)
        if token != self.server.valid:
            return self._answer(400, {"error": "invalid_grant"})
        self.server.valid = renewed = f"refresh-token-{len(self.server.presented)}"
        time.sleep(1)  # so that a second program comes meanwhile
        tokens = {"access_token": self.server.access_token, "refresh_token": renewed}
        return self._answer(200, tokens | {"expires_in": 28800, "scope": "user:inference"})

    def _answer(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


def _tls_for(folder, authority):
    new = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    names = ",".join(f"DNS:{host}" for host in TOKEN_HOSTS)
    signed = ["-CA", authority, "-CAkey", "authority.key", "-addext", "basicConstraints=CA:FALSE"]
    for arguments in (
        ["-subj", "/CN=authority", "-keyout", "authority.key", "-out", authority],
        ["-subj", "/CN=host", "-keyout", "host.key", "-out", "host.crt", "-addext", f"subjectAltName={names}", *signed],
    ):
        subprocess.run([*new, *arguments], cwd=folder, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "host.crt", folder / "host.key")
    return context
