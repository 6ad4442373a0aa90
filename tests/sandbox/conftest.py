import asyncio
import json
import os
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

import pytest

from adeproj.sandbox.confined import Sandbox
from adeproj.sandbox.confinement import Confinement, Needs
from adeproj.sandbox.launcher import Launcher
from tests.support import mcp_stock
from tests.support.repos import make_repo


class Machine:
    """A user's home, a server's state and a project, with sandboxes straight on the launcher."""

    def __init__(self, folder, runner):
        self.folder, self.wait_for, self.sandboxes = folder, runner.run, []
        self.user, self.state, self.lane = folder / "user", folder / "state", make_repo(folder / "shop")
        self.user.mkdir()

    def sandbox(self, needs=None, *, extra_paths=(), **confinement):
        self.state.mkdir(parents=True, exist_ok=True)
        usual = {"workspace": self.lane, "writable": True, "home": self.state / "homes/one"}
        launcher = Launcher(self.state, extra_paths=extra_paths)
        self.sandboxes.append(Sandbox(launcher, Confinement(**usual | confinement), needs or Needs()))
        return self.sandboxes[-1]

    def run(self, script, sandbox=None):
        """What it prints."""

        async def output(sandbox):
            async with sandbox.running(Path("/bin/sh"), ["-c", script], merge_stderr=True) as process:
                return (await asyncio.wait_for(process.communicate(b""), 60))[0].decode().strip()

        return self.wait_for(output(sandbox or self.sandbox()))

    def succeeding(self, commands, sandbox=None):
        """Those of the commands that work, in one launch."""
        lines = [f"({command}) >/dev/null 2>&1 && echo {number}" for number, command in enumerate(commands)]
        *numbers, last = self.run("\n".join([*lines, "echo end"]), sandbox).splitlines()
        assert last == "end", last
        return [commands[int(number)] for number in numbers]

    def plant(self, path, text="planted-secret", mode=0o644):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)
        return path


@contextmanager
def open_machine(folder):
    path = os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath])
    env = {"PATH": path, "HOME": str(folder / "user"), "LANG": "C.UTF-8"}
    with mock.patch.dict(os.environ, env, clear=True), asyncio.Runner() as runner:
        yield (machine := Machine(folder, runner))
        for sandbox in machine.sandboxes:
            runner.run(sandbox.close())


@pytest.fixture
def machine(sandbox_works, tmp_path):
    with open_machine(tmp_path) as machine:
        yield machine


class _Site(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.path, {name.lower(): text for name, text in self.headers.items()}, body))
        if self.path == "/stock":
            return self._answer_as_mcp(json.loads(body or "{}"))
        self.send_response(429 if self.path.endswith("/busy") else 200)
        self.send_header("retry-after", "7")
        self.end_headers()
        self.wfile.write(self.server.answer)
        return None

    do_POST = do_GET

    def do_CONNECT(self):
        """As a proxy would, with itself at the other end."""
        self.server.requests.append((self.path, dict(self.headers), b""))
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def _answer_as_mcp(self, request):
        self.send_response(200 if "id" in request else 202 if request else 405)
        self.send_header("content-type", "application/json")
        self.end_headers()
        if "id" in request:
            self.wfile.write(json.dumps(mcp_stock.reply_to(request)).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def site():
    """A web server on the machine's loopback, which notes what it is asked."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Site) as server:
        server.requests, server.answer, server.place = [], b"hello", f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
