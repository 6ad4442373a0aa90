"""The real `ade`, in its own processes, with an empty environment and home."""

import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import psutil

from tests.support.model_server import Reply
from tests.support.repos import make_repo
from tests.support.waiting import until

ALPHA = {"provider": "api", "model": "local/alpha"}
CLAUDE = {"provider": "claude", "model": "anthropic/claude-sonnet-5-5"}
CODEX = {"provider": "codex", "model": "openai/gpt-5.5"}
OPENCODE = {"provider": "opencode", "model": "local/alpha"}
ADE = Path(sys.executable).with_name("ade")
RESIDENT_CLI = Path(__file__).with_name("resident_cli.py")
AGENT_PROGRAMS = Path(__file__).parents[2] / ".tools/agents/node_modules/.bin"
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""For clients of plain HTTP, each of which would otherwise load all the authorities' certificates."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def press_on(page):
    """Return what the button of a sign-in link's page posts."""
    return {"csrfmiddlewaretoken": re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1]}


def model_env(model):
    """Points every runtime at the scripted server."""
    return {
        "ADE_LOCAL_BASE_URL": f"{model.address}/v1",
        "ANTHROPIC_BASE_URL": model.address,
        "ANTHROPIC_API_KEY": "dummy-anthropic-key",
        "OPENAI_BASE_URL": f"{model.address}/v1",
        "OPENAI_API_KEY": "dummy-openai-key",
    }


class Product:
    def __init__(self, folder, env, program=None, forks=None):
        self.folder, self.program, self._forks = folder, program or ADE, forks
        self.home, self.user_home, self.log = folder / "state", folder / "user", folder / "server.log"
        self.user_home.mkdir(parents=True)
        path = os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath, str(AGENT_PROGRAMS)])
        self.env = {"PATH": path, "LANG": "C.UTF-8", "HOME": str(self.user_home), "ADE_HOME": str(self.home)}
        self.env |= {"ADE_EMBEDDING_MODEL": "off", **env}
        self.env.setdefault("ADE_NOTING_SECONDS", "86400")  # or a shared server would call on another test's model
        self.team = "REDIS_URL" in env
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False, verify=NO_CERTIFICATES)
        self.processes, self.token, self._resident = [], None, None
        self._numbers = itertools.count(1)
        self._project_ids = []

    def start(self, *args):
        self.spawn("serve", "--port", str(self.port), *args)
        if self.team:
            self.spawn("worker")
        until(self._healthy, "the server is healthy", 90)
        self.token = self.token or self.run("token", "create").stdout.strip()
        return self

    def spawn(self, *args):
        command = [self.program, *args]
        with self.log.open("ab") as log:
            if self._forks:
                process = self._forks.start(command, self.env, self.folder, self.log)
            else:
                streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                process = subprocess.Popen(command, env=self.env, cwd=self.folder, process_group=0, **streams)
        self.processes.append(process)
        return process

    def kill(self, process=None):
        for victim in [process] if process else list(self.processes):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(victim.pid, signal.SIGKILL)
            victim.wait()
            self.processes.remove(victim)

    def close(self):
        self.kill()
        if self._resident:
            self._resident.communicate()

    def descendants(self):
        return [child for process in self.processes for child in psutil.Process(process.pid).children(recursive=True)]

    def commands(self):
        lines = []
        for process in self.descendants():
            with contextlib.suppress(psutil.NoSuchProcess):
                lines.append(process.cmdline())
        return lines

    def command_lines(self):
        return " ".join(word for line in self.commands() for word in line)

    def run(self, *args):
        command = [self.program, *args]
        if not self._forks:
            return subprocess.run(command, env=self.env, cwd=self.folder, text=True, capture_output=True, timeout=90)
        outputs = [self.folder / f"output-{next(self._numbers)}" for _ in range(2)]
        status = self._forks.start(command, self.env, self.folder, *outputs).wait(90)
        return subprocess.CompletedProcess(command, status, *(each.read_text() for each in outputs))

    def cli(self, *args):
        """What a command that succeeds prints."""
        if not self._resident:
            command, pipes = [sys.executable, RESIDENT_CLI], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._resident = subprocess.Popen(command, env=self.env, cwd=self.folder, text=True, **pipes)
        print(json.dumps(args), file=self._resident.stdin, flush=True)
        status, output, errors = json.loads(self._resident.stdout.readline())
        assert status == 0, errors
        return output.strip()

    def post(self, action, args=None, *, token=None, **fields):
        headers = {"Authorization": f"Bearer {token or self.token}"}
        return self.http.post(f"/api/v1/commands/{action}", json={"args": args or {}, **fields}, headers=headers)

    def call(self, action, args=None, **options):
        reply = self.post(action, args, **options).json()
        assert reply["ok"], reply
        return reply["result"]

    def new_project(self, name="shop"):
        root = make_repo(self.folder / f"repos-{next(self._numbers)}" / name)
        self._project_ids.append(project_id := self.call("projects.add", {"root": str(root)})["id"])
        return Cto(self, project_id, root)

    def remove_projects(self):
        """Remove those that `new_project` made. Where a test has taken one from its owner, that is refused."""
        while self._project_ids:
            reply = self.post("projects.remove", {"id": self._project_ids.pop()})
            assert reply.status_code < 500, reply.text

    def _healthy(self):
        assert all(process.poll() is None for process in self.processes), self.log.read_text()
        with contextlib.suppress(httpx.TransportError):
            return self.http.get("/healthz").status_code == 200


