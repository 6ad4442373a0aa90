import json
import os
import signal

import pytest
from celery import Celery

from adeproj.chat.turns.queue import RUN_SESSION_TASK
from tests.support import services
from tests.support.model_server import Reply
from tests.support.product import CLAUDE, free_port
from tests.support.socket_client import Socket
from tests.support.waiting import until

SHORT_LEASE = {"ADE_LEASE_SECONDS": "5"}


def begin_answer(cto, model, **reply):
    model.on("Count slowly", Reply(**{"text": "one two three", "hold": model.hold()} | reply))
    turn = cto.send("Count slowly.")
    until(lambda: cto.answer(turn), "the answer begins")
    return turn


@pytest.mark.parametrize("mode", ["embedded", "team"])
def test_case_9_after_kill_9_the_partial_answer_stays_and_the_queue_runs(new_product, model, mode):
    product = new_product(mode, **SHORT_LEASE).start()
    cto = product.new_project().open(CLAUDE)
    cto.call("cto.saveMemory", {"fact": "Bells are free"})
    cut = begin_answer(cto, model)
    queued = cto.call("chat.send", {"text": "And then?"}, commandId="once")
    product.kill()

    product.start()
    assert (cto.ending(cut), cto.answer(cut)) == ("interrupted", "one two three")
    assert cto.ending(queued["turnId"]) == "completed"
    assert cto.call("chat.send", {"text": "And then?"}, commandId="once") == queued
    (request,) = model.turns("And then?")
    assert "one two three" in request.conversation
    assert "- Bells are free" in request.system
    assert "Count slowly. → (interrupted) one two three" in cto.call("cto.getMemory")["dailyLog"]
    assert cto.call("cto.ensureSession")["sessionId"] == cto.session_id


def test_case_9_a_frozen_worker_that_wakes_up_can_write_nothing(new_product, model):
    product = new_product("team", **SHORT_LEASE).start()
    cto, frozen, hold = product.new_project().open(), product.processes[1], model.hold()
    cut = begin_answer(cto, model, hold=hold)
    os.kill(frozen.pid, signal.SIGSTOP)
    product.spawn("worker")
    assert cto.ending(cut) == "interrupted"
    before = cto.envelopes()
    hold.set()
    os.kill(frozen.pid, signal.SIGCONT)
    until(lambda: "outlived its lease" in product.log.read_text(), "the old worker tries to finish")
    assert cto.envelopes() == before
    cto.say("Still there?")


def test_case_10_a_long_turn_runs_once_among_two_workers(new_product, model):
    product = new_product("team", **SHORT_LEASE).start()
    product.spawn("worker")
    until(lambda: product.log.read_text().count("Worker ade-") == 2, "both workers run")
    cto = product.new_project().open()
    turn = begin_answer(cto, model, text=["tick "] * 8, delay=1, hold=None)  # longer than a lease
    with Celery(broker=product.env["REDIS_URL"], set_as_current=False) as sender:
        for _ in range(6):
            sender.send_task(RUN_SESSION_TASK, [cto.session_id])
    assert cto.ending(turn) == "completed"
    assert (len(model.turns("Count slowly")), cto.answer(turn)) == (1, "tick " * 8)


def test_a_message_sent_while_redis_is_down_runs_and_is_shown_when_it_is_back(new_product, model):
    port = free_port()
    with services.redis_server(port) as url:
        product = new_product("team", REDIS_URL=url).start()
        cto = product.new_project().open()
    assert product.http.get("/healthz").status_code == 503
    with Socket(product) as socket:
        socket.hello(product.token)
        socket.subscribe(cto)
        turn = cto.send("Anyone there?")
        with services.redis_server(port):
            while (event := socket.receive("chat_event")["event"])["type"] != "done":
                pass
    assert (event["turnId"], event["status"]) == (turn, "completed")


def test_sigterm_ends_the_running_turn_in_good_order(new_product, model):
    product = new_product().start()
    cto = product.new_project().open()
    cut = begin_answer(cto, model)
    server = product.processes.pop()
    server.terminate()
    assert server.wait(30) == 0
    product.start()
    assert cto.events("system_notice", cut)[0]["message"] == "The server was stopped during this answer."
    entries = [json.loads(line) for line in product.log.read_text().splitlines() if line.startswith("{")]
    assert [each["message"][:16] for each in entries if each.get("turnId") == cut] == ["Turn interrupted"]
