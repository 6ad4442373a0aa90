"""Many workers, a repeated task and a crash."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from celery import Celery

from cto.delegation.models import Delegation
from tests.support.model_server import Reply
from tests.support.repos import git
from tests.support.waiting import until
from tests.support.work import TEST, Worker, add_red_test, commits, decide, reports, runs


def test_ten_delegations_at_once_lose_no_commit_and_leave_the_primary_checkout_alone(product, model):
    cto = product.new_project().open()
    cto.call("work.updateSettings", {"maxWorkers": 10, "testCommand": "ls part-*"})
    (cto.root / "draft.txt").write_text("unfinished")
    before = git(cto.root, "rev-parse", "main")
    for number in range(10):
        model.on(f"] Part {number}", runs(" && ".join(commits(step, f"part-{number}") for step in range(3))))
    with ThreadPoolExecutor(10) as pool:
        workers = list(pool.map(lambda number: Worker.spawn(cto, f"Part {number}"), range(10)))
    assert [worker.verdict()["stage"] for worker in workers] == ["verified"] * 10
    assert (git(cto.root, "rev-parse", "HEAD"), git(cto.root, "status", "--porcelain")) == (before, "?? draft.txt")
    assert len(reports(cto)) == 10
    with ThreadPoolExecutor(10) as pool:
        landings = list(pool.map(lambda worker: decide(cto, cto.call("lanes.land", worker.lane)), workers))
    assert {landing["status"] for landing in landings} == {"sent"}
    assert git(cto.root, "rev-list", "--count", "--no-merges", f"{before}..main") == "30"
    assert [file.read_text() for file in cto.root.glob("part-*")] == ["2\n"] * 10


def test_workers_past_the_cap_wait_their_turn(cto, model):
    cto.call("work.updateSettings", {"maxWorkers": 1})
    model.on("] First", Reply("Looking", hold=(hold := model.hold())))
    first, second = Worker.spawn(cto, "First"), Worker.spawn(cto, "Second")
    until(lambda: first.events("text"), "the first begins")
    cto.say("The CTO is not held up.")
    assert (second.work["delegation"]["stage"], model.turns("] Second")) == ("queued", [])
    hold.set()
    assert second.verdict()["stage"] == "inconclusive"


def test_case_10_a_delegation_that_is_delivered_again_has_one_worktree_and_one_result(new_product, model):
    product = new_product("team", ADE_LEASE_SECONDS="4").start()
    product.spawn("worker")
    until(lambda: product.log.read_text().count("Worker ade-") == 2, "both workers run")
    cto = product.new_project().open()
    model.on("] Mend it", runs(commits(42)))
    asked = {"initialPrompt": "Mend it", "checks": [{"kind": "command", "command": "sleep 5.5"}]}  # beyond a claim
    spawned = cto.call("work.spawn", asked, commandId="once")
    assert cto.call("work.spawn", asked, commandId="once") == spawned
    worker, most_at_once = Worker(cto, spawned), 0
    with Celery(broker=product.env["REDIS_URL"], set_as_current=False) as sender:

        def deliver_again():
            nonlocal most_at_once
            sender.send_task(Delegation.task, [worker.session_id])
            most_at_once = max(most_at_once, sum(line == ["sleep", "5.5"] for line in product.commands()))
            return reports(cto)

        until(deliver_again, "it is reported")
    assert (most_at_once, len(worker.work["proofs"]), len(reports(cto))) == (1, 1, 1)
    assert len(git(cto.root, "worktree", "list").splitlines()) == 2


@pytest.mark.parametrize("during", ["the work", "the checks"])
def test_a_delegation_outlives_kill_9(new_product, model, during):
    product = new_product(ADE_LEASE_SECONDS="3").start()
    add_red_test((cto := product.new_project()).root)
    cto.open().call("work.updateSettings", {"testCommand": f"sleep 1.5; {TEST}"})
    model.on("] Mend it", *([Reply("Looking", hold=model.hold())] if during == "the work" else []), runs(commits(42)))
    worker = Worker.spawn(cto, "Mend it")
    until(lambda: worker.events("text") if during == "the work" else ["sleep", "1.5"] in product.commands(), during)
    product.kill()
    product.start()
    assert (worker.verdict()["stage"], len(worker.work["proofs"]), len(reports(cto))) == ("verified", 1, 1)


def test_a_steer_to_a_waiting_worker_does_not_block_the_queue(cto, model):
    cto.call("work.updateSettings", {"maxWorkers": 1})
    model.on("] First", Reply("Looking", hold=(hold := model.hold())))
    first = Worker.spawn(cto, "First")
    until(lambda: first.events("text"), "it has begun")
    waiting = [Worker.spawn(cto, "Second"), Worker.spawn(cto, "Third")]
    cto.call("chat.steer", {"sessionId": waiting[0].session_id, "text": "And be brief"})
    hold.set()
    assert [worker.verdict()["stage"] for worker in waiting] == ["inconclusive"] * 2


def test_two_workers_never_run_in_one_lane(cto, model):
    (idle := Worker.spawn(cto, "Wait")).verdict()
    model.on("] Look", Reply("Looking", hold=(hold := model.hold())))
    busy = Worker.spawn(cto, "Look around", **idle.lane)
    until(lambda: busy.events("text"), "it has begun")
    idle.send("Go on")
    Worker.spawn(cto, "Elsewhere").verdict()
    assert idle.work["delegation"]["stage"] == "queued"
    hold.set()
    until(lambda: len(idle.events("done")) == 2, "it has had its turn")
