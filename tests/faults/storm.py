"""`make faults`: python -m tests.faults.storm MODE KILLS [SEED]. It exits with 1 if anything was lost.

The embedded run mounts a small disk, so it needs a mount namespace of its own: `unshare --map-root-user --mount`.
"""

import contextlib
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import django
import httpx
import psutil

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.support.settings"
django.setup()

from tests.faults import invariants  # noqa: E402
from tests.faults.workload import Model, Person  # noqa: E402
from tests.support import services  # noqa: E402
from tests.support.forks import Forks  # noqa: E402
from tests.support.product import NO_CERTIFICATES, Product, free_port, model_env  # noqa: E402
from tests.support.third_parties import Mailbox  # noqa: E402
from tests.support.waiting import all_gone, until  # noqa: E402

PEOPLE, KILLS_BETWEEN_OUTAGES, STOP_SECONDS, ORPHAN_SECONDS = 3, 16, 10, 2.5


class Storm:
    def __init__(self, stack, mode, seed, model, *, fills_disk=True):
        self.chance, self.outages, self.suffered, self.problems = random.Random(seed), {}, Counter(), []
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.mailbox = stack.enter_context(Mailbox())
        env = model_env(model) | {"EMAIL_URL": self.mailbox.url, "ADE_LEASE_SECONDS": "4"}
        if mode == "team":
            env["DATABASE_URL"] = stack.enter_context(services.postgres_server(self.outages))()
            env["REDIS_URL"] = stack.enter_context(services.redis_server(restarts=self.outages))
        self.product = Product(folder / "product", env, forks=stack.enter_context(contextlib.closing(Forks(folder))))
        if mode == "embedded" and fills_disk:
            self._mount_small_disk(stack)
        stack.callback(self.product.close)
        self.ports = [self.product.start().port]
        self.commands = [("serve", "--port", str(self.product.port))]
        if mode == "team":
            self.ports.append(free_port())
            self.commands += [("worker",), ("serve", "--port", str(self.ports[1])), ("worker",)]
            for command in self.commands[2:]:
                self.product.spawn(*command)

    def _mount_small_disk(self, stack):
        self.product.home.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m,mode=700", "small", self.product.home], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", self.product.home], check=True)
        self.outages["a full disk"] = self._fill_disk

    def _fill_disk(self, seconds):
        """The log is first cut to nothing, or SQLite would go on in the room that it has."""
        with contextlib.closing(sqlite3.connect(self.product.home / "ade.sqlite3", timeout=20)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with contextlib.suppress(OSError), (filler := self.product.home / "filler").open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))
        time.sleep(2 + seconds)
        filler.unlink()

    def rage(self, kills):
        for number in range(kills):
            time.sleep(self.chance.uniform(0.3, 2.5))
            self.kill_one()
            if not self.product.team and self.chance.random() < 0.8:  # or nearly every kill would hit a start
                self.await_health()
            if number % KILLS_BETWEEN_OUTAGES == min(kills, KILLS_BETWEEN_OUTAGES) // 2:
                self.await_health()  # one that starts while the database is away refuses to run
                time.sleep(0 if len(self.ports) == 1 else 3)
                for name, outage in self.outages.items():
                    time.sleep(self.chance.uniform(1, 2))
                    outage(self.chance.uniform(0, 2))
                    self.suffered[f"outage of {name}"] += 1
            self._replace_the_fallen()
        self.await_health()

    def kill_one(self):
        """A process is killed alone, so that its children have to end by themselves. Another takes its place."""
        at = self.chance.randrange(len(self.commands))
        self._kill(self.product.processes[at])
        self._start(at)
        self.suffered[f"kill of ade {self.commands[at][0]}"] += 1

    def stop(self):
        """In seconds, with answers under way."""
        began = time.monotonic()
        for process in self.product.processes:
            process.terminate()
        statuses = [process.wait() for process in self.product.processes]
        return time.monotonic() - began, statuses

    def start_all(self):
        for at in range(len(self.commands)):
            self._start(at)
        self.await_health()

    def _kill(self, process):
        with contextlib.suppress(psutil.NoSuchProcess):
            children = psutil.Process(process.pid).children(recursive=True)
            process.kill()
            self.suffered["kill with child processes"] += bool(children)
            try:
                until(lambda: all_gone(children), "its children end", ORPHAN_SECONDS)
            except AssertionError:
                self.problems.append(f"orphaned: {[each.cmdline() for each in children if not all_gone([each])]}")
        process.wait()

    def _start(self, at):
        self.product.spawn(*self.commands[at])
        self.product.processes[at] = self.product.processes.pop()

    def _replace_the_fallen(self):
        """As a service manager would, so that the run can go on."""
        for at, process in enumerate(list(self.product.processes)):
            if process.poll() is not None:
                self.problems.append(f"ade {self.commands[at][0]} ended by itself, with {process.returncode}")
                self._start(at)

    def await_health(self):
        def is_healthy():
            self._replace_the_fallen()
            with contextlib.suppress(httpx.TransportError):
                return all(
                    httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False, verify=NO_CERTIFICATES).is_success
                    for port in self.ports
                )

        until(is_healthy, "the servers are healthy", 90)


def drafts_of(people):
    return [draft for each in people for draft in each.cto.call("walls.listRequests", {"ended": 200})["requests"]]


def comes_to_rest(people):
    with contextlib.suppress(AssertionError):
        until(
            lambda: not any(each["status"] in ("approved", "sending") for each in drafts_of(people)), "the gate rests"
        )
        for person in people:
            person.cto.settle(90)
            person.cto.say("Are you still there?")
            until(lambda person=person: person.shown[-1] == person.cto.envelopes()[-1], "all is shown")
        return True


def main(mode, kills, seed="1"):
    with contextlib.ExitStack() as stack:
        storm = Storm(stack, mode, seed, Model())
        threads = [storm.product.new_project().open() for _ in range(PEOPLE)]
        people = [
            Person(f"p{at}", cto, storm.ports, random.Random(f"{seed} {at}")).start() for at, cto in enumerate(threads)
        ]
        storm.rage(int(kills))
        time.sleep(2)
        with contextlib.suppress(AssertionError):  # on a busy machine, a short run's kills can hit every email
            until(lambda: storm.mailbox.mails, "an email has left", 60)
        seconds, statuses = storm.stop()
        problems = (
            [f"SIGTERM took {seconds:.0f} s, and gave {statuses}"] if seconds > STOP_SECONDS or any(statuses) else []
        )
        storm.start_all()
        for person in people:
            person.stop_writing()
        problems += [] if comes_to_rest(people) else ["it did not come to rest"]
        for person in people:
            person.stop_watching()
            problems += invariants.of_person(person)
        problems += [*invariants.of_mail(storm.mailbox, drafts_of(people)), *invariants.of_audit_log(storm.product)]
        endings = Counter(event["status"] for cto in threads for event in cto.events("done"))
        storm.stop()
        problems += [*invariants.orphans(storm.product), *storm.problems]
        if not storm.mailbox.mails or endings["failed"] > endings["completed"] / 2:
            problems.append("too little got through for this run to show anything")
        summary = {
            "suffered": storm.suffered,
            "acknowledged messages": sum(len(each.acknowledged) for each in people),
            "shown events": sum(len(each.shown) for each in people),
            "turns": endings,
            "emails": len(storm.mailbox.mails),
            "seconds to stop": round(seconds, 1),
            "problems": problems,
        }
        if problems:
            sys.stderr.write(storm.product.log.read_text()[-200_000:])
    print(json.dumps({mode: summary}, indent=1))  # noqa: T201
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
