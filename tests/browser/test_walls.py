import pytest
from playwright.sync_api import expect

from tests.browser.visitor import SCREENS
from tests.support.dialects import shell
from tests.support.model_server import Reply
from tests.support.repos import git
from tests.support.work import use_tool

OUTAGE = {"to": ["customer@example.com"], "subject": "Outage <b>over</b>", "body": "Service is back.\u202e\n\nRegards"}


@pytest.mark.parametrize("screen", SCREENS)
def test_a_draft_is_read_edited_approved_and_its_repeat_denied(screen, new_visitor, cto, model, mailbox):
    visitor = new_visitor(screen).open_thread(cto)
    card = visitor.page.get_by_role("group", name="Email draft")
    model.on("Tell them", Reply(calls=[("sendEmail", OUTAGE)]))
    visitor.say("Tell them")
    expect(card.get_by_role("definition")).to_have_text(["adeproj@localhost", *OUTAGE["to"], OUTAGE["subject"]])
    expect(card).to_contain_text("Service is back.\\u{202e}")
    visitor.expect_fit()

    expect(visitor.turn("Tell them").locator(".tool")).to_contain_text("Drafted")
    visitor.say("Meanwhile")
    expect(card).to_be_hidden()
    visitor.button("Review").click()

    visitor.button("Edit").click()
    card.get_by_label("Body").fill("We are back.")
    card.get_by_label("To").fill("a@example.com, nonsense")
    visitor.tolerate("400 (Bad Request)")
    visitor.button("Save draft").click()
    expect(card).to_contain_text("To, entry 2: Must be one plain address")
    card.get_by_label("To").fill('Doe, Pat <a@example.com>, "Pat; Doe" <a@example.com>; a@example.com')
    visitor.button("Save draft").click()
    expect(card).to_contain_text("edited by owner")
    assert mailbox.mails == []
    visitor.button("Approve").click()
    expect(visitor.turn("Sent, with owner’s yes: the email to a@example.com")).to_contain_text("Understood.")
    expect(card).to_be_hidden()

    cto.call("walls.draftEmail", OUTAGE | {"to": ["a@example.com"], "body": "We are back."})
    expect(card).to_contain_text("Already sent")
    visitor.button("Deny").click()
    expect(card).to_be_hidden()
    expect(visitor.open_settings("Walls").locator(".decided .tag")).to_have_text(["Denied", "Sent"])
    visitor.expect_fit()
    assert [(mail["To"], mail.get_content().strip()) for mail in mailbox.mails] == [("a@example.com", "We are back.")]


def test_an_edit_is_not_lost_when_a_colleague_is_faster(visitor, cto):
    draft = cto.call("walls.draftEmail", OUTAGE)
    card = visitor.page.get_by_role("group", name="Email draft")
    visitor.button("Edit").click()
    card.get_by_label("Body").fill("My own words")
    seen = {"id": draft["id"], "payloadHash": draft["payloadHash"]}
    draft = cto.call("walls.editRequest", seen | {"changes": {"body": "Their words"}})
    expect(card).to_contain_text("Their words")
    cto.call("walls.decide", seen | {"payloadHash": draft["payloadHash"], "decision": "deny"})
    expect(card).to_contain_text("owner decided first")
    expect(card.get_by_label("Body")).to_have_value("My own words")
    visitor.page.reload()
    expect(card.get_by_label("Body")).to_have_value("My own words")
    visitor.button("Cancel").click()
    expect(card).to_be_hidden()
    expect(visitor.composer).to_be_focused()


