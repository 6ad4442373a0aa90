"""A personal chat keeps its middle: it has a summary, recall and a search tool over its own past."""

import json

from tests.support import embedding
from tests.support.model_server import Reply
from tests.support.personal import Personal, new_user
from tests.support.waiting import until

ALLERGY = "My daughter is allergic to cashews."


def compacted(chat):
    for text in ("Help me plan the week.", ALLERGY, "The weather stays mild."):
        chat.say(text)
    chat.call("chat.compact")
    return chat


def test_the_middle_comes_back_for_a_question_in_other_words(new_product, model):
    chat = compacted(Personal(new_product(ADE_EMBEDDING_MODEL=str(embedding.FOLDER)).start()))
    question = "Which nuts must my child avoid?"
    until(lambda: chat.call("chat.search", {"query": question})["rows"], "it has its vector")
    turn = chat.say(question)
    assert ALLERGY in model.turns(question)[0].body["messages"][-1]["content"]
    assert ALLERGY in [item["snippet"] for item in chat.events("memory_recalled", turn)[0]["items"]]
    assert not chat.events("memory_recalled", chat.say("Who composed the Goldberg Variations?"))


def test_nothing_crosses_from_another_chat_user_or_project(product, model):
    mine = Personal(product, new_user(product))
    Personal(product, mine.token).say("Cashews are in my other chat.")
    Personal(product, new_user(product)).say("Cashews belong to another user.")
    cto = product.new_project().open()
    cto.say("Cashews are in the project.")
    compacted(mine)
    model.on("What about", Reply(calls=[("searchChat", {"query": "cashews"})]))
    mine.say("What about cashews?")
    last = model.turns("What about")[-1]
    rows = json.loads(last.body["messages"][-1]["content"])["rows"]
    assert rows[0]["quote"] == ALLERGY
    assert "Cashews" not in last.text
    assert [row["text"] for row in cto.call("cto.searchMemory", {"query": "daughter allergic"})["rows"]] == []


def test_a_summary_reads_the_middle(embedded, model):
    model.summary = Reply("They plan a week, and their daughter must avoid one kind of nut.")
    chat = compacted(Personal(embedded, new_user(embedded)))
    until(lambda: chat.say("Go on.") and "one kind of nut" in model.turns("Go on.")[-1].system, "it is in the prompt")
    (asked,) = [each for each in model.requests if not each.is_turn and "Earlier summary" in each.text]
    assert ALLERGY in asked.text


def test_a_chat_goes_on_when_no_summary_can_be_had(embedded, model):
    model.summary = Reply(error=(400, {"error": {"message": "No."}}))
    chat = compacted(Personal(embedded))
    chat.say("Is my daughter allergic to anything?")
    request = model.turns("allergic to anything")[0]
    assert ("summarized" in request.system, ALLERGY in request.conversation) == (False, True)
