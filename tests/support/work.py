"""Delegating on a running server."""

import json
import shlex

from tests.support.dialects import shell
from tests.support.github import TOKEN
from tests.support.model_server import Reply
from tests.support.product import Cto
from tests.support.repos import git
from tests.support.waiting import until

TEST = "sh test_total.sh"
RED_GREEN = {"kind": "red_green", "command": TEST}


def commits(text, file="total.txt"):
    """A shell command."""
    return f"echo {text} > {file} && git add -A && git commit -qm {shlex.quote(f'Set {file} to {text}')}"


def runs(command):
    return Reply(calls=[shell(command)])


def finds(path, line, text, **more):
    """The reviewer's answer."""
    return Reply(json.dumps({"findings": [{"path": path, "line": line, "serious": True, "text": text, **more}]}))


def add_red_test(root):
    """It passes once total.txt holds 42."""
    (root / "total.txt").write_text("40\n")
    (root / "test_total.sh").write_text('echo "The total is $(cat total.txt)"; test "$(cat total.txt)" = 42\n')
    git(root, "add", ".")
    git(root, "commit", "-qm", "Test the total")


def put_on_github(cto, github):
    repository = github.new_repository().take(cto.root)
    cto.call("walls.updateSettings", {"ownRemotes": [repository.url]})
    cto.call("work.setGitHubToken", {"token": TOKEN})
    return repository


def use_tool(cto, model, name, **args):
    """What the CTO is told when it calls the tool."""
    cue = f"Use {name}, number {len(model.requests)}."
    model.on(cue, Reply(calls=[(name, args)]))
    (result,) = cto.events("tool_result", cto.say(cue))
    return json.loads(result["result"])


def reports(cto, origin="verdict"):
    return {e["steerId"]: e["text"] for e in cto.events("user_message") if e["origin"] == origin}


def decide(cto, answer, decision="approve"):
    """The draft, once the gate has done its part."""

    def draft():
        return next(each for each in cto.call("walls.listRequests")["requests"] if each["id"] == answer["requestId"])

    cto.call("walls.decide", {"id": answer["requestId"], "payloadHash": draft()["payloadHash"], "decision": decision})
    return until(lambda: (now := draft())["status"] not in ("approved", "sending") and now, "the gate is done", 90)


class Worker(Cto):
    def __init__(self, cto, work):
        super().__init__(cto.product, cto.project_id, cto.root)
        self.session_id, self.lane = work["sessionId"], {"laneId": work["lane"]["laneId"]}
        folders = {each["laneId"]: each["path"] for each in self.call("files.listWorkspaces")["workspaces"]}
        self.folder = self.root / folders[self.lane["laneId"]]

    @classmethod
    def spawn(cls, cto, prompt, **args):
        return cls(cto, cto.call("work.spawn", {"initialPrompt": prompt, **args}))

    @property
    def work(self):
        return self.call("work.get", {"sessionId": self.session_id})

    @property
    def head(self):
        return self.call("lanes.getChanges", self.lane)["commit"]

    def reaches(self, *stages, seconds=90):
        """Its progress, at one of these stages."""
        return until(lambda: (now := self.work["delegation"])["stage"] in stages and now, f"it is {stages}", seconds)

    def verdict(self):
        return self.reaches("verified", "failed", "inconclusive")

    def proof(self, number=-1):
        return self.call("work.getProof", {"proofId": self.work["proofs"][number]["proofId"]})
