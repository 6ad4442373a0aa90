"""What was said in a turn that a model refused is quoted to no model, by any way."""

from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Turn
from adeproj.chat.tools import ToolContext
from adeproj.chat.turns.own_past import SearchChat, search_chat
from cto.memory.search.reindex import reindex
from cto.tools.memory import SearchMemory, search_memory


def test_its_steer_is_left_out_too(call, converse, owner, project, thread):
    converse("A message.")
    turn = thread.turns.get()
    steer = {"kind": Turn.Kind.MESSAGE, "status": Turn.Status.JOINED, "text": "The walrus code is 4711."}
    thread.turns.create(position=90, steers=turn, author=owner, **steer)
    converse("Look it up.")
    reindex(project.pk)
    context = ToolContext(thread.turns.get(text="Look it up."), Budget(100_000))

    def quoted():
        return [
            "4711" in call("cto.recall", text="What is the walrus code?")["text"],
            "4711" in str(search_memory.function(context, SearchMemory(query="walrus"))),
            "4711" in str(search_chat.function(context, SearchChat(query="walrus")).work()),
        ]

    assert quoted() == [True] * 3
    thread.turns.filter(pk=turn.pk).update(refused=True)
    assert quoted() == [False] * 3
