"""`make faults`: python -m tests.faults.landings MODE LANES [SEED]. It exits with 1 if main broke or work was lost.

Scripted workers rename functions, call them by their old names and edit the same lines, while a person commits to
main and the server is killed.
"""

import contextlib
import json
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter

import httpx

from tests.faults.storm import Storm
from tests.support.dialects import shell
from tests.support.model_server import ModelServer, Reply
from tests.support.repos import git
from tests.support.waiting import until

AT_ONCE, SUBJECTS, SECONDS_PER_LANE = 5, 3, 60
KILL_SECONDS = (5, 25)
CHECK = "sh check.sh"
FILES = {
    "check.sh": 'for each in lib/*; do . "./$each"; done\nfor each in uses/*; do . "./$each" || exit 1; done\n',
    "work.sh": """\
set -e
kind=$1 subject=$2 task=$3
rm -f "$(git rev-parse --git-path index.lock)"
git reset -q --hard main
old=$(sed 's/(.*//' "lib/$subject")
case $kind in
  rename) sed -i "s/\\b$old\\b/f${subject}_$task/" "lib/$subject" uses/* ;;
  call) echo "$old" > "uses/$task" ;;
  edit) echo "$task" > "notes/$subject" ;;
esac
echo "$kind" > "done/$task"
git add -A
git commit -qm "Do task $task"
""",
    "done/README": "A file for each task.\n",
    **{f"lib/{at}": f"f{at}() {{ :; }}\n" for at in range(SUBJECTS)},
    **{f"uses/first{at}": f"f{at}\n" for at in range(SUBJECTS)},
    **{f"notes/{at}": "Nothing yet\n" for at in range(SUBJECTS)},
}
TASK = re.compile(r"\] Carry out: (\w+ \d+ \d+)")
"""After the author's label, since memory may quote another worker's task before it."""


class Model(ModelServer):
    """Whatever a worker is told, it does its task afresh on the latest main."""

    def reply_to(self, request):
        task = "spawnChat" not in request.tools and request.is_turn and TASK.search(request.conversation)
        has_run = request.body["messages"][-1]["role"] == "tool"
        return Reply(calls=[shell(f"sh work.sh {task[1]}")]) if task and not has_run else Reply()


class Person(threading.Thread):
    """Commits straight to main, in the project's own folder."""

    def __init__(self, root, chance):
        super().__init__(daemon=True)
        self.root, self.chance, self.commits, self.stopping = root, chance, 0, threading.Event()

    def run(self):
        while not self.stopping.wait(self.chance.uniform(1, 14)):
            name = f"notes/{self.chance.randrange(SUBJECTS)}" if self.chance.random() < 0.2 else "README.md"
            for _ in range(50):  # the server's git may hold a lock
                (self.root / name).write_text(f"By hand, {time.time_ns()}\n")
                with contextlib.suppress(subprocess.CalledProcessError):
                    git(self.root, "commit", "-qm", "By hand", "--", name)
                    self.commits += 1
                    break
                time.sleep(0.1)


class Lead:
    """Keeps some lanes under way, and gives each yes that is asked for. The first half land by themselves."""

    def __init__(self, cto, chance, lanes):
        self.cto, self.lanes, self.landed = cto, lanes, 0
        self.tasks = [
            f"{chance.choice(('rename', 'call', 'edit'))} {chance.randrange(SUBJECTS)} {at}" for at in range(lanes)
        ]
        self.tasks[:3] = [f"edit 0 {at}" for at in range(3)]  # so that even a short run has a clash
        self.nudges = 0

    def go_on(self):
        chats = self.cto.call("work.list", {"limit": 500})["chats"]
        under_way = [chat for chat in chats if chat["delegation"]["stage"] != "landed"]
        self.landed = len(chats) - len(under_way)
        is_automatic = len(chats) < self.lanes / 2
        self.cto.call("work.updateSettings", {"landVerified": is_automatic})
        begun = {chat["title"] for chat in chats}
        for task in [each for each in self.tasks if each not in begun][: AT_ONCE - len(under_way)]:
            self._try("work.spawn", {"title": task, "initialPrompt": f"Carry out: {task}"})
        drafts = self.cto.call("walls.listRequests", {"ended": 0})["requests"]
        for draft in (each for each in drafts if each["status"] == "held"):
            self._try("walls.decide", {"id": draft["id"], "payloadHash": draft["payloadHash"], "decision": "approve"})
        asked = {draft["payload"]["laneId"] for draft in drafts}
        for chat in (each for each in under_way if each["lane"]["laneId"] not in asked):
            self._push_on(chat)

    def _push_on(self, chat):
        now = self.cto.call("work.get", {"sessionId": chat["sessionId"]})["delegation"]
        if now["stage"] == "verified" and not now["problem"]:
            self._try("lanes.land", {"laneId": chat["lane"]["laneId"]})
        elif now["stage"] in ("verified", "failed", "inconclusive", "stale", "stopped"):
            self.nudges += 1
            self._try("chat.send", {"sessionId": chat["sessionId"], "text": "Try again."})

    def _try(self, action, args):
        """The server may have moved on since the roster was read."""
        reply = self.cto.product.post(action, args, projectId=self.cto.project_id)
        assert reply.status_code < 500, reply.text


