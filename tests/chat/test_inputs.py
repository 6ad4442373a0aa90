"""Approvals and questions."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from adeproj.chat.context.budget import Budget
from adeproj.chat.inputs import approvals, requests, screening
from adeproj.chat.models import Session
from adeproj.chat.running import lifecycle
from adeproj.chat.turns import queue
from adeproj.providers.events import ToolCall
from adeproj.providers.protocol import Effect
from cto.thread.surface import CtoSurface
from tests.support.dialects import shell, write_file
from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE

COUNT = shell("echo ran >> runs")
SIZES = {"question": "Which sizes?", "multiSelect": True, "options": [{"label": "S"}, {"label": "M"}]}
COLOUR = {"question": "Which colour?", "options": [{"label": "Red", "recommended": True}]}


def ask(chat, model, tool, **args):
    model.on("Ask", Reply(calls=[(tool, args)]))
    return chat.send("Ask."), chat.pending()


def test_a_yes_for_the_session_covers_that_command_only(chat, model):
    model.on("Twice", Reply(calls=[COUNT]), Reply(calls=[COUNT]), Reply(calls=[shell("echo ran >> runs; rm runs")]))
    turn = chat.send("Twice.")
    chat.decide("accept_for_session")
    assert chat.pending()["sessionScope"].endswith("rm runs")
    chat.decide("decline")
    assert (chat.ending(turn), (chat.root / "runs").read_text()) == ("completed", "ran\nran\n")


def test_cancel_declines_and_stops_the_turn(chat, model):
    model.on("Once", Reply(calls=[COUNT]))
    turn = chat.send("Once.")
    chat.decide("cancel")
    assert chat.ending(turn) == "interrupted"
    assert not (chat.root / "runs").exists()
    assert not chat.call("chat.getSummary")["awaitingInput"]


def test_a_question_lights_attention_and_cannot_be_approved(cto, model):
    turn, request = ask(cto, model, "askUser", questions=[{"question": "Which city?"}])
    assert (request["kind"], cto.call("cto.getAttention")["status"]) == ("question", "awaiting-input")
    assert "not an approval" in cto.refusal("chat.approve", {"itemId": request["itemId"], "decision": "accept"})
    cto.call("chat.respondToInput", {"itemId": request["itemId"], "decision": "decline"})
    assert (cto.ending(turn), cto.call("cto.getAttention")["status"]) == ("completed", "idle")
    assert '"declined": true' in cto.events("tool_result", turn)[0]["result"]


def test_structured_answers_are_checked_and_reach_the_model(chat, model):
    turn, request = ask(chat, model, "askUser", questions=[SIZES, COLOUR])
    item = {"itemId": request["itemId"]}
    assert request["kind"] == "structured_question"
    for answers, hint in [
        ({"q1": "S"}, "q2: this question needs an answer"),
        ({"q1": "S", "q2": ["Red", "Blue"]}, "takes one answer"),
        ({"q9": "S"}, "no question 'q9'"),
    ]:
        assert hint in chat.refusal("chat.respondToInput", item | {"answers": answers})
    chat.call("chat.respondToInput", item | {"answers": {"q1": ["S", "M"], "q2": "Sea green"}})
    assert chat.ending(turn) == "completed"
    assert "Sea green" in model.turns("Ask.")[1].conversation


def test_plan_mode_changes_nothing_until_the_plan_is_approved(embedded, model):
    chat = embedded.new_project().new_chat(permissionMode="plan")
    calls = (write_file("early.txt"), ("proposePlan", {"plan": "Add a file."}), write_file("late.txt"))
    model.on("Plan", *(Reply(calls=[call]) for call in calls))
    turn, request = chat.send("Plan it."), chat.pending()
    assert (request["kind"], request["description"]) == ("plan_approval", "Add a file.")
    chat.call("chat.respondToInput", {"itemId": request["itemId"], "answers": {"plan": "approve"}})
    assert chat.ending(turn) == "completed"
    assert [path.name for path in chat.root.glob("*.txt")] == ["late.txt"]


def test_a_chosen_model_runs_the_later_turns(chat, model):
    turn, request = ask(chat, model, "askForModel", reason="This needs a larger model.")
    item = {"itemId": request["itemId"]}
    assert "choose from" in chat.refusal("chat.respondToInput", item | {"answers": {"model": "api local/none"}})
    chat.call("chat.respondToInput", item | {"answers": {"model": "api local/beta"}})
    assert chat.ending(turn) == "completed"
    chat.say("Later.")
    assert model.turns("Later.")[0].body["model"] == "beta"


@pytest.mark.parametrize(("mode", "selection"), [("embedded", CLAUDE), ("team", ALPHA)], ids=["embedded", "team"])
def test_case_8_cards_survive_a_restart_and_an_approved_call_runs_once(new_product, model, mode, selection):
    product = new_product(mode, ADE_LEASE_SECONDS="4").start()
    chat, other = product.new_project().new_chat(selection), product.new_project().new_chat()
    model.on("Count", Reply(calls=[COUNT]))
    turn, request = chat.send("Count."), chat.pending()
    _, question = ask(other, model, "askUser", questions=[{"question": "Which city?"}])
    product.kill()

    product.start()
    assert chat.ending(turn) == "interrupted"
    chat.say("Are you there?")
    assert chat.pending() == request
    model.on("allowed it once", Reply(calls=[COUNT]), Reply(calls=[COUNT]))
    with ThreadPoolExecutor(2) as devices:
        yes = {"itemId": request["itemId"], "decision": "accept"}
        assert [*devices.map(chat.call, ["chat.approve"] * 2, [yes] * 2)] == [{"resolution": "accepted"}] * 2
    assert chat.pending()["itemId"] != request["itemId"]  # the grant is spent, so the second call asks again
    chat.decide("decline")
    chat.settle()
    assert (chat.root / "runs").read_text() == "ran\n"

    other.call("chat.respondToInput", {"itemId": question["itemId"], "responseText": "Tromsø"})
    other.settle()
    assert len(model.turns("Tromsø")) == 1


@pytest.fixture
def screen(thread):
    """Takes the same command past the judge, as the given turn's runtime would."""

    def screen(lease, **args):
        call = ToolCall(tool="bash", args={"command": "make check", **args})
        briefing = CtoSurface().brief(thread, Budget(8192))
        return call, screening.screen(lease, briefing, call, Effect("command", command="make check")).card

    return screen


