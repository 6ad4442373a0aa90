from itertools import pairwise

from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE
from tests.support.waiting import until

GOAL = "Our goal this week is the Oslo launch."
LEGS = (CLAUDE, CODEX, OPENCODE, ALPHA, CLAUDE)


def test_one_thread_goes_through_every_runtime_and_back(team, model):
    cto = team.new_project().open(CLAUDE)
    cto.say(GOAL)
    for leg, selection in enumerate(LEGS):
        cto.call("chat.updateSession", selection)
        model.on(f"Leg {leg}.", Reply(calls=[("saveMemory", {"fact": f"Shelf {leg} is full"})]), Reply(f"Saved {leg}."))
        turn = cto.say(f"Leg {leg}.")
        assert cto.events("status", turn)[0]["provider"] == selection["provider"]
        assert [(each["tool"], each["status"]) for each in cto.events("tool_result", turn)] == [
            ("saveMemory", "completed")
        ]
    for before, leg in pairwise(range(len(LEGS))):
        request = model.turns(f"Leg {leg}.")[0]
        assert f"- Shelf {before} is full" in request.system
        assert f"Saved {before}." in request.conversation

    cto.call("chat.compact")
    cto.say("After the compaction.")
    request = model.turns("After the compaction.")[0]
    assert GOAL not in request.conversation
    assert GOAL in request.system
    until(lambda: "The model's own summary." in cto.call("cto.getMemory")["threadState"], "a summary arrives")
