"""Plans on a running server."""

from tests.support.waiting import until
from tests.support.work import Worker, decide

PASSES = [{"kind": "command", "command": "true"}]


def task(key, *after, **more):
    return {"key": key, "title": key.title(), "prompt": f"Do {key}.", "after": list(after), "checks": PASSES, **more}


def held(cto, kind):
    requests = cto.call("walls.listRequests", {"ended": 0})["requests"]
    return [each for each in requests if (each["kind"], each["status"]) == (kind, "held")]


def let_it_land(cto, answer):
    (draft,) = (each for each in held(cto, "plan") if each["id"] == answer["requestId"])
    shown = {"id": draft["id"], "payloadHash": draft["payloadHash"]}
    cto.call("walls.editRequest", shown | {"changes": {"landUnasked": True}})


class RunningPlan:
    def __init__(self, cto, answer):
        assert (draft := decide(cto, answer))["status"] == "sent", draft
        self.cto, self.id = cto, {"planId": answer["requestId"]}

    @classmethod
    def start(cls, cto, tasks, *, land_unasked=True, **terms):
        answer = cto.call("plans.propose", {"title": "Checkout", "tasks": tasks, "budgetTokens": 10**9, **terms})
        if land_unasked:
            let_it_land(cto, answer)
        return cls(cto, answer)

    @property
    def now(self):
        return self.cto.call("plans.get", self.id)

    @property
    def tasks(self):
        return {each["key"]: each for each in self.now["tasks"]}

    def reaches(self, seconds=90, **states):
        def is_there():
            tasks = self.tasks
            return all(tasks[key]["state"] == state for key, state in states.items()) and tasks

        try:
            return until(is_there, f"its tasks are {states}", seconds)
        except AssertionError as error:
            raise AssertionError(self.now["tasks"]) from error

    def becomes(self, status, seconds=90):
        until(lambda: self.now["status"] == status, f"the plan is {status}", seconds)

    def worker(self, key):
        session_id = until(lambda: self.tasks[key]["sessionId"], f"{key} has a worker")
        return Worker(self.cto, self.cto.call("work.get", {"sessionId": session_id}))
