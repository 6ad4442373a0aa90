import re

import pytest
from playwright.sync_api import expect

from tests.support.model_server import Reply


def facts_of(cto):
    return [fact["text"] for fact in cto.call("cto.listFacts")["facts"]]


def press(row, name):
    row.get_by_role("button", name=name, exact=True).click()


def test_facts_are_added_replaced_corrected_pinned_archived_and_restored(visitor, cto, model):
    model.on("Fridays", Reply(calls=[("saveMemory", {"fact": "We deploy the shop on Fridays."})]), Reply("Noted."))
    cto.say("Fridays are for deploys")
    memory = visitor.open_memory("Facts")
    rows = memory.locator(".fact:visible")
    expect(rows).to_contain_text([re.compile("on Fridays.*CTO for ")])
    rows.get_by_role("link", name="Show message").click()
    expect(visitor.page.locator(".spotlit")).to_contain_text("Fridays are for deploys")

    visitor.say("/remember We deploy the shop on Mondays.")
    expect(visitor.thread.get_by_role("note")).to_contain_text("Does this replace “We deploy the shop on Fridays”?")
    visitor.button("Replace it").click()
    expect(visitor.thread.get_by_role("note")).to_contain_text("Replaced")
    visitor.button("Memory").click()
    memory.get_by_label("New fact").fill("We deploy the docs on Mondays.")
    visitor.page.keyboard.press("Enter")
    visitor.button("Keep both").click()
    expect(rows).to_contain_text(["the docs on Mondays", "the shop on Mondays"])

    press(rows.last, "Correct")
    memory.get_by_label("Correction").fill("We deploy the shop daily")
    cto.call("cto.saveMemory", {"fact": "Saved meanwhile."})
    expect(rows).to_have_count(3)
    visitor.page.keyboard.type(".")
    visitor.page.keyboard.press("Enter")
    expect(rows.first.locator(".fact-text")).to_have_text("We deploy the shop daily.")
    press(rows.first, "Pin")
    expect(rows.first).to_contain_text("Pinned")
    press(rows.first, "History")
    expect(rows.first.locator(".change strong")).to_have_text(["Pinned", "Corrected", "Added"])

    press(rows.last, "Archive")
    expect(rows).to_have_count(2)
    visitor.button("Undo").click()
    expect(rows).to_have_count(3)
    visitor.open_memory("Archived")
    press(rows.filter(has_text="Fridays"), "Restore")
    expect(memory).to_contain_text("Nothing is archived")
    assert facts_of(cto)[:2] == ["We deploy the shop on Fridays.", "We deploy the shop daily."]


def test_a_thousand_facts_are_filtered_and_any_of_them_has_an_address(new_visitor, cto):
    lines = "".join(f"- Shelf {number} holds the spare parts of line {number}.\n" for number in range(1000))
    cto.call("cto.updateMemory", {"memory": f"## Facts\n{lines}"})
    oldest = cto.call("cto.listFacts")["facts"][-1]
    visitor = new_visitor("phone").open_thread(cto)
    visitor.page.goto(f"{visitor.page.url}&fact={oldest['id']}")
    memory = visitor.section("Memory")
    rows = memory.locator(".fact")

    expect(rows.and_(memory.locator(":focus"))).to_contain_text(re.compile("Shelf 0 .*Not in prompt"))
    memory.get_by_role("searchbox").fill("")
    expect(memory).to_contain_text("1,000 facts. The prompt has room for")
    expect(rows).to_have_count(50)
    visitor.button("Show more").click()
    expect(rows).to_have_count(100)
    memory.get_by_role("searchbox").fill("123 SHELF")
    expect(rows).to_have_count(1)
    press(rows, "Actions")
    press(rows, "Pin")
    expect(rows).not_to_contain_text("Not in prompt")
    visitor.expect_fit()


def test_history_pages_shows_diffs_and_undoes_a_correction_and_an_import(visitor, cto):
    cto.call("cto.importHistory", {"label": "old.jsonl", "messages": [{"id": 1, "at": "2021-03-04", "text": "Puffin"}]})
    notes = cto.call("cto.importHistory", {"messages": [{"id": 2, "at": "2021-03-04", "text": "Tern"}]})
    cto.call("cto.setNotesFile", {"file": "CLAUDE.md", "passageIds": ["2"], "continues": notes["revision"]})
    cto.call("cto.saveMemory", {"fact": "The limit is 0 orders."})
    for number in range(1, 31):
        cto.call("cto.saveMemory", {"fact": f"The limit is {number} orders.", "replaces": "The limit"})
    changes = visitor.open_memory("History").locator(".change")
    expect(changes).to_have_count(30)
    expect(changes.first.locator("del, ins")).to_have_text(["29", "30"])

    visitor.tolerate("status of 409")
    changes.nth(1).get_by_role("button", name="Undo").click()
    expect(changes.nth(1)).to_contain_text("Undo that change first")
    changes.first.get_by_role("button", name="Undo").click()
    expect(changes.nth(1)).to_contain_text("Undone by")
    assert facts_of(cto) == ["The limit is 29 orders."]

    visitor.button("Show earlier changes").click()
    expect(changes.last).to_contain_text(re.compile("Imported.*old.jsonl.*1 message"))
    expect(changes.nth(-2)).to_contain_text("1 passage added")
    changes.last.get_by_role("button", name="Undo").click()
    visitor.button("Undo the import").click()
    expect(changes.last).to_contain_text("Undone by")
    assert cto.call("cto.searchMemory", {"query": "puffin"})["rows"] == []


