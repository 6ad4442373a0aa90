"""How long a search takes, through REST. Run `python -m tests.benchmarks.search [embedded|team] [MODEL]`."""

import contextlib
import itertools
import random
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from adeproj.search.text.terms import COMMON_WORDS
from tests.support import embedding, services
from tests.support.product import Product
from tests.support.waiting import until

SIZES, BATCH, QUERIES = (10_000, 100_000), 2000, 300
chance = random.Random(1)
# Words by Zipf's law, with English's commonest at the head.
VOCABULARY = sorted(COMMON_WORDS)[:100] + ["".join(chance.choices("bcdfgklmnprtaeiou", k=7)) for _ in range(50_000)]
SHARES = list(itertools.accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))


def sentence(least, most):
    return " ".join(chance.choices(VOCABULARY, cum_weights=SHARES, k=chance.randint(least, most)))


def message(number):
    at = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
    return {
        "id": number,
        "conversation": number // 40,
        "author": f"user{number % 7}",
        "at": at.isoformat(),
        "text": sentence(5, 45),
    }


def seconds(work, *args):
    began = time.perf_counter()
    work(*args)
    return time.perf_counter() - began


def measure(product, size):
    project = product.new_project()
    batches = [{"messages": [*map(message, range(start, start + BATCH))]} for start in range(0, size, BATCH)]
    imported = sum(seconds(project.call, "cto.importHistory", batch) for batch in batches)
    embedded = seconds(
        until, lambda: time.sleep(1) or not project.call("cto.getSearchStatus")["pending"], "it is in", 7200
    )
    times = [1000 * seconds(project.call, "cto.searchMemory", {"query": sentence(3, 14)}) for _ in range(QUERIES)]
    megabytes = max(psutil.Process(each.pid).memory_info().rss for each in product.processes) // 2**20
    rebuilt = seconds(product.cli, "reindex", "--project", str(project.root))
    p50, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    took = f"import {imported:.0f} s, vectors {embedded:.0f} s later; reindex {rebuilt:.0f} s"
    return f"{size:>7,} lines: search p50 {p50:.0f} ms, p95 {p95:.0f} ms; {megabytes} MiB; {took}"


def main(mode="embedded", model=str(embedding.FOLDER)):
    with contextlib.ExitStack() as stack:
        env = {"ADE_EMBEDDING_MODEL": model}
        if mode == "team":
            env["DATABASE_URL"] = stack.enter_context(services.postgres_server())()
            env["REDIS_URL"] = stack.enter_context(services.redis_server())
        product = Product(Path(stack.enter_context(tempfile.TemporaryDirectory())), env)
        stack.callback(product.close)
        product.start()
        for size in SIZES:
            print(measure(product, size))  # noqa: T201
        idle = statistics.median(1000 * seconds(product.call, "projects.list") for _ in range(QUERIES))
        print(f"A command that does next to nothing: p50 {idle:.0f} ms")  # noqa: T201


if __name__ == "__main__":
    main(*sys.argv[1:])