def test_an_edit_outlasts_escape_and_leaving_the_page_until_it_is_saved_or_cancelled(visitor, cto, webhook):
    cto.call("walls.setWebhook", {"url": webhook.url})
    cto.call("walls.draftEmail", OUTAGE)
    cto.call("walls.draftMessage", {"text": "We are down."})
    page = visitor.page
    email, message = (page.get_by_role("group", name=f"{name} draft") for name in ("Email", "Channel message"))
    email.get_by_role("button", name="Edit").click()
    email.get_by_label("Body").press("Escape")  # with nothing typed, it closes
    for card, label in ((email, "Body"), (message, "Text")):
        card.get_by_role("button", name="Edit").click()
        card.get_by_label(label).fill("My own words")
        card.get_by_label(label).press("Escape")
        expect(card).to_contain_text("not saved yet")
    visitor.open(cto, view="work").open_thread(cto)
    expect(email.get_by_label("Body")).to_have_value("My own words")
    expect(message.get_by_label("Text")).to_have_value("My own words")
    expect(visitor.button("Approve")).to_have_count(0)
    email.get_by_role("button", name="Save draft").click()
    expect(email).to_contain_text("edited by owner")
    message.get_by_role("button", name="Cancel").click()
    page.reload()
    expect(visitor.button("Approve")).to_have_count(2)
    expect(message).to_contain_text("We are down.")


def test_a_change_to_the_projects_folder_is_shown_and_approved(visitor, cto, model):
    (cto.root / "half-done.txt").write_text("Not for anyone yet.")
    use_tool(cto, model, "gitCommit", laneId="primary", message="Tidy up")
    card = visitor.page.get_by_role("group", name="Change to the project’s folder draft")
    expect(card.get_by_role("definition")).to_contain_text(["Commit all", "Tidy up", "main, at", "half-done.txt"])
    expect(visitor.turn("Use gitCommit").locator(".tool")).to_contain_text("Drafted")
    visitor.expect_fit()
    visitor.button("Approve").click()
    expect(visitor.turn("Carried out, with owner’s yes")).to_be_visible()
    assert git(cto.root, "log", "-1", "--format=%s") == "Tidy up"


def test_an_owner_sets_the_walls_and_a_viewer_only_watches(visitor, new_visitor, cto, model, webhook):
    cto.add_user("onlooker", "viewer")
    viewer, walls = new_visitor().open_thread(cto, "onlooker"), visitor.open_settings("Walls")
    expect(walls).to_contain_text("Enforced")
    walls.get_by_label("Allowed hosts").fill("Packages.Example.com\n\n*.example.org\n")
    visitor.button("Save hosts").click()
    expect(walls.get_by_label("Allowed hosts")).to_have_value("packages.example.com\n*.example.org")
    walls.get_by_label("Webhook address").fill(webhook.url)
    walls.get_by_label("Channel name").fill("#ops")
    visitor.button("Save webhook").click()
    expect(walls).to_contain_text("posted to #ops at 127.0.0.1")
    visitor.button("Freeze everything outward").click()
    visitor.button("Close settings").click()

    model.on("Post it", Reply(calls=[("postMessage", {"text": "We are back."})]))
    visitor.say("Post it")
    expect(visitor.button("Approve")).to_be_disabled()
    watched = viewer.page.get_by_role("group", name="Channel message draft")
    expect(watched).to_contain_text("We are back.")
    expect(watched.get_by_role("button")).to_have_count(0)
    expect(viewer.page.get_by_role("img", name="Waiting for an answer")).to_have_count(2)
    expect(viewer.open_settings("Walls").get_by_role("button")).to_have_count(0)

    visitor.button("See walls").click()
    visitor.button("Lift the freeze").click()
    visitor.button("Close settings").click()
    model.on("Sent, with", Reply(calls=[shell("kubectl apply -f shop.yaml")]))
    visitor.button("Approve").click()
    expect(visitor.thread.get_by_role("group", name="Approval")).to_contain_text("A yes covers this one call.")
    expect(visitor.button("Allow for this session")).to_have_count(0)
    visitor.button("Decline").click()
    visitor.expect_idle()
    assert webhook.posts == [{"text": "We are back."}]

    visitor.open_settings("Walls").get_by_role("link", name="Audit log").click()
    expect(visitor.page.locator("td.field-outcome").first).to_have_text("denied")
