"""One profile, three lifecycles."""

from adeproj.chat.running import assembly, lifecycle
from adeproj.chat.sessions import orders
from adeproj.chat.turns.own_past import search_chat
from cto.context.layers import PUSH_BACK_RULE
from cto.delegation import work_status
from tests.delegation.desk import commit

DOCUMENTS = {
    "whoWeAre": "Two people who sell bells.",
    "howWeDecide": "By evidence.",
    "hardRules": "No launch on a Friday.",
    "howWeWrite": "Short, and never jolly.",
    "charter": "We make cycling audible.",
}


def sources(stage, **args):
    return {each["id"]: each for each in stage.call("cto.previewSystemPrompt", args)["orchestration"]}


def test_nothing_shows_until_an_owner_sets_it_up(stage):
    turn = stage.turn(stage.thread, "Draft a report.")
    assert not {"askAgent", "addOpenLoop", "fanOut"} & {tool.spec.name for tool in turn.briefing.tools}
    assert (sources(stage), "Runbooks" in turn.briefing.system_prompt) == ({}, False)
    loop = {"title": "One", "priority": "P0"}
    assert "An owner can turn it on" in turn.use("runAction", action="cto.addOpenLoop", args=loop)["error"]
    assert "An owner can turn it on" in stage.teammate("member", "member").refusal("cto.addOpenLoop", loop)
    added = stage.call("cto.addOpenLoop", loop)
    assert sources(stage)["openLoops"]["content"] == "- P0 One"
    stage.call("orchestration.updateSettings", enabled=False)
    stage.call("cto.closeOpenLoop", id=added["id"])
    assert sources(stage) == {}


def test_the_thread_a_pane_and_a_fan_out_load_the_same_sources(stage):
    for kind, text in DOCUMENTS.items():
        stage.call("orchestration.setDocument", kind=kind, text=text)
    stage.call("cto.saveMemory", fact="Bells are brass.")
    (report := stage.turn(stage.agent("Billing"), "Report.")).use("saveState", status="Two invoices are late.")
    report.says("Saved.")
    stage.wait(hours=50)
    for priority in ("P1", "P2"):
        stage.call("cto.addOpenLoop", title=f"A loop of {priority}", priority=priority, owner="Billing")
    turns = {
        "thread": stage.turn(stage.thread, "Hello."),
        "pane": stage.turn(stage.call("cto.openPane", title="Move", task="Plan it.")["sessionId"]),
        "fanout": stage.turn(stage.call("cto.fanOut", task="Count the bells.")["sessionId"]),
    }
    wanted = [text for kind, text in DOCUMENTS.items() if kind != "howWeWrite"]
    wanted += [
        PUSH_BACK_RULE,
        "Bells are brass.",
        "Status, 2 days old: Two invoices are late.",
        "P1 A loop of P1 (Billing)",
    ]
    for name, turn in turns.items():
        prompt = turn.briefing.system_prompt
        assert prompt == stage.call("cto.previewSystemPrompt", lifecycle=name)["prompt"]
        assert [text for text in wanted if text not in prompt] == []
        assert ("never jolly" in prompt, "A loop of P2" in prompt) == (False, False)
        assert ("This chat is not the thread" in prompt) == (name != "thread")
        own_past = [] if name == "thread" else [search_chat]
        assert turn.briefing.tools == [*turns["thread"].briefing.tools, *own_past]


def test_how_we_write_and_the_runbooks_come_only_with_a_draft(stage):
    stage.call("orchestration.setDocument", kind="howWeWrite", text=DOCUMENTS["howWeWrite"])
    (stage.root / "runbooks").mkdir()
    commit(stage.root, **{"runbooks/weekly.md": "\ufeff# The weekly report\r\nRun it.", "report_view.py": ""})
    drafts = ("Write the weekly report.", "Could you draft a reply?", "I need release notes", "Email the vendor")
    others = ("Why is the report slow?", "Fix the email test.", "Write a parser.", "Does docker compose start?")
    for text in drafts + others:
        prompt = (turn := stage.turn(stage.thread, text)).briefing.system_prompt
        shown = ("never jolly" in prompt, "- runbooks/weekly.md: The weekly report" in prompt)
        assert shown == (text in drafts,) * 2, text
        kit = turn.use("prepareDraft")
        assert (kit["howWeWrite"], len(kit["runbooks"])) == (DOCUMENTS["howWeWrite"], 1)
        turn.says("Done.")