class Cto:
    """One project's CTO, through REST."""

    def __init__(self, product, project_id, root):
        self.product, self.project_id, self.root = product, project_id, root
        self.session_id = None

    def call(self, action, args=None, **options):
        of_session = action.startswith("chat.") and action not in ("chat.list", "chat.modelCatalog", "chat.create")
        session = {"sessionId": self.session_id} if of_session else {}
        return self.product.call(action, session | (args or {}), projectId=self.project_id, **options)

    def open(self, selection=ALPHA):
        """Finish the setup, and wait for the opening turn."""
        self.call("cto.updateIdentity", {"patch": {"modelPreferences": selection}})
        self.call("cto.completeOnboardingStep", {"stepId": "identity"})
        self.session_id = self.call("cto.ensureSession")["sessionId"]
        self.settle()
        return self

    def new_chat(self, selection=ALPHA, **settings):
        """A plain chat in the same project."""
        chat = Cto(self.product, self.project_id, self.root)
        chat.session_id = self.call("chat.create", selection | settings)["sessionId"]
        return chat

    def add_user(self, name, role):
        """Their token."""
        self.product.cli("user", "add", name, "--project", str(self.root), "--role", role)
        return self.product.cli("token", "create", "--user", name)

    def envelopes(self):
        return self.call("chat.getEventHistory", {"maxEvents": 60_000, "maxBytes": 2**25})["events"]

    def events(self, kind=None, turn=None):
        events = [envelope["event"] for envelope in self.envelopes()]
        return [e for e in events if kind in (None, e["type"]) and turn in (None, e["turnId"])]

    def answer(self, turn):
        """Return the turn's words, without those that a retry replaced."""
        events = self.events(turn=turn)
        discarded = {item for event in events for item in event.get("discardedItems", ())}
        return "".join(each["text"] for each in events if each["type"] == "text" and each["itemId"] not in discarded)

    def send(self, text, **options):
        """The turn's id."""
        return self.call("chat.send", {"text": text}, **options)["turnId"]

    def ending(self, turn):
        return until(lambda: self.events("done", turn), "the turn ends", 90)[0]["status"]

    def say(self, text, *, expect="completed", **options):
        turn = self.send(text, **options)
        assert self.ending(turn) == expect, self.events(turn=turn)
        return turn

    def begin(self, model, text="Explain it."):
        """A turn whose answer stays open, and the event that lets it end."""
        hold = model.hold()
        model.on(text, Reply("The first half", hold=hold))
        turn = self.send(text)
        until(lambda: self.answer(turn), "the answer begins")
        return turn, hold

    def pending(self):
        """The request that waits for a person."""
        return until(lambda: self.call("chat.pendingInputs")["requests"], "a person is asked")[0]

    def decide(self, decision, **args):
        return self.call("chat.approve", {"itemId": self.pending()["itemId"], "decision": decision, **args})

    def states(self, steer):
        """The delivery states that a message went through."""
        return [event["deliveryState"] for event in self.events("user_message") if event["steerId"] == steer]

    def is_handed_over(self, steer):
        return any(event["handedOver"] for event in self.events("user_message") if event["steerId"] == steer)

    def refusal(self, action, args=None, **options):
        session = {"sessionId": self.session_id} if action.startswith("chat.") and action != "chat.create" else {}
        reply = self.product.post(action, session | (args or {}), projectId=self.project_id, **options)
        assert 400 <= reply.status_code < 500, reply.text
        return reply.json()["error"]["message"]

    def settle(self, seconds=60):
        until(lambda: self.call("chat.getSummary")["status"] == "idle", "the queue is empty", seconds)
