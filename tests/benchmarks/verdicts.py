"""`python -m tests.benchmarks.verdicts [FILES…] [--loose] [--changed N] [--red-green]`.

The server's own share of a delegation is timed from the worker's commit to its verdict, on a real server
whose test command is `true`.
"""

import argparse
import contextlib
import random
import sqlite3
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.model_server import ModelServer, Reply
from tests.support.product import Cto, Product, model_env
from tests.support.repos import git
from tests.support.work import runs

FILES_PER_FOLDER = 25
RED_GREEN = {"kind": "red_green", "command": "test -e done"}


def add_files(root: Path, count: int, *, loose: bool) -> None:
    """Commit files of about 2 KB, a fifth of them tests. They end up packed, as in a clone, unless `loose`."""
    chance = random.Random(count)
    for number in range(count):
        folder = number // FILES_PER_FOLDER
        file = root / f"src/part{folder // 20}/unit{folder}/{'code' if number % 5 else 'test'}_{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"def test_{at}():\n    assert {chance.random()}\n\n" for at in range(45)))
    git(root, "-c", f"core.bigFileThreshold={'512m' if loose else '1'}", "add", ".")
    git(root, "-c", "gc.auto=0", "commit", "-qm", "Add the code")
    if not loose:
        git(root, "repack", "-qad")


def cpu_of(product: Product) -> float:
    """Return the seconds that the server has used, with the programs that it has run."""
    return sum(sum(psutil.Process(each.pid).cpu_times()[:4]) for each in product.processes)


def first_row(database: sqlite3.Connection, query: str, key: str) -> tuple[str, ...]:
    deadline = time.monotonic() + 600
    while not (rows := database.execute(query, [key]).fetchall()):
        assert time.monotonic() < deadline, query
        time.sleep(0.02)
    return rows[0]


def delegate(cto: Cto, model: ModelServer, changed: int, checks: list[object]) -> tuple[float, float, float]:
    """Return the seconds until a worker has its lane, and those of the clock and the CPU from its commit on."""
    cue, hold = f"Change it, {time.time()}.", model.hold()
    edit = f"for f in $(git ls-files src | head -{changed}); do echo '# more' >> $f; done"
    model.on(
        cue, runs(f"{edit}; touch done; git add done; git -c gc.auto=0 commit -qam More"), Reply("Done.", hold=hold)
    )
    began = time.monotonic()
    worker = cto.call("work.spawn", {"initialPrompt": cue, "checks": checks})["sessionId"].replace("-", "")
    spawned = time.monotonic() - began
    # Not through the server, whose CPU is being measured.
    with contextlib.closing(sqlite3.connect(cto.product.home / "ade.sqlite3")) as database:
        result = "SELECT 1 FROM chat_event WHERE session_id = ? AND type = 'tool_result'"
        first_row(database, result, worker)
        began, cpu = time.monotonic(), cpu_of(cto.product)
        hold.set()
        verdict = "SELECT verdict, reason FROM delegation_verification WHERE delegation_id = ?"
        found, reason = first_row(database, verdict, worker)
    assert found == "verified", reason
    return spawned, time.monotonic() - began, cpu_of(cto.product) - cpu


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("sizes", nargs="*", type=int, default=[5000, 50_000])
    parser.add_argument("--loose", action="store_true", help="Leave the repository's objects unpacked.")
    parser.add_argument("--changed", type=int, default=5, help="How many files the worker changes.")
    parser.add_argument("--red-green", action="store_true", help="Add such a check, which takes more checkouts.")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    model = ModelServer()
    for size in options.sizes:
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.closing(Product(Path(folder), model_env(model))) as ade,
        ):
            cto = ade.start().new_project()
            add_files(cto.root, size, loose=options.loose)
            subprocess.run(["sync", "-f", folder], check=False)
            cto.open().call("work.updateSettings", {"testCommand": "true", "review": False})
            times = []
            for _ in range(options.runs):
                times.append(delegate(cto, model, options.changed, [RED_GREEN] * options.red_green))
                time.sleep(2 + size / 10_000)  # for the CTO to hear of it, and the checkout to be cleared away
            spawned, wall, cpu = map(statistics.median, zip(*times, strict=True))
            each = ", ".join(f"{run[1]:.2f}" for run in times)
            about = f"to the verdict {wall:.2f} s ({each}), CPU {cpu:.2f} s; making the lane {spawned:.2f} s"
            print(f"{size:,} files: {about}", flush=True)  # noqa: T201


if __name__ == "__main__":
    main()
