"""How long a lane and a check take to be ready, with an empty cache and with a filled one.

Usage: python -m tests.benchmarks.environments REPOSITORY…

Each repository is copied and added, and its proposed setup is accepted. It needs the package indexes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.environments import accept, add_project
from tests.support.model_server import ModelServer
from tests.support.product import Product, model_env

PASSED_ON = ("PATH", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")


def seconds_of(work):
    began = time.monotonic()
    work()
    return time.monotonic() - began


def make_lane(cto):
    chat = {"sessionId": cto.call("work.spawn")["sessionId"]}
    while (progress := cto.call("work.get", chat)["delegation"])["stage"] == "preparing":
        time.sleep(0.1)
    assert not progress["setupProblem"], progress["setupProblem"]


def run_check(cto):
    lane = next(each["laneId"] for each in cto.call("lanes.list")["lanes"] if each["isPrimary"])
    assert cto.call("tests.run", {"laneId": lane, "waitSeconds": 55})["status"] == "passed"


def measure(product, source):
    subprocess.run(["cp", "-a", source, root := product.folder / source.name], check=True)
    cto = add_project(product, root)
    tried = accept(cto, testCommand="true")
    assert tried["status"] == "green", tried["cause"]
    shutil.rmtree(product.home / "caches")
    work = (run_check, make_lane, make_lane, run_check)
    cold_check, first_lane, second_lane, check = (seconds_of(lambda each=each: each(cto)) for each in work)
    figures = " | ".join(f"{each:.1f} s" for each in (first_lane, second_lane, cold_check, check))
    return f"| {source.name} | {tried['managers'][0]} | {figures} |"


def main(sources):
    env = model_env(ModelServer()) | {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    with tempfile.TemporaryDirectory() as folder:
        product = Product(Path(folder).resolve(), env).start()
        try:
            sys.stdout.write("| Repository | Manager | First lane | Second lane | Check, with no cache | Check |\n")
            for source in sources:
                sys.stdout.write(measure(product, Path(source).resolve()) + "\n")
                sys.stdout.flush()
        finally:
            product.close()


if __name__ == "__main__":
    main(sys.argv[1:])
