"""The way of a message, through a running server in both modes."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.model_server import Reply
from tests.support.waiting import until


def test_an_answer_is_streamed_with_a_gapless_sequence(cto, model):
    model.on("Count", Reply(["one ", "two ", "three"], delay=0.1))
    turn = cto.say("Count to three.")
    assert cto.answer(turn) == "one two three"
    assert len(cto.events("text", turn)) > 1
    sequences = [envelope["sequence"] for envelope in cto.envelopes()]
    assert sequences == list(range(1, len(sequences) + 1))
    assert cto.events("done", turn)[0]["usage"]["outputTokens"] == 7


def test_messages_sent_during_a_turn_wait_and_run_in_order(cto, model):
    hold = model.hold()
    model.on("first", Reply("Working", hold=hold))
    first = cto.send("first")
    until(lambda: cto.answer(first), "the answer begins")
    second, third = cto.send("second"), cto.send("third")
    assert [event["deliveryState"] for event in cto.events("user_message", second)] == ["queued"]
    assert not model.turns("second")

    hold.set()
    assert cto.ending(third) == "completed"
    assert [event["turnId"] for event in cto.events("done")][-3:] == [first, second, third]
    assert [event["deliveryState"] for event in cto.events("user_message", second)] == ["queued", "delivered"]
    assert "Working" in model.turns("second")[0].conversation
    assert "third" not in model.turns("second")[0].conversation


def test_racing_senders_get_one_turn_at_a_time(cto, model):
    with ThreadPoolExecutor(8) as pool:
        turns = list(pool.map(cto.send, [f"message {number}" for number in range(16)]))
    cto.settle()
    states = [event["turnStatus"] for event in cto.events("status") if event["turnId"] in turns]
    assert states == ["started", "completed"] * 16
    assert len(model.turns("message ")) == 16


def test_stopping_keeps_the_partial_answer_and_the_queue(cto, model):
    model.on("Explain", Reply("The first half", hold=model.hold()))
    turn = cto.send("Explain it.")
    until(lambda: cto.answer(turn), "the answer begins")
    queued = cto.send("And then?")
    assert cto.call("chat.interrupt", {"mode": "stop_only"})["cancelledCount"] == 0
    assert (cto.ending(turn), cto.answer(turn)) == ("interrupted", "The first half")
    assert cto.ending(queued) == "completed"
    question, answer, _ = model.turns("And then?")[0].body["messages"][-3:]
    assert question["content"].endswith("[The answer to this message was interrupted.]")
    assert answer["content"] == "The first half"


def test_stopping_clears_the_queue_by_default_but_keeps_its_text(cto, model):
    model.on("Explain", Reply("Well", hold=model.hold()))
    turn = cto.send("Explain it.")
    until(lambda: cto.answer(turn), "the answer begins")
    queued = cto.send("Never mind.")
    cto.call("chat.interrupt")
    cto.say("Next.")
    last = cto.events("user_message", queued)[-1]
    assert (last["deliveryState"], last["text"]) == ("failed", "Never mind.")
    assert not model.turns("Never mind.")
    assert cto.call("chat.interrupt")["interrupted"] is False


def test_a_vendors_refusal_fails_the_turn_and_not_the_thread(cto, model):
    model.on("Break", Reply(error=(400, {"error": {"message": "the gears are stuck"}})))
    turn = cto.say("Break.", expect="failed")
    assert "the gears are stuck" in cto.events("error", turn)[0]["message"]
    cto.say("Again.")


def test_bad_tool_calls_become_results_that_the_model_can_act_on(cto, model):
    calls = [("saveMemory", '{"fact": "cut off'), ("saveMemory", {"fact": " "}), ("launch.rockets", {})]
    model.on("Try", Reply(calls=calls))
    results = cto.events("tool_result", cto.say("Try these."))
    assert [result["status"] for result in results] == ["failed"] * 3
    assert "fact: Field required" in results[0]["result"]
    assert "The fact is empty" in results[1]["result"]
    assert "There is no tool" in results[2]["result"]
    cto.say("And now?")


def test_characters_that_a_database_refuses_do_not_break_a_turn(cto, model):
    model.on("Odd", Reply(calls=[("saveMemory", {"fact": "a\x00b"})]), Reply("x\x00y 🚲"))
    assert cto.answer(cto.say("Odd bytes, please.")) == "x\ufffdy 🚲"
    assert "a\ufffdb" in cto.call("cto.getMemory")["memory"]


def test_a_queued_message_runs_only_if_its_author_still_may(embedded, model):
    cto, hold = embedded.new_project().open(), model.hold()
    token = cto.add_user("demoted", "member")
    model.on("Slow", Reply(hold=hold))
    cto.send("Slow one.")
    queued = cto.send("Do my bidding.", token=token)
    cto.add_user("demoted", "viewer")
    hold.set()
    assert cto.ending(queued) == "failed"
    assert cto.events("error", queued)[0]["errorInfo"] == "forbidden_command"
    assert not model.turns("my bidding")
