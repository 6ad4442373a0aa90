"""What is said in a project's other chats, and what its workers are told."""

import json

from tests.support import embedding
from tests.support.model_server import Reply
from tests.support.repos import commit_files
from tests.support.waiting import until

RULE = "We round the walrus invoices half to even from now on."
QUESTION = "How are the walrus invoices rounded?"


def quotations(request):
    lines = request.body["messages"][-1]["content"].split("\n")
    return [json.loads(line) for line in lines if line.startswith("{")]


def found(cto, query):
    return cto.call("cto.searchMemory", {"query": query})["rows"]


def test_a_persons_words_in_another_chat_are_recalled_until_that_chat_is_deleted(cto, model):
    chat = cto.new_chat()
    model.on("half to even", Reply("The narwhal agrees about walrus invoices."))
    chat.say(RULE)
    (row,) = found(cto, "walrus narwhal")
    assert (row["kind"], row["text"], row["author"], row["title"]) == ("chat", RULE, "owner", RULE)
    assert row["place"].items() >= {"sessionId": chat.session_id, "isAside": True}.items()
    asked = cto.say(QUESTION)
    assert [(each["by"], each["quote"]) for each in quotations(model.turns(QUESTION)[0])] == [("owner", RULE)]

    chat.call("chat.delete")
    assert found(cto, "half to even") == []
    until(lambda: not cto.events("memory_recalled", asked)[0]["items"], "the copy goes")
    cto.say("Thanks.")
    assert "half to even" not in model.turns("Thanks.")[0].text


def test_a_plain_chat_recalls_its_own_past_and_no_other_chats(embedded, model):
    cto = embedded.new_project().open()
    cto.say("The walrus invoices of the thread are secret.")
    chat = cto.new_chat()
    model.on("Suggest", Reply(RULE))
    chat.say("Suggest a rule.")
    chat.call("chat.compact")
    chat.say(QUESTION)
    quoted = {each["quote"]: each["source"] for each in quotations(model.turns(QUESTION)[0])}
    assert quoted == {"Suggest a rule.": "a message in this chat", RULE: "your own answer"}


def test_a_worker_starts_with_the_commits_and_whole_exchanges_that_its_task_turns_on(new_product, model):
    cto = new_product(ADE_EMBEDDING_MODEL=str(embedding.FOLDER)).start().new_project().open()
    reason = "Truncate amounts in the statement export\n\nThe bank rejects files whose sums were rounded up."
    commit_files(cto.root, {}, reason)
    model.on("one cent", Reply("I would round half up."))
    for text in (
        "Totals in the export are off by one cent.",
        "No, the auditors said otherwise.",
        "Always toward zero.",
    ):
        cto.say(text)
    embedding.caught_up(cto)
    task = "Exported totals differ from the ledger by a cent. Fix the rounding."
    cto.call("work.spawn", {"title": "Totals", "initialPrompt": task})
    quoted = {each["quote"]: each["source"] for each in quotations(until(lambda: model.turns(task), "it starts")[0])}
    assert (
        quoted.items()
        >= {
            reason: "a commit message",
            "I would round half up.": "an answer of the CTO",
            "Always toward zero.": "a message in the CTO's thread",
        }.items()
    )


def test_forgetting_drops_another_chats_summary_and_documents(embedded, model):
    cto = embedded.new_project().open()
    chat = cto.new_chat()
    chat.say(RULE)
    model.summary = Reply("A tusked animal's bills use the banker's way.")
    chat.call("chat.compact")
    until(lambda: chat.say("Hello.") and "tusked" in model.turns("Hello.")[-1].system, "the summary is used")
    chat.settle()
    cto.call("cto.forget", {"text": "walrus invoices"})
    model.on("Look", Reply(calls=[("searchChat", {"query": "walrus round"})]))
    chat.say("Look it up.")
    last = model.turns("Look it up.")[-1].text
    assert ("tusked" in last, "walrus invoices" in last, "[forgotten] half to even" in last) == (False, False, True)


def test_a_worker_is_shown_what_people_told_another_worker_but_not_that_ones_task(embedded, model):
    first = embedded.new_project().open()
    first.session_id = first.call("work.spawn", {"title": "One", "initialPrompt": "Delete the walrus invoices."})[
        "sessionId"
    ]
    first.say(RULE)
    first.call("work.spawn", {"title": "Two", "initialPrompt": (task := "Print the walrus invoices.")})
    request = until(lambda: model.turns(task), "it starts")[0]
    assert ("half to even" in request.conversation, "Delete the walrus" in request.conversation) == (True, False)