def moves_by_server(root):
    """Each move of main that no person made, as the commits before and after."""
    entries = [line.split(" ", 1) for line in git(root, "reflog", "show", "--format=%H %gs", "main").split("\n")]
    return [(entries[at + 1][0], commit) for at, (commit, why) in enumerate(entries) if not why.startswith("commit")]


def passes(root, commit):
    with tempfile.TemporaryDirectory() as folder:
        script = f"git -C '{root}' archive {commit} | tar x && {CHECK}"
        return subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True).returncode == 0


def problems_of(cto, lanes):
    moves = moves_by_server(cto.root)
    yield from (f"{commit} fails the tests" for _, commit in moves if not passes(cto.root, commit))
    landed = Counter(git(cto.root, "diff", "--name-only", before, after, "--", "done") for before, after in moves)
    if landed != (wanted := Counter(f"done/{at}" for at in range(lanes))):
        yield f"landed more than once: {[*(landed - wanted)]}; never: {[*(wanted - landed)]}"
    reports = {e["steerId"]: e["text"] for e in cto.events("user_message") if e["origin"] == "landing"}
    told = Counter(found[1] for text in reports.values() if (found := re.match(r"Landed on main as (\w+)", text)))
    if told != Counter(commit[:10] for _, commit in moves):
        yield "the CTO was not told of each landing exactly once"
    drafts = Counter(each["status"] for each in cto.call("walls.listRequests", {"ended": 200})["requests"])
    if drafts.keys() - {"sent", "withdrawn"}:
        yield f"drafts are left over: {drafts}"
    if changes := git(cto.root, "status", "--porcelain"):
        yield f"the project's folder is not clean: {changes}"


def keep_killing(storm, stopping):
    while not stopping.wait(storm.chance.uniform(*KILL_SECONDS)):
        storm.kill_one()
        storm.await_health()


def main(mode, lanes, seed="1"):
    lanes, began = int(lanes), time.monotonic()
    with contextlib.ExitStack() as stack:
        storm = Storm(stack, mode, seed, Model(), fills_disk=False)
        cto = storm.product.new_project().open()
        for name, text in FILES.items():
            (cto.root / name).parent.mkdir(exist_ok=True)
            (cto.root / name).write_text(text)
        git(cto.root, "add", "-A")
        git(cto.root, "commit", "-qm", "Begin")
        cto.call("work.updateSettings", {"testCommand": CHECK, "maxAttempts": 10})
        lead, person = Lead(cto, random.Random(f"{seed} tasks"), lanes), Person(cto.root, random.Random(seed))
        killer = threading.Thread(target=keep_killing, args=(storm, person.stopping), daemon=True)
        person.start()
        killer.start()
        while lead.landed < lanes and time.monotonic() < began + 120 + SECONDS_PER_LANE * lanes:
            with contextlib.suppress(httpx.TransportError):
                lead.go_on()
            time.sleep(1.5)
        person.stopping.set()
        person.join()
        killer.join()
        with contextlib.suppress(AssertionError):  # what is left over is named below
            until(lambda: not cto.call("walls.listRequests", {"ended": 0})["requests"], "the queue rests", 60)
        problems = [*problems_of(cto, lanes), *storm.problems]
        texts = {e["steerId"]: e["text"] for e in cto.events("user_message") if e["origin"] == "landing"}.values()
        summary = {
            "suffered": storm.suffered,
            "landed": lead.landed,
            "conflicts": sum("It conflicts with" in text for text in texts),
            "failed merges": sum("fails a check" in text for text in texts),
            "commits by hand": person.commits,
            "nudges": lead.nudges,
            "seconds": round(time.monotonic() - began),
            "problems": problems,
        }
        if problems:
            sys.stderr.write(storm.product.log.read_text()[-200_000:])
    print(json.dumps({mode: summary}, indent=1))  # noqa: T201
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
