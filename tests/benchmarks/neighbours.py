"""How long one user's send waits while another's long job runs.

Run `python -m tests.benchmarks.neighbours [embedded|team] [PROGRAM]`.
"""

import contextlib
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support import services
from tests.support.model_server import ModelServer, Reply
from tests.support.personal import Personal
from tests.support.product import Product, model_env
from tests.support.waiting import until

chance = random.Random(2)
WORDS = ["".join(chance.choices("abcdefghijklmnoprstu", k=chance.randint(3, 9))) for _ in range(30_000)]


def text(words):
    return " ".join(chance.choices(WORDS, k=words))


def run(product, *args):
    ended = subprocess.run(
        [product.program, *args], env=product.env, cwd=product.folder, capture_output=True, text=True
    )
    if ended.returncode:
        print(f"It failed: {ended.stderr[-200:]}")  # noqa: T201


def jobs(product, cto):
    """Yield each job's name and the job, once what it needs is there."""
    said = [{"id": str(n), "at": "2026-01-01", "text": f"{text(400)} quillfish"} for n in range(3000)]
    yield "Import 3,000 messages, 9 MB", lambda: cto.call("cto.importHistory", {"messages": said})
    imported = cto.call("cto.listMemoryHistory")["entries"][0]["revision"]
    yield "`ade reindex`", lambda: run(product, "reindex")
    yield "`ade memory export`", lambda: run(product, "memory", "export", "export.jsonl", "--project", cto.root)
    yield "`ade backup`", lambda: run(product, "backup", "backup.tar.gz")
    yield "Forget a word that all of them hold", lambda: cto.call("cto.forget", {"text": "quillfish"})
    yield "Undo the import", lambda: cto.call("cto.undoMemoryChange", {"revision": imported})
    facts = [{"type": "fact", "text": text(12), "at": "2026-01-01"} for _ in range(1000)]
    lines = [{"type": "archive", "text": text(60), "reason": "removed", "at": "2026-01-01"} for _ in range(4000)]
    yield "Import 1,000 facts and 4,000 lines", lambda: cto.call("cto.importMemory", {"records": facts + lines})
    memory = "## Facts\n" + "".join(f"- {text(12)}\n" for _ in range(1500))
    yield "Save memory with 1,500 other facts", lambda: cto.call("cto.updateMemory", {"memory": memory})

    def edit_by_hand():
        with (cto.root / ".ade/cto/memory-archive.md").open("a") as file:
            file.write("".join(f"- {text(60)}\n" for _ in range(5000)) + "- zanzibarium\n")
        until(lambda: cto.call("cto.searchMemory", {"query": "zanzibarium"})["rows"], "it is taken in", 600)

    yield "Add 5,000 lines to the archive's file", edit_by_hand


def beside(product, model, token, job):
    streaming, typing, hold = Personal(product, token), Personal(product, token), model.hold()
    model.on(asked := f"Go on {streaming.session_id}", Reply(["word "] * 20, delay=0.1, hold=hold))
    turn = streaming.send(asked)
    until(lambda: streaming.answer(turn), "the answer begins")
    began, waits, failures = time.monotonic(), [0.0], 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(job)
        while not running.done():
            start = time.monotonic()
            reply = product.post("personalChats.send", {"sessionId": typing.session_id, "text": "Hello."}, token=token)
            waits.append(time.monotonic() - start)
            failures += reply.status_code != 200 or product.http.get("/healthz").status_code != 200
            time.sleep(0.7)
        running.result()
    took = time.monotonic() - began
    hold.set()
    return f"{took:.0f} s; longest wait {max(waits):.2f} s; {failures} failures; answer {streaming.ending(turn)}"


def main(mode="embedded", program=None):
    with contextlib.ExitStack() as stack:
        env = model_env(model := ModelServer())
        if mode == "team":
            env["DATABASE_URL"] = stack.enter_context(services.postgres_server())()
            env["REDIS_URL"] = stack.enter_context(services.redis_server())
        product = Product(Path(stack.enter_context(tempfile.TemporaryDirectory())), env, program)
        stack.callback(product.close)
        product.start().http.timeout = 900
        run(product, "user", "add", "neighbour")
        token = product.run("token", "create", "--user", "neighbour").stdout.strip()
        for name, job in jobs(product, product.new_project().open()):
            print(f"{name}: {beside(product, model, token, job)}", flush=True)  # noqa: T201


if __name__ == "__main__":
    main(*sys.argv[1:])
