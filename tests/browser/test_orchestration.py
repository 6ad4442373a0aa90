from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.work import commits, runs


def open_panel(visitor, title):
    visitor.page.get_by_role("tab", name=title).click()
    return visitor.page.get_by_role("tabpanel", name=title)


def submit(visitor, label, **fields):
    dialog = visitor.page.get_by_role("dialog").last
    for name, text in fields.items():
        dialog.get_by_label(name.replace("_", " ")).first.fill(text)
    dialog.get_by_role("button", name=label, exact=True).click()
    expect(visitor.page.get_by_role("dialog")).to_have_count(0)


def test_an_owner_turns_it_on_and_adds_an_agent_that_the_cto_then_asks(visitor, cto, model):
    expect(visitor.link("Work")).to_be_visible()
    expect(visitor.link("Orchestration")).to_have_count(0)
    visitor.open_settings("Setup").get_by_role("button", name="Turn on orchestration").click()
    visitor.link("Agents").click()
    visitor.button("Add an agent").click()
    submit(visitor, "Add", Name="<b>Billing</b>", What_it_owns="invoices", Rules="Quote numbers.")
    expect(open_panel(visitor, "Agents").get_by_role("listitem")).to_contain_text("<b>Billing</b>Owns invoices")
    documents = open_panel(visitor, "Context")
    documents.get_by_role("textbox", name="Hard rules").fill("No launch on a Friday. " * 200)
    visitor.button("Save Hard rules").click()
    expect(documents).to_contain_text("Saved.")

    model.on("Find out", Reply(calls=[("askAgent", {"to": "<b>Billing</b>", "text": "Who is late?"})]))
    model.on("Question from the CTO", Reply("The foundry."))
    visitor.link("Thread").click()
    visitor.say("Find out.")
    expect(visitor.thread.locator(".report")).to_contain_text('Answer from the agent <b>Billing</b>: "The foundry."')
    assert "Quote numbers." in model.turns("Question from the CTO")[0].system
    rules = visitor.open_settings("Prompt").locator("details", has=visitor.page.get_by_text("Hard rules", exact=True))
    expect(rules.locator("summary")).to_have_text("Hard rulesCut2,798 characters")
    visitor.page.keyboard.press("Escape")
    visitor.link("Orchestration").click()
    visitor.button("Switch off <b>Billing</b>").click()
    expect(visitor.button("Switch on <b>Billing</b>")).to_be_visible()
    expect(open_panel(visitor, "Bus").get_by_role("listitem")).to_contain_text("The foundry.")
    visitor.page.get_by_role("link", name="Chat", exact=True).click()
    expect(visitor.work).to_contain_text("is switched off.")
    cto.settle()


def test_open_loops_on_a_phone(new_visitor, cto):
    tidy = cto.call("cto.addOpenLoop", {"title": "Tidy the docs", "priority": "P3"})
    visitor = new_visitor("phone").open(cto, view="orchestration", tab="loops")
    rows = visitor.page.get_by_role("list", name="Loops").get_by_role("listitem")
    visitor.button("Add a loop").click()
    submit(visitor, "Add", Title="Renew the domain", Owner="Billing", Due="2020-01-31")
    expect(rows).to_contain_text(["Renew the domainP1OverdueOwner: BillingDue Jan 31, 2020", "Tidy the docs"])
    expect(visitor.page.locator(".alert-line")).to_contain_text("rose from P2 to P1")
    visitor.expect_fit()
    visitor.button("Edit Tidy the docs").click()
    visitor.page.get_by_label("Priority").select_option("P0")
    cto.call("cto.updateOpenLoop", {"id": tidy["id"], "priority": "P1"})
    visitor.tolerate("status of 409")
    visitor.button("Save").click()
    expect(visitor.page.locator(".edit-conflict")).to_contain_text("priority changed meanwhile, to: “P1”")
    visitor.button("Replace it with mine").click()
    visitor.button("Close Renew the domain").click()
    expect(rows).to_contain_text(["Tidy the docsP0"])
    expect(rows).to_have_count(1)
    expect(visitor.page.locator(".alert-line")).to_have_count(0)


def test_an_item_is_approved_anew_after_an_edit_and_shows_its_proof_and_cost(new_visitor, cto, model, sandbox_works):
    model.on("] Fix the total", runs(commits(42)), Reply("Fixed."))
    cto.call("orchestration.updateSettings", {"enabled": True})
    visitor = new_visitor().open(cto, view="orchestration", tab="queue")
    row = visitor.page.get_by_role("list", name="Queue items").get_by_role("listitem")
    visitor.button("Propose work").click()
    submit(visitor, "Propose", Instruction="Email the customers.", Check_commands="grep 42 total.txt", Title="Total")
    visitor.button("Approve Total").click()
    expect(row).to_contain_text("ApprovedVerdict: DENY")
    visitor.button("Edit Total").click()
    submit(visitor, "Save", Instruction="Fix the total.")
    expect(row).to_contain_text("ProposedVerdict: ALLOW")
    visitor.button("Approve Total").click()
    visitor.button("Resume").click()
    expect(row).to_contain_text("VerifiedVerdict: ALLOWAttempt 1 of 3Proof at", timeout=60_000)
    expect(row).to_contain_text("tokens)")
    visitor.link("Proof at").click()
    expect(visitor.work.get_by_role("tabpanel", name="Proof")).to_contain_text("grep 42 total.txt")
    cto.settle()
