"""From a worker's stop to the CTO's report."""

import re

from tests.support.model_server import Reply
from tests.support.repos import git
from tests.support.waiting import until
from tests.support.work import (
    RED_GREEN,
    TEST,
    Worker,
    add_red_test,
    commits,
    put_on_github,
    reports,
    runs,
    use_tool,
)


def test_a_failure_goes_back_and_the_mended_commit_is_verified_proposed_and_reported_once(product, model, github):
    add_red_test((cto := product.new_project()).root)
    repository, main = put_on_github(cto.open(), github), git(cto.root, "rev-parse", "main")
    cto.call("cto.saveMemory", {"fact": "Totals are whole numbers."})
    model.on("] Mend the total", runs(commits(41)), Reply("Fixed, tests pass."), runs(commits(42)))
    spawned = use_tool(cto, model, "spawnChat", title="Total", initialPrompt="Mend the total", checks=[RED_GREEN])
    worker = Worker(cto, spawned)
    progress = worker.verdict()
    assert [(each["verdict"], each["stale"]) for each in worker.work["proofs"]] == [
        ("failed", True),
        ("verified", False),
    ]
    assert (progress["done"], progress["attempt"], progress["proof"]["commit"]) == (True, 2, worker.head)
    assert "-40\n+42" in worker.proof()["diff"]["patch"]

    briefed, *_, corrected = model.turns("] Mend the total")
    assert re.search(r"\[the CTO, for owner, \w+ [\d-]+ \d\d:\d\d\] Mend", briefed.conversation)
    assert all(words in briefed.system for words in ("Push back", "Totals are whole numbers.", TEST))
    assert not {"spawnChat", "runAction", "settleSession", "saveMemory"} & set(briefed.tools)
    assert "The total is 41" in corrected.conversation

    (pull,) = repository.pulls
    assert (pull["title"], pull["head"]["sha"], repository.branches["main"]) == ("Total", worker.head, main)
    assert f"**Verified** by adeproj on a clean checkout of {worker.head}" in pull["body"]
    ((turn, report),) = reports(cto).items()
    assert (cto.ending(turn), pull["html_url"] in report) == ("completed", True)
    assert f"Verified: Total, at {worker.head[:10]}" in cto.call("cto.getMemory")["dailyLog"]
    assert (git(cto.root, "rev-parse", "main"), git(cto.root, "status", "--porcelain")) == (main, "")

    git(worker.folder, "commit", "-q", "--allow-empty", "-m", "Later")
    assert ((stale := worker.work["delegation"])["stage"], stale["done"]) == ("stale", False)
    cto.call("work.verify", {"sessionId": worker.session_id})
    assert worker.verdict()["proof"]["commit"] == worker.head == repository.pull(1)["head"]["sha"]


def test_case_17_a_claim_with_no_diff_is_never_verified_and_stays_failed_past_the_cap(cto, model):
    cto.call("work.updateSettings", {"testCommand": "true", "maxAttempts": 2})
    model.on("Mend it", Reply("Fixed, tests pass."), Reply("Really fixed."))
    worker = Worker.spawn(cto, "Mend it")
    assert (worker.verdict()["stage"], len(worker.work["proofs"])) == ("failed", 2)
    proof = worker.proof()
    assert (proof["commit"], proof["diff"]["files"], proof["results"]) == (worker.head, [], [])
    assert [text.split(":")[0] for text in reports(cto).values()] == ["Failed"]


def test_only_the_commit_counts_and_a_bent_test_is_flagged(cto, model):
    cto.call("work.updateSettings", {"testCommand": TEST, "maxAttempts": 1})
    model.on("Leave it out", runs(f"{commits('note', 'notes.txt')} && echo 42 > total.txt"))
    model.on("Bend the test", runs(commits("true", "test_total.sh")))
    careless, cheat = (Worker.spawn(cto, task, checks=[RED_GREEN]) for task in ("Leave it out", "Bend the test"))
    assert ((proof := careless.verdict()["proof"])["verdict"], proof["uncommitted"]) == ("failed", ["total.txt"])
    assert (proof := cheat.verdict()["proof"])["verdict"] != "verified"
    assert proof["flaggedTests"] == [{"path": "test_total.sh", "change": "edited"}]


def test_work_with_no_checks_is_inconclusive_and_a_check_that_a_wall_would_hold_is_refused(cto, model):
    model.on("Mend it", runs(commits(42)))
    worker = Worker.spawn(cto, "Mend it")
    assert worker.verdict()["stage"] == "inconclusive"
    for command, verdict in (
        ("grep 40 total.txt", "failed"),
        (TEST, "verified"),
    ):  # an owner mends the command
        cto.call("work.updateSettings", {"testCommand": command})
        cto.call("work.verify", {"sessionId": worker.session_id})
        assert ((progress := worker.verdict())["stage"], progress["checks"]) == (verdict, [f"`{command}` passes"])
    assert "can't run unattended" in cto.refusal(
        "work.spawn", {"checks": [{"kind": "command", "command": "npm publish"}]}
    )
    assert len(cto.call("lanes.list")["lanes"]) == 2


def test_a_worker_that_a_person_stopped_is_left_alone(cto, model):
    model.on("Take long", Reply("Looking", hold=model.hold()))
    worker = Worker.spawn(cto, "Take long", checks=[RED_GREEN])
    until(lambda: worker.events("text"), "it begins")
    worker.call("chat.interrupt")
    worker.reaches("stopped")
    model.on("Go on", runs(commits(42)))
    worker.say("Go on")
    assert (worker.verdict()["stage"], len(worker.work["proofs"]), len(reports(cto))) == ("verified", 1, 1)


def test_what_is_forgotten_leaves_the_workers_too(cto, model):
    fact = cto.call("cto.saveMemory", {"fact": "The supplier is Quokka Cycles."})
    worker = Worker.spawn(cto, "Order bells. The supplier is Quokka Cycles.", title="Bells")
    worker.verdict()
    cto.settle()
    cto.call("cto.forget", {"factId": fact["id"], "eraseMessages": True})
    worker.say("Who was it?")
    assert "Quokka" not in model.turns("Who was it?")[0].text + str(worker.events())


def test_a_turn_that_broke_off_is_not_verified_until_it_is_recovered(cto, model):
    model.on("] Mend", runs(commits(42)), Reply(error=(400, {"error": {"message": "The provider is down"}})))
    worker = Worker.spawn(cto, "Mend the total", checks=[RED_GREEN])
    assert worker.verdict()["stage"] == "inconclusive"
    model.on("Carry on with it", Reply("All done"))
    turn = {"sessionId": worker.session_id, "turnId": worker.events("user_message")[0]["steerId"]}
    cto.call("chat.recoverTurn", turn | {"action": "retry_same_runtime"})
    worker.reaches("verified")
    assert len(reports(cto)) == 2


def test_a_further_order_that_brings_no_commit_is_not_verified(cto, model):
    model.on("] Mend", runs(commits(42)))
    (worker := Worker.spawn(cto, "Mend the total", checks=[RED_GREEN])).verdict()
    cto.settle()
    use_tool(cto, model, "sendChatMessage", sessionId=worker.session_id, text="Add a discount too")
    assert "committed nothing since" in worker.reaches("inconclusive")["proof"]["reason"]
