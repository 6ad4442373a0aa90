import json

import pytest

from tests.support.model_server import TOO_LONG, Reply
from tests.support.waiting import until

TINY = {"provider": "api", "model": "local/tiny"}
GOAL = "Our goal this week is the Oslo launch."


def reasons(cto):
    return [event["reason"] for event in cto.events("context_compact")]


def test_manual_compaction_comes_before_a_later_message_and_keeps_the_goal(cto, model):
    cto.say(GOAL)
    cto.call("chat.compact")
    cto.say("Where were we?")
    request = model.turns("Where were we?")[0]
    assert GOAL not in request.conversation
    assert GOAL in request.system
    assert cto.events("context_compact")[0]["trigger"] == "manual"
    assert GOAL in [event["text"] for event in cto.events("user_message")]


def test_an_8k_model_carries_a_long_thread_and_a_full_memory(embedded, model):
    cto = embedded.new_project().open(TINY)
    facts = "".join(f"- Rule {number} of the warehouse holds for every bicycle part.\n" for number in range(500))
    cto.call("cto.updateMemory", {"memory": f"## Facts\n{facts}"})
    cto.say(GOAL)
    for number in range(25):
        cto.say(f"Report {number}. " + "The chain is oiled. " * 68)
    assert set(reasons(cto)) == {"threshold"}
    assert len(reasons(cto)) <= 12  # each makes room for more than one turn
    last = model.turns("Report 24.")[0]
    assert len(last.text) / 4 < 8192 * 0.75
    assert GOAL in last.system
    assert "Report 23." in last.conversation


def test_the_runtimes_own_count_triggers_compaction_unless_that_is_turned_off(embedded, model):
    cto = embedded.new_project().open()
    model.on("Heavy", Reply(input_tokens=100_000), Reply(input_tokens=100_000))
    cto.say("Heavy.")
    cto.say("Next.")
    assert reasons(cto) == ["threshold"]
    cto.call("cto.updateIdentity", {"patch": {"memoryPolicy": {"autoCompact": False}}})
    cto.say("Then.")
    assert reasons(cto) == ["threshold"]


@pytest.mark.parametrize(
    "error",
    [TOO_LONG, (400, {"error": {"message": "request (9000 tokens) exceeds the available context size (8192 tokens)"}})],
    ids=["openai", "llama.cpp"],
)
def test_a_context_length_error_is_compacted_and_retried_without_running_tools_again(embedded, model, error):
    cto = embedded.new_project().open()
    cto.say(GOAL)
    model.on("Save it", Reply(calls=[("saveMemory", {"fact": "Bells are free"})]), Reply(error=error), Reply("Done."))
    turn = cto.say("Save it.")
    assert (cto.answer(turn), reasons(cto), len(cto.events("tool_call", turn))) == ("Done.", ["overflow"], 1)
    retry = model.turns("Save it")[-1]
    assert GOAL in retry.system
    assert GOAL not in retry.conversation
    assert '\\"saved\\": true' in retry.conversation


def test_case_4_a_huge_tool_result_is_clipped_with_a_pointer_to_the_rest(product, model):
    cto = product.new_project()
    journal = cto.root / ".ade/cto/daily/2020-01-01.md"
    journal.parent.mkdir(parents=True)
    journal.write_text("".join(f"needle {number} {'straw ' * 900}\n" for number in range(200)))
    cto.open(TINY)
    model.on("Search", Reply(calls=[("searchMemory", {"query": "needle", "limit": 200})]))
    result = cto.events("tool_result", cto.say("Search for it."))[0]["result"]
    assert len(result) < 4000
    assert int(result.split("[Clipped, of ")[1].split()[0]) > 150_000
    assert reasons(cto) == []

    pointer = json.loads(result.rpartition("readToolOutput with ")[2][:-1])
    model.on("Read on", Reply(calls=[("readToolOutput", pointer | {"offset": 5400})]))
    rest = json.loads(cto.events("tool_result", cto.say("Read on."))[0]["result"])
    assert '"quote": "needle ' in rest["text"]
    assert rest["nextOffset"] == 5400 + len(rest["text"])


def test_case_4_retries_are_bounded_and_end_in_a_visible_error(cto, model):
    model.on("Impossible", *[Reply(error=TOO_LONG)] * 10)
    turn = cto.say("Impossible.", expect="failed")
    assert len(model.turns("Impossible")) == 3
    assert "even after compaction" in cto.events("error", turn)[0]["message"]


def test_a_message_larger_than_the_window_does_not_wedge_the_thread(embedded, model):
    cto = embedded.new_project().open(TINY)
    cto.say("word " * 20_000, expect="failed")
    cto.say("Sorry. Are you there?")


def test_the_models_summary_is_added_beside_the_flush(cto, model):
    cto.say(GOAL)
    cto.call("chat.compact")
    until(lambda: "The model's own summary." in cto.call("cto.getMemory")["threadState"], "the summary arrives")
    assert GOAL in cto.call("cto.getMemory")["threadState"]


def test_a_summary_that_fails_loses_nothing(embedded, model):
    cto = embedded.new_project().open()
    model.summary = Reply(error=(500, {}))
    cto.say(GOAL)
    cto.call("chat.compact")
    cto.say("Where were we?")
    assert GOAL in model.turns("Where were we?")[0].system
