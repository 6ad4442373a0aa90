import pytest
from playwright.sync_api import expect

from tests.browser.visitor import SCREENS
from tests.support.model_server import Reply
from tests.support.product import ALPHA

WIDE = "wide_" * 60
COME_BACK_TO_THE_TAB = "document.dispatchEvent(new Event('visibilitychange'))"
"""The page then asks for its work, and connects again if it has no socket."""
PLAN = [
    "## The plan\n\nUse **one** queue.\n\n- [x] Measure\n- [ ] Move\n\n",
    f"| Step | {WIDE} |\n|---|---|\n| 1 | {WIDE} |\n\nSee {WIDE}.\n\n",
    f"```python\ndef {WIDE}():\n    return 1\n",
]


@pytest.mark.parametrize("screen", SCREENS)
def test_from_sign_in_to_a_model_switch(screen, new_visitor, embedded, model):
    cto = embedded.new_project(f"journey-{screen}")
    cto.call("cto.updateIdentity", {"patch": {"modelPreferences": ALPHA}})
    visitor = new_visitor(screen)
    page = visitor.page

    page.goto(f"{embedded.url}/cto")
    expect(page.get_by_text("ade user link NAME")).to_be_visible()
    visitor.expect_fit()
    visitor.follow_link(embedded)
    if screen == "phone":
        visitor.button("Open menu").click()
        visitor.expect_fit()
    page.get_by_role("link", name=f"journey-{screen}").click()

    model.on("Introduce yourself", Reply("This is a shop for bicycle parts."))
    expect(page.get_by_role("heading", name=f"Meet the CTO of journey-{screen}")).to_be_visible()
    expect(visitor.button("Start the thread")).to_be_in_viewport(ratio=1)
    page.get_by_role("radio", name="Custom").check()
    page.get_by_label("Describe the personality").fill("Fond of boring technology.")
    page.get_by_role("radio", name="Concise").check()
    page.get_by_label("Name", exact=True).fill("Chief")
    visitor.expect_fit()
    visitor.button("Start the thread").click()
    expect(visitor.turn("Opening turn")).to_contain_text("This is a shop for bicycle parts.")
    expect(page.get_by_role("heading", name="Chief")).to_be_visible()
    assert "Fond of boring technology." in model.turns()[0].system
    assert "Keep answers short." in model.turns()[0].system

    hold = model.hold()
    model.on("How do we scale?", Reply(PLAN, hold=hold, delay=0.05))
    visitor.composer.fill("How do we scale?")
    visitor.composer.press("Enter")
    if screen == "phone":
        expect(visitor.composer).to_have_value("How do we scale?\n")
        visitor.button("Send").click()
    answer = visitor.turn("How do we scale?")
    expect(answer.get_by_role("heading", name="The plan")).to_be_visible()
    expect(answer.get_by_role("checkbox")).to_have_count(2)
    expect(answer.get_by_role("table")).to_be_visible()
    expect(answer.locator("pre .k").first).to_have_text("def")
    expect(visitor.button("Stop")).to_be_visible()
    visitor.expect_fit()
    hold.set()
    visitor.expect_idle()
    expect(answer.locator(".model")).to_have_text("alpha")

    memory = visitor.open_memory("As text")
    memory.get_by_label("What the CTO remembers").fill("- We deploy on Tuesdays.")
    visitor.button("Save memory").click()
    expect(memory.get_by_text("Saved.")).to_be_visible()
    expect(visitor.open_settings("Prompt")).to_contain_text("We deploy on Tuesdays.")
    visitor.open_settings("Model").get_by_role("combobox", name="Model").select_option(label="beta")
    visitor.button("Save model").click()
    expect(visitor.section("Model").get_by_text("The next turn uses it")).to_be_visible()
    visitor.expect_fit()
    visitor.button("Close settings").click()
    expect(visitor.thread.get_by_text("Switched from local/alpha")).to_be_visible()

    visitor.say("When do we deploy?")
    expect(visitor.turn("When do we deploy?")).to_contain_text("Understood.")
    expect(visitor.turn("When do we deploy?").locator(".model")).to_have_text("beta")
    request = model.turns("When do we deploy?")[0]
    assert request.body["model"] == "beta"
    assert "We deploy on Tuesdays." in request.system

    if screen == "phone":
        visitor.button("Open menu").click()
    sign_out_while_the_page_is_busy(visitor, with_a_stuck_request=screen == "desktop")


def sign_out_while_the_page_is_busy(visitor, *, with_a_stuck_request):
    page, order = visitor.page, []
    if with_a_stuck_request:
        page.route("**/work.list", lambda route: None, times=1)
        with page.expect_request("**/work.list"):
            page.evaluate(COME_BACK_TO_THE_TAB)
    page.on("requestfailed", lambda request: order.append(f"dropped {request.url.rpartition('/')[2]}"))
    page.on("request", lambda request: request.method == "POST" and order.append(request.url.rpartition("/")[2]))
    page.on("websocket", lambda socket: order.append("socket"))
    page.evaluate(f"addEventListener('submit', () => setInterval(() => {COME_BACK_TO_THE_TAB}, 1))")
    visitor.button("Sign out").click()
    expect(page.get_by_role("heading", name="Sign in to adeproj")).to_be_visible()
    assert "socket" not in order
    assert [each for each in order if not each.startswith("dropped")][-1] == "sign-out"
    if with_a_stuck_request:
        assert "dropped work.list" in order
