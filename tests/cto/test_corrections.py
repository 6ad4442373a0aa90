"""Corrections, pins, history and undo."""

from adeproj.chat.context.budget import Budget
from cto import seats
from cto.context.facts import fit_facts
from cto.memory.facts import services as facts

MONDAY, THURSDAY = "Releases are on Monday", "Releases are on Thursday"


def texts(call, **args):
    return [fact["text"] for fact in call("cto.listFacts", **args)["facts"]]


def prompt(project):
    return fit_facts(seats.seat_of(project.id), Budget(128_000)).render()


def fill(project, count):
    lines = "".join(f"- Filler {number} {'x' * 900}\n" for number in range(count))
    seat = seats.seat_of(project.id)
    facts.update_memory(project.id, facts.document_of(seat).render() + lines, None, seats.BY_SERVER)


def newest(call):
    return call("cto.listMemoryHistory")["entries"][0]


def test_case_1_a_correction_supersedes_a_fact_that_is_out_of_the_prompt_or_of_memory(call, project):
    call("cto.saveMemory", fact=MONDAY)
    fill(project, 80)
    saved = call("cto.saveMemory", fact=THURSDAY)
    assert [each["text"] for each in saved["similar"]] == [MONDAY]
    assert (THURSDAY in prompt(project), "Monday" in prompt(project)) == (True, False)
    assert "(73 older facts are left out" in prompt(project)

    call("cto.saveMemory", fact=THURSDAY, replaces="on monday.")
    (edit,) = newest(call)["edits"]
    assert (edit["action"], [run["text"] for run in edit["diff"][1:]]) == ("replaced", ["Monday", "Thursday"])
    now, before = call("cto.searchMemory", query="releases")["rows"]
    assert (now["text"], now["supersededBy"]) == (THURSDAY, None)
    assert (before["text"], before["kind"], before["supersededBy"]) == (MONDAY, "archive", THURSDAY)


def test_replaces_must_name_one_fact(call):
    for text in (MONDAY, "Demos are on Monday"):
        call("cto.saveMemory", fact=text)
    assert "2 have those words" in call("cto.saveMemory", fact=THURSDAY, replaces="on Monday")
    assert "0 have those words" in call("cto.saveMemory", fact=THURSDAY, replaces="on Sunday")
    assert THURSDAY not in texts(call)


def test_a_pinned_fact_stays_in_the_prompt_and_its_correction_keeps_the_pin(call, project):
    pinned, plain = (call("cto.saveMemory", fact=text)["id"] for text in (MONDAY, "Bells are free"))
    call("cto.pinFact", factId=pinned)
    call("cto.correctFact", factId=pinned, text=THURSDAY)
    fill(project, 20)
    listed = {fact["id"]: fact for fact in call("cto.listFacts")["facts"]}
    assert (listed[pinned]["inPrompt"], listed[plain]["inPrompt"]) == ("whole", "no")
    assert [fact["text"] in prompt(project) for fact in listed.values()] == [
        fact["inPrompt"] == "whole" for fact in listed.values()
    ]
    assert (listed[pinned]["via"], listed[pinned]["author"]) == ("person", "owner")
    refusals = [call("cto.pinFact", factId=key) for key in list(listed)[:5]]
    assert "Unpin another first" in refusals[-1]


def test_every_kind_of_change_is_undone_and_done_again(call, project):
    def state():
        pins = [fact["text"] for fact in call("cto.listFacts")["facts"] if fact["pinned"]]
        document = facts.document_of(seats.seat_of(project.id))
        found = {row["text"] for row in call("cto.searchMemory", query="releases bells", kinds=["fact"])["rows"]}
        assert found == set(document.facts)
        return document.notes, set(document.facts), pins

    key = call("cto.saveMemory", fact=MONDAY)["id"]
    for action, args in [
        ("cto.saveMemory", {"fact": "Bells are free"}),
        ("cto.correctFact", {"factId": key, "text": THURSDAY}),
        ("cto.pinFact", {"factId": key}),
        ("cto.correctFact", {"factId": key, "text": "Bells are free"}),
        ("cto.updateMemory", {"memory": "A note\n## Facts\n- Bells cost one euro\n- Releases are rare"}),
        ("cto.restoreFacts", {"factIds": [key]}),
        ("cto.archiveFacts", {"factIds": [key]}),
    ]:
        before = state()
        call(action, **args)
        after = state()
        undone = call("cto.undoMemoryChange", revision=newest(call)["revision"])
        assert state() == before != after, action
        call("cto.undoMemoryChange", **undone)
        assert state() == after, action


def test_history_shows_a_diff_and_an_undo_keeps_later_changes(call):
    key = call("cto.saveMemory", fact=MONDAY, via="agent")["id"]
    call("cto.correctFact", factId=key, text=THURSDAY)
    call("cto.saveMemory", fact="Bells are free")
    corrected, added = call("cto.listMemoryHistory", factId=key)["entries"]
    runs = [(run["change"], run["text"]) for run in corrected["edits"][0]["diff"]]
    assert runs == [("same", "Releases are on "), ("removed", "Monday"), ("added", "Thursday")]
    assert "Undo that change first" in call("cto.undoMemoryChange", revision=added["revision"])
    call("cto.undoMemoryChange", revision=corrected["revision"])
    assert texts(call) == ["Bells are free", MONDAY]
    assert call("cto.listFacts")["facts"][1]["via"] == "agent"
    assert call("cto.pinFact", factId=key, pinned=False) == {"revision": None}
    assert "undone already" in call("cto.undoMemoryChange", revision=corrected["revision"])
    page = call("cto.listMemoryHistory", limit=1, before=3)
    assert (page["entries"][0]["undoneBy"], page["entries"][0]["canUndo"], page["more"]) == (4, False, True)


def test_an_import_in_batches_adds_each_message_once_and_is_undone_as_one(call):
    def batch(*numbers):
        return [
            {"id": n, "conversation": "old", "author": "lead", "at": "2024-05-01", "text": f"Gear {n}"} for n in numbers
        ]

    first = call("cto.importHistory", messages=batch(1, 2, 2), label="chat.jsonl")
    assert call("cto.importHistory", messages=batch(2, 3), continues=first["revision"]) == first | {"added": 1}
    assert call("cto.importHistory", messages=batch(1, 3)) == {
        "added": 0,
        "skipped": 2,
        "clashing": 0,
        "revision": None,
    }
    assert call("cto.importHistory", messages=[batch(1)[0] | {"text": "Another"}])["clashing"] == 1
    row = call("cto.searchMemory", query="gear 3")["rows"][0]
    assert (row["sourceId"], row["author"], row["conversation"], row["text"]) == ("3", "lead", "old", "Gear 3")
    assert newest(call)["importedMessages"] == 3

    call("cto.undoMemoryChange", revision=first["revision"])
    assert call("cto.searchMemory", query="gear")["rows"] == []
    assert "can be continued" in call("cto.importHistory", messages=batch(4), continues=first["revision"])
    assert call("cto.importHistory", messages=batch(1))["added"] == 1
