"""Approvals and the four shapes of question."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.dialects import write_file
from tests.support.model_server import Reply

SIZES = {
    "header": "Stock",
    "question": "Which sizes?",
    "multiSelect": True,
    "options": [{"label": "Small"}, {"label": "Medium"}, {"label": "Large"}],
}
COLOUR = {
    "question": "Which colour?",
    "options": [{"label": "Red", "recommended": True, "description": "It sells best."}, {"label": "Blue"}],
}


def waiting_card(visitor, name):
    return visitor.thread.get_by_role("group", name=name, exact=True).and_(visitor.page.locator(":not(.settled)"))


def test_each_decision_on_an_approval(new_visitor, cto, model, tmp_path):
    chat = cto.new_chat(permissionMode="default")
    visitor = new_visitor().open(cto, view="work", chat=chat.session_id)
    once, always, declined, stopped = (
        Path("/tmp", f"{tmp_path.name}-{name}") for name in ("once", "always", "declined", "stopped")
    )
    writes = [(once, "<b>1</b>\n"), (always, "1"), (always, "2"), (declined, "1"), (stopped, "1")]
    model.on("Write them", *(Reply(calls=[write_file(*write)]) for write in writes))
    card = waiting_card(visitor, "Approval")
    visitor.say("Write them")

    expect(card.get_by_role("group", name=str(once))).to_have_text("+ <b>1</b>")
    visitor.expect_fit()
    visitor.button("Allow").click()
    expect(card).to_contain_text(str(always))
    visitor.button("Allow for this session").click()
    expect(card).to_contain_text(str(declined))
    card.get_by_label("Note").fill("Keep it inside the project.")
    visitor.button("Decline").click()
    expect(card).to_contain_text(str(stopped))
    visitor.button("Decline and stop").click()

    expect(visitor.turn("Write them")).to_contain_text("Interrupted")
    verdicts = ["Allowed", "Allowed for this session", "Declined", "Declined and stopped"]
    expect(visitor.thread.locator(".settled .card-title strong")).to_have_text(
        [f"{each} by owner" for each in verdicts]
    )
    expect(visitor.thread).to_contain_text("Keep it inside the project.")
    expect(visitor.button("Continue")).to_be_in_viewport()
    visitor.expect_fit()
    assert [event["status"] for event in chat.events("tool_result")][:4] == [*["completed"] * 3, "failed"]


def test_a_viewer_watches_a_question_that_is_answered_elsewhere(visitor, new_visitor, cto, model):
    cto.product.cli("user", "add", "reader", "--project", str(cto.root), "--role", "viewer")
    reader = new_visitor().open_thread(cto, "reader")
    model.on("Ask me", Reply(calls=[("askUser", {"questions": [{"question": "Which city?"}]})]))
    dots = reader.page.get_by_role("img", name="Waiting for an answer")
    visitor.say("Ask me")

    expect(waiting_card(reader, "Question").get_by_label("Which city?")).to_be_disabled()
    expect(waiting_card(reader, "Question").get_by_role("button")).to_have_count(0)
    expect(dots).to_have_count(2)
    reader.expect_fit()

    answer = waiting_card(visitor, "Question").get_by_label("Which city?")
    answer.fill("Trom")
    answer.press("Escape")
    cto.send("Meanwhile")
    cto.call("cto.updateIdentity", {"patch": {"name": "Chief"}})
    expect(visitor.turn("Meanwhile")).to_contain_text("Queued")
    expect(visitor.turn("Ask me").locator(".from-model .byline strong")).to_have_text("Chief")
    expect(visitor.page.get_by_text("1 message queued until the card above is answered")).to_be_visible()
    visitor.page.keyboard.type("so")
    expect(answer).to_have_value("Tromso")
    visitor.button("Answer").click()

    expect(reader.turn("Ask me")).to_contain_text(re.compile("Answered by owner.*Tromso.*Understood.", re.DOTALL))
    expect(dots).to_have_count(0)
    assert model.turns("Tromso")


def test_options_a_plan_and_the_choice_of_a_model_on_a_phone(new_visitor, cto, model):
    calls = [
        ("askUser", {"questions": [SIZES, COLOUR]}),
        ("proposePlan", {"plan": "## Steps\n1. Add `stock.py`.\n2. Move **all** orders."}),
        ("proposePlan", {"plan": "Move the open orders."}),
        ("askForModel", {"reason": "This needs a larger model."}),
    ]
    model.on("Ask me", *(Reply(calls=[call]) for call in calls))
    visitor = new_visitor("phone").open_thread(cto)
    question, plan = waiting_card(visitor, "Question"), waiting_card(visitor, "Plan")
    visitor.say("Ask me")

    question.get_by_role("checkbox", name="Small").check()
    question.get_by_role("checkbox", name="Large").check()
    visitor.button("Answer").click()
    expect(question).to_contain_text("Each question needs an answer.")
    question.get_by_role("radio", name="Red").check()
    visitor.expect_fit()
    question.get_by_label("Your own answer").last.fill("Sea green")
    expect(question.get_by_role("radio", name="Red")).not_to_be_checked()
    visitor.button("Answer").click()

    visitor.button("Ask for changes").click()
    expect(plan).to_contain_text("Say in the note what should change.")
    plan.get_by_label("Note").fill("Only the open ones.")
    visitor.expect_fit()
    visitor.button("Ask for changes").click()
    expect(plan).to_contain_text("Move the open orders.")
    visitor.button("Approve").click()

    question.get_by_label("This needs a larger model.").select_option("api local/beta")
    visitor.expect_fit()
    visitor.button("Use this model").click()
    expect(visitor.thread.get_by_text("to local/beta")).to_be_visible()
    visitor.expect_fit()

    results = [event["result"] for event in cto.events("tool_result")]
    told = ['["Small", "Large"]', '["Sea green"]'], ['"approved": false', "Only the open ones."], ['"approved": true']
    for result, phrases in zip(results[:3], told, strict=True):
        assert all(phrase in result for phrase in phrases), result