def test_every_source_keeps_to_its_budget_and_the_preview_shows_what_was_cut(stage):
    for kind in DOCUMENTS:
        parts = [f"## Part {n}\nThe point of part {n} is plain. " + "More follows. " * 40 for n in range(20)]
        stage.call("orchestration.setDocument", kind=kind, text="\n\n".join(parts))
    for number in range(30):
        stage.agent(f"Agent {number}", scope="a wide field " * 20)
    for number in range(60):
        stage.call("cto.addOpenLoop", title=f"Loop {number:02} " + "x" * 80, priority="P0" if number >= 57 else "P1")
    (stage.root / "runbooks").mkdir()
    commit(stage.root, **{f"runbooks/{number}.md": "A long title " * 9 for number in range(20)})
    found = sources(stage, drafting=True)
    assert 14_000 < sum(len(f"# {each['title']}\n{each['content']}\n\n") for each in found.values()) <= 16_000
    assert [name for name, each in found.items() if not each["cut"]] == ["routing"]
    assert all(each["size"] == len(each["content"]) <= each["wholeSize"] for each in found.values())
    assert "The point of part 19 is plain." in found["charter"]["content"]
    *shown, notice = found["openLoops"]["content"].splitlines()
    assert [line[:12] for line in shown[:4]] == ["- P0 Loop 57", "- P0 Loop 58", "- P0 Loop 59", "- P1 Loop 00"]
    assert notice.startswith(f"({60 - len(shown)} more P0 and P1 loops are left out")
    assert len(found["openLoops"]["cut"].splitlines()) == 60 - len(shown)


def test_a_document_is_saved_as_its_words_and_not_over_anothers_edit(stage):
    stage.call("orchestration.setDocument", kind="hardRules", text="\ufeffOne.\r\n# Journal\r\n", basedOn="")
    assert sources(stage)["hardRules"]["content"] == "One.\n## Journal"
    assert "Someone else" in stage.refusal("orchestration.setDocument", kind="hardRules", text="Two.", basedOn="")


def test_fan_outs_are_bounded_report_to_their_starter_and_end(stage):
    stage.call("orchestration.updateSettings", enabled=True, maxFanOuts=3)
    outer = (turn := stage.turn(stage.thread, "Look into it.")).use("fanOut", task="The whole.")["sessionId"]
    inner = (first := stage.turn(outer)).use("fanOut", task="A part.")["sessionId"]
    first.says("I wait.")
    second = stage.turn(inner)
    assert "at most 2 deep" in second.use("fanOut", task="A crumb.")["error"]
    assert [turn.use("fanOut", task="Another.")["success"] for _ in range(2)] == [True, False]
    turn.says("Started.")
    second.says("The part is fine.")
    (third := stage.turn(outer)).says("The whole is fine.")
    assert "> The part is fine." in third.text
    assert stage.turn(stage.thread).text.startswith('Report from the fan-out "The whole": "The whole is fine."')
    assert "has reported back and ended" in stage.refusal("chat.send", sessionId=outer, text="More?")


def test_a_pane_keeps_a_carry_over_and_sums_up_for_the_thread_when_it_is_closed(stage):
    pane = stage.call("cto.openPane", title="Move", task="Plan the move to PostgreSQL.")["sessionId"]
    stage.turn(pane).says("In three steps.")
    stage.turn(pane, "We decided on version 17.").says("Noted.")
    assembly.compact((turn := stage.turn(pane, "Go on.")).lease, "rotation")
    carried = turn.briefing.system_prompt.partition("# Carry-over")[2]
    assert all(text in carried for text in ("Plan the move", "In three steps.", "owner: We decided on version 17."))
    assert not work_status.is_in_use(stage.project.lanes.get())
    billing = stage.agent("Billing")
    turn.use("askAgent", to="Billing", text="What does it cost?")
    lifecycle.finish(turn.lease, lifecycle.Outcome(status="completed"))
    for _ in range(2):
        stage.call("cto.closePane", sessionId=pane)
    summing_up = stage.turn(pane)
    stage.turn(billing).says("Too late for the pane.")
    (late := stage.turn(stage.thread)).says("Noted.")
    summing_up.says("Three steps, on 17.")
    assert "> Too late for the pane." in late.text
    assert stage.turn(stage.thread).text.startswith('Report from the pane "Move": "Three steps, on 17."')
    assert (stage.turn(pane), stage.call("work.get", sessionId=pane)["lifecycle"]["phase"]) == (None, "settled")


def test_a_cto_that_may_give_no_more_orders_starts_no_fan_out(stage, monkeypatch):
    monkeypatch.setattr(orders, "MOST_WAKINGS", 1)
    stage.call("orchestration.updateSettings", enabled=True)
    for _ in range(2):
        stage.call("bus.tell", to="cto", text="Wake up.")
    assert "Ask how to go on" in stage.turn(stage.thread).use("fanOut", task="Go on for me.")["error"]
