"""`python -m tests.benchmarks.sockets [SOCKETS]`: many open sockets in team mode, on real Redis and PostgreSQL.

Each follows a chat of its own. Four share a user, and twenty a project. Half are browsers and half have tokens.
"""

import asyncio
import base64
import contextlib
import gzip
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

import psutil
import psycopg
from websockets.asyncio.client import connect

from tests.benchmarks.speed import ROOT, stamping_model
from tests.benchmarks.stamping_model import order
from tests.benchmarks.streams import Answer, percentile
from tests.support import services
from tests.support.product import Product
from tests.support.waiting import until

ANSWERS, DELTAS, RATE = 50, 500, 50
IDLE_SECONDS = 30
"""Each socket answers one heartbeat in that time."""


class Client:
    def __init__(self, product: Product, seat: dict[str, str]) -> None:
        self._product = product
        self._seat = seat
        self._answer = Answer()
        self._answered = asyncio.Event()
        self.subscribed = asyncio.Event()

    async def run(self) -> None:
        """Follow the chat until the server closes the socket."""
        cookie = self._seat.get("cookie")
        headers = {"Cookie": f"ade_session={cookie}", "Origin": self._product.url} if cookie else {}
        address = f"ws://127.0.0.1:{self._product.port}/sync"
        options: dict[str, Any] = {"proxy": None, "max_size": None, "ping_interval": None, "open_timeout": 120}
        async with connect(address, additional_headers=headers, **options) as self._socket:
            auth = {"kind": "session"} if cookie else {"kind": "bootstrap", "token": self._seat["token"]}
            await self._send("hello", {"auth": auth})
            await self._send("chat_subscribe", {"sessionId": self._seat["chat"], "render": True})
            async for data in self._socket:
                await self._take(json.loads(data))

    async def ask(self, text: str) -> Answer:
        self._answer = Answer()
        self._answered.clear()
        args = {"sessionId": self._seat["chat"], "text": text}
        await self._send("command", {"commandId": uuid.uuid4().hex, "action": "chat.send", "args": args})
        await asyncio.wait_for(self._answered.wait(), 180)
        return self._answer

    async def _take(self, frame: dict[str, Any]) -> None:
        if frame["type"] == "heartbeat":
            await self._send("heartbeat", {"kind": "pong"})
        elif frame["type"] == "chat_subscribe":
            self.subscribed.set()
        elif frame["type"] == "chat_event":
            event = payload_of(frame)["event"]
            if event["type"] == "text":
                self._answer.take(event["text"])
            elif event["type"] == "done":
                self._answered.set()

    async def _send(self, kind: str, payload: object) -> None:
        await self._socket.send(json.dumps({"type": kind, "payload": payload, "projectId": self._seat["project"]}))


def payload_of(frame: dict[str, Any]) -> Any:
    is_packed = frame["compression"] == "gzip"
    return json.loads(gzip.decompress(base64.b64decode(frame["payload"]))) if is_packed else frame["payload"]


class Meter:
    """Counts the web process's statements as PostgreSQL sees them, and the CPU of the server's processes."""

    def __init__(self, product: Product, database: psycopg.Connection[Any]) -> None:
        self._product = product
        self._database = database

    def cpu(self) -> list[float]:
        return [sum(psutil.Process(each.pid).cpu_times()[:2]) for each in self._product.processes]

    async def while_idle(self, seconds: float) -> str:
        self._database.execute("SELECT pg_stat_statements_reset()")
        before = self.cpu()
        await asyncio.sleep(seconds)
        web = self.cpu()[0] - before[0]
        counting = "SELECT coalesce(sum(calls), 0) FROM pg_stat_statements WHERE userid = 'web'::regrole"
        ((calls,),) = self._database.execute(counting)
        return f"the web process makes {calls / seconds:.1f} queries a second, and takes {web / seconds:.1%} of a core"


async def measure(product: Product, database: psycopg.Connection[Any], seats: list[dict[str, str]]) -> None:
    meter = Meter(product, database)
    clients = [Client(product, seat) for seat in seats]
    say(f"No socket: {await meter.while_idle(5)}")
    began, running = time.monotonic(), []
    for first in range(0, len(clients), 20):
        some = clients[first : first + 20]
        running += [asyncio.create_task(each.run()) for each in some]
        await asyncio.wait_for(asyncio.gather(*(each.subscribed.wait() for each in some)), 120)
    say(f"{len(clients):,} sockets opened in {time.monotonic() - began:.0f} s")
    await clients[0].ask(order(3, 200))
    await asyncio.sleep(5)
    say(f"Idle: {await meter.while_idle(IDLE_SECONDS)}")
    say(f"The web process has {psutil.Process(product.processes[0].pid).memory_info().rss / 2**20:.0f} MiB")

    askers = clients[:: max(len(clients) // ANSWERS, 1)][:ANSWERS]
    began, before = time.monotonic(), meter.cpu()
    answers = await asyncio.gather(*(each.ask(order(DELTAS, RATE)) for each in askers))
    web, worker = (after - earlier for after, earlier in zip(meter.cpu(), before, strict=True))
    delays = [delay for answer in answers for delay in answer.delays.values()]
    first_token = statistics.median(answer.first_token or float("inf") for answer in answers)
    say(
        f"{len(askers)} answers in {time.monotonic() - began:.0f} s: first token p50 {first_token:.2f} s; "
        f"delta p99 {1000 * percentile(delays, 99):.0f} ms; lost {len(askers) * DELTAS - len(delays)}; "
        f"CPU {web:.1f} s in the web process and {worker:.1f} s in the worker; "
        f"sockets closed {sum(task.done() for task in running)}"
    )

    began = time.monotonic()
    database.execute("DELETE FROM accounts_device WHERE id = %s", [seats[1]["device"]])
    await asyncio.wait([running[1]], timeout=60)
    say(f"A token that is revoked with no hint loses its socket after {time.monotonic() - began:.1f} s")
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)


def say(line: str) -> None:
    print(line, flush=True)  # noqa: T201


def main(count: int = 1000) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with contextlib.ExitStack() as stack:
        restarts: dict[str, Any] = {}
        url = stack.enter_context(services.postgres_server(restarts))()
        with psycopg.connect(url, autocommit=True) as database:
            database.execute("ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements")
            database.execute("CREATE ROLE web LOGIN SUPERUSER")
        restarts["PostgreSQL"](0)
        env = {"DATABASE_URL": url, "REDIS_URL": stack.enter_context(services.redis_server())}
        env["ADE_LOCAL_BASE_URL"] = stack.enter_context(stamping_model())
        product = Product(Path(stack.enter_context(tempfile.TemporaryDirectory())), env)
        stack.callback(product.close)
        # The web process has a role of its own, so that its queries can be told from the worker's.
        product.env["DATABASE_URL"] = url.replace("//ade@", "//web@")
        product.spawn("serve", "--port", str(product.port))
        product.env["DATABASE_URL"] = url
        product.spawn("worker")
        until(product._healthy, "the server is healthy", 120)
        command = [sys.executable, "-m", "tests.benchmarks.crowd", str(product.folder / "repos"), str(count)]
        filling = product.env | {"DJANGO_SETTINGS_MODULE": "adeproj.settings"}
        seats = json.loads(subprocess.check_output(command, env=filling, cwd=ROOT))
        database = stack.enter_context(psycopg.connect(url, autocommit=True))
        database.execute("CREATE EXTENSION pg_stat_statements")
        time.sleep(15)  # the server reads the new projects
        asyncio.run(measure(product, database, seats))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
