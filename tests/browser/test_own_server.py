"""What needs a server that is empty, or that is killed."""

from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.repos import make_repo


def test_with_no_model_the_page_says_what_to_do_and_recovers(new_visitor, new_product, model, tmp_path):
    product = new_product(models=False).start()
    visitor = new_visitor()
    page = visitor.page
    visitor.follow_link(product)
    page.goto(product.url)
    visitor.button("Connect a model").click()
    expect(page.get_by_label("Local server address", exact=True)).to_be_visible()
    visitor.button("Close").click()
    visitor.link("Projects").click()
    page.get_by_label("Repository path").fill(str(make_repo(tmp_path / "shop")))
    visitor.button("Add project").click()
    visitor.button("Start the thread").click()

    guidance = page.get_by_text("The CTO needs a model to answer")
    expect(guidance).to_be_visible()
    visitor.expect_fit()
    visitor.button("Open model settings").click()
    address = page.get_by_label("Local server address", exact=True)
    expect(page.get_by_role("heading", name="Connect a model")).to_be_visible()
    expect(address).to_be_in_viewport()
    visitor.section("Model").locator("summary", has_text="Claude Code").click()
    expect(visitor.button("Copy claude auth login")).to_be_visible()
    visitor.expect_fit()
    address.fill(f"{model.address}/v1")
    visitor.button("Save Local server address").click()
    expect(visitor.section("Model").get_by_role("radio", name="Local server In use: alpha")).to_be_checked()
    visitor.button("Close settings").click()

    expect(visitor.turn("Opening turn")).to_contain_text("Understood.")
    expect(guidance).to_be_hidden()
    assert len(model.turns()) == 1


def test_the_page_and_a_half_typed_answer_outlast_a_restart(new_visitor, new_product, model):
    product = new_product().start()
    cto = product.new_project().open()
    visitor = new_visitor().open_thread(cto)
    visitor.tolerate("WebSocket connection", "net::ERR_")
    reconnecting = visitor.page.get_by_text("Reconnecting")
    model.on("Ask me", Reply(calls=[("askUser", {"questions": [{"question": "Which city?"}]})]))
    visitor.say("Ask me")
    visitor.page.get_by_label("Which city?").fill("Tromso")

    product.kill()
    expect(reconnecting).to_be_visible()
    product.start()
    model.on("While away", Reply("Nothing was **lost**."))
    cto.say("While away")

    expect(visitor.turn("While away").locator(".markdown")).to_have_text("Nothing was lost.")
    expect(reconnecting).to_be_hidden()
    expect(visitor.turns).to_have_count(3)

    expect(visitor.turn("Ask me")).to_contain_text("Interrupted")
    expect(visitor.page.get_by_text("An answer carries it on.")).to_be_visible()
    visitor.button("Answer").click()
    expect(visitor.turn("Carrying on where the turn was cut off")).to_contain_text("Understood.")
    assert len(model.turns("Tromso")) == 1


def test_with_no_sandbox_the_pages_say_so_and_an_admin_agrees_knowingly(new_visitor, new_product, model):
    cto = new_product(ADE_SANDBOX="off").start().new_project().open()
    visitor = new_visitor()
    page = visitor.page
    visitor.open_thread(cto)
    banner = page.get_by_text("This server has no sandbox", exact=True)
    expect(banner).to_be_visible()
    visitor.link("Work").click()
    expect(page.get_by_role("heading", name="Work", exact=True)).to_be_visible()
    expect(banner).to_be_visible()
    visitor.expect_fit()
    visitor.button("Allow shells…").click()
    question = page.get_by_role("dialog", name="Allow shells without a sandbox?")
    expect(question).to_contain_text("approve their own drafts")
    question.get_by_role("button", name="Allow shells", exact=True).click()
    expect(page.get_by_text("There is no sandbox, and owner has allowed shells.")).to_be_visible()
    assert cto.call("walls.getSettings")["sandbox"]["consentBy"] == "owner"
    visitor.open_thread(cto)
    expect(page.get_by_text("There is no sandbox, and owner has allowed shells.")).to_be_visible()
