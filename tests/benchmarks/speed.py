"""`make bench`: a real server, through its public doors. Name modes or parts to run only those."""

import asyncio
import contextlib
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from tests.benchmarks.search import sentence
from tests.benchmarks.stamping_model import order
from tests.benchmarks.streams import Direct, Viewer, percentile
from tests.browser.visitor import FLAGS, SCREENS, Visitor
from tests.support import services
from tests.support.product import Product, free_port

ROOT = Path(__file__).parents[2]
LENGTHS, TURNS, WARM_UP = (10, 50_000), 30, 3
CHATS, RATE, DELTAS, WORKERS = 50, 50, 500, 3


class CheckContext:
    def __init__(self, product, model_url):
        self.product, self.model_url, self._threads = product, model_url, {}

    def thread(self, length):
        if length not in self._threads:
            self._threads[length] = cto = self.product.new_project().open()
            command = [sys.executable, "-m", "tests.benchmarks.long_thread", cto.session_id, str(length)]
            subprocess.run(
                command, env=self.product.env | {"DJANGO_SETTINGS_MODULE": "adeproj.settings"}, cwd=ROOT, check=True
            )
        return self._threads[length]

    def processes(self):
        return [psutil.Process(each.pid) for each in self.product.processes] + self.product.descendants()

    def cpu(self):
        return [sum(each.cpu_times()[:2]) for each in self.processes()]


async def one_by_one(asker):
    """The median time to the first token. Each message has a topic, so that recall searches for it."""
    times = []
    for _ in range(WARM_UP + TURNS):
        times.append((await asker.ask(f"{sentence(4, 12)}? {order(3, 200)}")).first_token)
        await asyncio.sleep(0.15)
    await asker.close()
    return statistics.median(times[WARM_UP:])


async def all_at_once(askers):
    answers = await asyncio.gather(*(each.ask(order(DELTAS, RATE)) for each in askers))
    await asyncio.gather(*(each.close() for each in askers))
    delays = [delay for answer in answers for delay in answer.delays.values()]
    first = statistics.median(answer.first_token or float("inf") for answer in answers)
    late, lost = 1000 * percentile(delays, 99), len(askers) * DELTAS - len(delays)
    return f"first token p50 {first:.2f} s; delta p99 {late:.0f} ms; lost {lost}"


def first_token(bench):
    async def through_the_server(cto):
        return await one_by_one(await Viewer.of(cto))

    direct = asyncio.run(one_by_one(Direct(bench.model_url)))
    yield f"First token from the model itself: p50 {1000 * direct:.1f} ms"
    for length in LENGTHS:
        added = asyncio.run(through_the_server(bench.thread(length))) - direct
        yield f"Added before the first token at {length:,} messages: p50 {1000 * added:.0f} ms"


def load(bench):
    async def through_the_server(chats):
        viewers = [await Viewer.of(chat) for chat in chats]
        await viewers[0].ask(order(3, 200))
        before = bench.cpu()
        result = await all_at_once(viewers)
        return result, [after - earlier for after, earlier in zip(bench.cpu(), before, strict=True)]

    cto = bench.product.new_project()
    direct = asyncio.run(all_at_once([Direct(bench.model_url) for _ in range(CHATS)]))
    yield f"{CHATS} streams from the model itself: {direct}"
    result, spent = asyncio.run(through_the_server([cto.new_chat() for _ in range(CHATS)]))
    yield f"{CHATS} chats at {RATE} deltas/s: {result}"
    shares = " + ".join(f"{1000 * each / (CHATS * DELTAS):.2f}" for each in spent)
    yield f"CPU per 1,000 deltas: {1000 * sum(spent) / (CHATS * DELTAS):.2f} s (by process: {shares})"


def browser(bench):
    cto, times = bench.thread(LENGTHS[-1]), []
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"), args=FLAGS)
        visitor = Visitor(chromium.new_context(**SCREENS["desktop"]))
        for _ in range(8):
            visitor.open(cto)
            shown = "() => document.querySelector('.turn') && performance.now()"
            times.append(visitor.page.wait_for_function(shown).json_value() / 1000)
            time.sleep(1.5)
    first, usual = times[0], statistics.median(times[1:])
    yield f"Open {LENGTHS[-1]:,} messages in the browser: p50 {usual:.2f} s; the first visit {first:.2f} s"


def restart(bench):
    times = []
    for _ in range(3):
        for process in bench.product.processes:
            process.terminate()
            process.wait()
        bench.product.processes.clear()
        began = time.monotonic()
        bench.product.start()
        times.append(time.monotonic() - began)
    time.sleep(10)  # the runtimes are imported after it is ready
    memory = sum(each.memory_info().rss for each in bench.processes()) / 2**20
    yield f"Restart to ready: p50 {statistics.median(times):.1f} s; idle memory {memory:.0f} MiB"


def spread(bench):
    async def through_the_server(chats):
        return await all_at_once([await Viewer.of(chat) for chat in chats])

    if bench.product.team:
        cto, log = bench.product.new_project(), bench.product.log
        for _ in range(WORKERS - 1):
            bench.product.spawn("worker")
        time.sleep(25)
        before = len(log.read_text())
        result = asyncio.run(through_the_server([cto.new_chat() for _ in range(CHATS)]))
        time.sleep(1)
        shares = Counter(re.findall(r"Turn completed after \S+ s on ([^\"]+)", log.read_text()[before:]))
        yield f"{CHATS} chats on {WORKERS} workers, which took {sorted(shares.values())}: {result}"


PARTS = {each.__name__: each for each in (first_token, load, browser, restart, spread)}


@contextlib.contextmanager
def stamping_model():
    port = free_port()
    with subprocess.Popen([sys.executable, "-m", "tests.benchmarks.stamping_model", str(port)], cwd=ROOT) as process:
        try:
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


@contextlib.contextmanager
def running(mode):
    with contextlib.ExitStack() as stack:
        env = {"ADE_LOCAL_BASE_URL": stack.enter_context(stamping_model())}
        if mode != "embedded":
            env["DATABASE_URL"] = stack.enter_context(services.postgres_server())()
            env["REDIS_URL"] = stack.enter_context(services.redis_server())
        product = Product(Path(stack.enter_context(tempfile.TemporaryDirectory())), env)
        stack.callback(product.close)
        yield CheckContext(product.start(), env["ADE_LOCAL_BASE_URL"])


def main(*chosen):
    for mode in [each for each in chosen if each not in PARTS] or ["embedded", "team"]:
        with running(mode) as bench:
            for part in [each for each in chosen if each in PARTS] or PARTS:
                for line in PARTS[part](bench):
                    print(f"{mode}: {line}", flush=True)  # noqa: T201


if __name__ == "__main__":
    main(*sys.argv[1:])