@pytest.fixture
def orphan(thread, owner, screen):
    """The id of a card whose runtime has died."""
    Session.objects.filter(pk=thread.id).update(permission_mode="default")
    queue.send_message(thread.id, owner, "Check.")
    lease = lifecycle.claim(thread.id)
    call, card = screen(lease)
    requests.ask(lease, call, card)
    lifecycle.finish(lease, lifecycle.Outcome(status="interrupted"))
    return card.item_id


@pytest.mark.parametrize("busy", [False, True], ids=["idle", "busy"])
def test_the_note_of_a_late_yes_follows_the_call(thread, owner, orphan, busy):
    if busy:
        queue.send_message(thread.id, owner, "Meanwhile.")
        lifecycle.claim(thread.id)
    queue.send_message(thread.id, owner, "Later.")
    approvals.decide(thread.id, orphan, "accept", owner, "Go ahead.")
    continuation, *others = thread.turns.filter(status="queued", steers=None)
    assert (continuation.origin, [turn.text for turn in others]) == (queue.CONTINUATION, ["Go ahead.", "Later."])


def test_a_late_yes_is_spent_by_the_first_turn_that_makes_the_call(thread, owner, orphan, screen):
    queue.send_message(thread.id, owner, "Try again.")
    lease = lifecycle.claim(thread.id)
    approvals.decide(thread.id, orphan, "accept", owner)
    assert [screen(lease)[1] is None for _ in range(2)] == [True, False]
    assert thread.turns.get(origin=queue.CONTINUATION).status == "cancelled"


def test_a_card_is_withdrawn_when_its_call_runs_without_asking(thread, owner, orphan, screen):
    Session.objects.filter(pk=thread.id).update(permission_mode="full-auto")
    queue.send_message(thread.id, owner, "Try again.")
    assert screen(lifecycle.claim(thread.id), description="Once more")[1] is None
    assert approvals.decide(thread.id, orphan, "accept", owner).status == "cancelled"
    assert not thread.turns.filter(origin=queue.CONTINUATION).exists()
