"""Several people on one thread."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.model_server import Reply
from tests.support.socket_client import Socket
from tests.support.waiting import until


@pytest.fixture
def cto(team, model):
    return team.new_project().open()


@pytest.mark.parametrize(("action", "args"), [("team.remove", {}), ("team.setRole", {"role": "viewer"})])
def test_a_removal_or_demotion_stops_their_turn_and_their_queue(cto, model, action, args):
    token = cto.add_user("leaver", "member")
    model.on("Long job", Reply("Beginning", hold=(hold := model.hold())))
    running, queued = (cto.send(text, token=token) for text in ("Long job.", "And then this."))
    mine = cto.send("Mine.")
    until(lambda: cto.answer(running), "the answer begins")
    cto.call(action, {"name": "leaver", **args})
    assert [cto.ending(turn) for turn in (running, queued, mine)] == ["interrupted", "failed", "completed"]
    assert cto.answer(queued) == ""
    hold.set()


def test_two_answers_at_once_give_one_outcome_with_its_author(cto, model):
    chat = cto.new_chat()
    people = {"accept": ("owner", cto.product.token), "decline": ("rival", cto.add_user("rival", "member"))}
    model.on("Make it", Reply(calls=[("bash", {"command": "touch made"})]))
    turn, item = chat.send("Make it."), chat.pending()["itemId"]

    def answer(decision):
        args = {"sessionId": chat.session_id, "itemId": item, "decision": decision}
        return cto.product.post("chat.approve", args, projectId=cto.project_id, token=people[decision][1])

    with ThreadPoolExecutor() as pool:
        list(pool.map(answer, people))
    chat.ending(turn)
    [resolved] = chat.events("pending_input_resolved")
    assert (resolved["author"], (cto.root / "made").exists()) in {("owner", True), ("rival", False)}


def test_the_thread_tells_who_is_present(cto):
    def await_present(socket, *names):
        while socket.receive("chat_presence")["users"] != list(names):
            pass

    with Socket(cto.product) as mine:
        mine.hello(cto.product.token)
        mine.subscribe(cto)
        with Socket(cto.product) as theirs:
            theirs.hello(cto.add_user("reader", "viewer"))
            theirs.subscribe(cto)
            await_present(mine, "owner", "reader")
        assert mine.receive("chat_presence") == {"sessionId": cto.session_id, "users": ["owner"]}