def test_forgetting_is_previewed_and_every_open_page_loads_the_thread_again_once(visitor, new_visitor, cto, model):
    model.on("vault", Reply(calls=[("saveMemory", {"fact": "The vault is in Zanzibar."})]), Reply("Noted."))
    for text in ("Our vault is in Zanzibar", "The ibis contract ends in May", "The dodo plan stays"):
        cto.say(text)
    watcher, subscriptions = new_visitor(), []
    watcher.page.on("websocket", lambda socket: socket.on("framesent", subscriptions.append))
    watcher.open_thread(cto)
    dialog = visitor.page.get_by_role("dialog", name="Forget")
    lines = watcher.thread.get_by_text("had something forgotten")

    expect(visitor.open_memory("History")).to_contain_text("Zanzibar")
    press(visitor.open_memory("Facts").locator(".fact"), "Forget…")
    expect(dialog).to_contain_text(
        re.compile("1 fact.*1 message.*Our vault is in Zanzibar.*1 line.*Zanzibar.*Journal.*can’t be undone")
    )
    dialog.get_by_label("Also erase the messages").check()
    visitor.button("Forget for good").click()
    expect(lines).to_have_count(1)
    for person in (visitor, watcher):
        expect(person.page.locator("body")).not_to_contain_text("Zanzibar")

    cto.settle()
    visitor.tolerate("status of 400")
    visitor.button("Forget some words…").click()
    dialog.get_by_label("Words to forget").fill("ib")
    expect(dialog).to_contain_text("at least 3 letters")
    expect(visitor.button("Forget for good")).to_be_disabled()
    dialog.get_by_label("Words to forget").fill("ibis contract")
    visitor.button("Forget for good").click()
    expect(lines).to_have_count(2)
    expect(watcher.thread).to_contain_text("The ibis contract ends in May")
    assert cto.call("cto.searchMemory", {"query": "ibis"})["rows"] == []

    cto.settle()
    visitor.button("Close settings").click()
    press(visitor.search("dodo").first, "Forget…")
    expect(dialog.get_by_label("Words to forget")).to_have_value("The dodo plan stays")
    visitor.button("Forget for good").click()
    expect(visitor.palette).to_contain_text("Nothing matches")
    expect(lines).to_have_count(3)
    watcher.say("Still here")
    expect(watcher.turn("Still here")).to_contain_text("Understood.")
    assert sum('"chat_subscribe"' in frame for frame in subscriptions) == 4


def test_a_page_that_was_away_drops_what_was_forgotten_meanwhile(new_visitor, cto):
    cto.say("The auk ledger is private")
    visitor, links = new_visitor(), []
    visitor.page.route_web_socket("**/sync", lambda link: links.append(link) or link.connect_to_server())
    visitor.open_thread(cto)
    expect(visitor.thread).to_contain_text("auk ledger")

    links[0].close()
    cto.call("cto.forget", {"text": "auk ledger", "eraseMessages": True})
    expect(visitor.thread).to_contain_text(re.compile(r"The \[forgotten\] is private.*had something forgotten", re.S))


def test_near_matches_are_ticked_and_an_unticked_one_stays(visitor, cto, model):
    for text in ("the door code is 4711", "It is 4711", "Invoice 4711 is paid"):
        cto.say(text)
    cto.call("cto.saveMemory", {"fact": "Office door code: 4711"})
    press(visitor.open_memory("Facts").locator(".fact"), "Forget…")
    dialog = visitor.page.get_by_role("dialog", name="Forget")
    expect(visitor.group("Near matches").get_by_role("checkbox", checked=True)).to_have_count(3)
    dialog.get_by_label("Invoice 4711 is paid").uncheck()
    expect(dialog).to_contain_text("2 messages")
    expect(dialog.get_by_label("Invoice 4711 is paid")).to_be_focused()
    visitor.button("Forget for good").click()
    expect(dialog).to_be_hidden()
    cto.say("And now?")
    (asked,) = model.turns("And now?")
    assert ("is 4711" in asked.text, "Invoice 4711" in asked.text) == (False, True)


@pytest.mark.parametrize(
    ("choice", "left"),
    [("Replace it with mine", ["daily"]), ("Keep both", ["daily", "on Fridays"]), ("Discard mine", ["on Fridays"])],
)
def test_a_correction_that_another_overtook_is_the_persons_to_settle(visitor, cto, choice, left):
    fact_id = cto.call("cto.saveMemory", {"fact": "We ship on Mondays"})["id"]
    section = visitor.open_memory("Facts")
    press(section.locator(".fact"), "Correct")
    section.get_by_label("Correction").fill("We ship daily")
    cto.call("cto.correctFact", {"factId": fact_id, "text": "We ship on Fridays"})
    visitor.tolerate("status of 409")
    visitor.button("Save correction").click()
    expect(section.get_by_role("alert")).to_contain_text("We ship on Fridays")
    expect(section.get_by_label("Correction")).to_have_value("We ship daily")
    visitor.button(choice).click()
    expect(section.locator(".fact-text")).to_have_text([f"We ship {each}" for each in left])


def test_a_name_that_another_changed_meanwhile_is_replaced_only_by_choice(visitor, cto):
    section = visitor.open_settings("Identity")
    section.get_by_label("Name").fill("Bo")
    cto.call("cto.updateIdentity", {"patch": {"name": "Ada"}})
    visitor.tolerate("status of 409")
    visitor.button("Save identity").click()
    expect(section.get_by_role("alert")).to_contain_text("Ada")
    assert cto.call("cto.getState")["identity"]["name"] == "Ada"
    visitor.button("Replace it with mine").click()
    expect(section).to_contain_text("Saved.")
    assert cto.call("cto.getState")["identity"]["name"] == "Bo"
