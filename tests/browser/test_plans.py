"""A plan's card, its editor, and its graph on the Work page."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.plans import task
from tests.support.waiting import until
from tests.support.work import commits, runs, use_tool


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_a_plan_is_edited_approved_followed_paused_and_cancelled(new_visitor, cto, model, screen):
    tasks = [task("schema", title="<b>Schema"), task("form", "schema"), task("spare", "schema")]
    model.on("] Do the schema.", runs(commits("1", "schema")))
    model.on("] Do form.", Reply("Thinking", hold=model.hold()))
    use_tool(cto, model, "planWork", title="Gift cards", tasks=tasks, budgetTokens=10**9)
    visitor = new_visitor(screen).open_thread(cto)
    visitor.tolerate("400 (Bad Request)")
    card = visitor.group("Plan draft")
    expect(card.get_by_role("listitem")).to_contain_text(["<b>Schema", "After <b>Schema", "Do spare."])
    expect(card.locator(".plan-graph > svg path")).to_have_count(2)
    visitor.expect_fit()

    visitor.button("Edit").click()
    visitor.group("spare").get_by_role("button", name="Remove this task").click()
    visitor.group("schema").get_by_label("What its worker is told").fill("Do the schema.")
    visitor.group("schema").get_by_role("checkbox", name="Form").check()
    visitor.page.reload()
    visitor.button("Save draft").click()
    expect(card).to_contain_text(re.compile("These tasks wait for each other.*“Form” → “<b>Schema”"))
    visitor.expect_fit()
    visitor.group("schema").get_by_role("checkbox", name="Form").uncheck()
    (title := visitor.group("form").get_by_label("Task title")).fill(" ")
    visitor.button("Save draft").click()
    expect(card).to_contain_text("Task title, in “form”:")
    title.fill("Form")
    visitor.button("Save draft").click()
    card.get_by_label("Land verified work without asking again").click()
    expect(card).to_contain_text("lands on main unasked")
    visitor.button("Approve").click()

    plan = visitor.group("Plan: Gift cards")
    states = [re.compile(r"<b>SchemaLanded.*tokens"), "FormWorking"]
    expect(plan.get_by_role("listitem")).to_contain_text(states, timeout=90_000)
    visitor.open(cto, view="work").roster.get_by_role("link", name="Gift cards").click()
    visitor.button("Pause").click()
    expect(plan).to_contain_text("Paused")
    visitor.expect_fit()
    visitor.button("Cancel…").click()
    visitor.button("Cancel the plan").click()
    expect(plan.get_by_role("listitem")).to_contain_text(["Landed", "Cancelled"])


def test_the_reviewers_settings_are_saved_as_they_are_changed(new_visitor, cto):
    visitor = new_visitor().open(cto, view="work")
    visitor.button("Settings").click()
    visitor.page.get_by_label("Reviewer’s model").select_option(label="beta (api)")
    visitor.page.get_by_label("A model reviews verified work").uncheck()
    wanted = {"review": False, "reviewProvider": "api", "reviewModel": "local/beta"}
    until(lambda: wanted.items() <= cto.call("work.getSettings").items(), "both are saved")
