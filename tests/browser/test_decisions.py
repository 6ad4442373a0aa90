import json

from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.waiting import until

MARKUP = "<img src=x> We bill in euros."


def noted(cto):
    return cto.call("cto.listDecisions")["decisions"]


def test_noted_decisions_are_kept_dismissed_and_followed_on_a_timeline(new_product, new_visitor, model):
    cto = new_product(ADE_NOTING_SECONDS="0").start().new_project().open()
    fact_id = cto.call("cto.saveMemory", {"fact": "We deploy on Tuesdays."})["id"]
    moved = {"quote": "Let's move shipping to Thursdays.", "statement": "We deploy on Thursdays.", "topic": "deploys"}
    billing = {"quote": "Invoices are in euros from now on.", "statement": MARKUP, "topic": "billing"}
    model.summary = Reply(json.dumps({"decisions": [moved | {"replaces": f"F{fact_id}"}, billing]}))
    cto.say(moved["quote"])
    cto.new_chat().say(billing["quote"])
    until(lambda: len(noted(cto)) == 2, "both decisions are noted")

    cto.add_user("decisions-viewer", "viewer")
    viewer = new_visitor("phone").open_thread(cto, "decisions-viewer")
    memory = viewer.open_memory("Decisions")
    expect(memory.locator(".noted > li")).to_contain_text([MARKUP, "Corrects the fact: We deploy on Tuesdays."])
    expect(memory.get_by_role("button", name="Keep as a fact")).to_have_count(0)
    expect(memory.get_by_label("Note decisions")).to_be_disabled()
    viewer.expect_fit()
    memory.get_by_role("link", name="Show message").first.click()
    expect(viewer.page.locator(".spotlit")).to_contain_text(billing["quote"])

    visitor = new_visitor().open_thread(cto)
    memory = visitor.open_memory("Decisions")
    waiting = memory.locator(".noted > li")
    timeline = memory.get_by_role("region", name="Timeline").get_by_role("listitem")
    waiting.first.get_by_role("button", name="Dismiss").click()
    expect(waiting).to_have_count(1)
    visitor.button("Keep as a fact").click()
    expect(timeline).to_contain_text(["Overruled", "Kept as a fact"])
    visitor.button("Show dismissed").click()
    visitor.button("Restore").click()
    visitor.button("billing").click()
    expect(timeline).to_contain_text([MARKUP])
    expect(timeline).to_have_count(1)
    memory.get_by_label("Note decisions").uncheck()
    until(lambda: not cto.call("cto.getState")["identity"]["memoryPolicy"]["noteDecisions"], "noting is off")
    memory.get_by_label("Topic", exact=True).fill("tuesday")
    expect(timeline).to_have_count(2)
    timeline.get_by_role("link", name="Show message").click()
    expect(visitor.page.locator(".spotlit")).to_contain_text(moved["quote"])
