import re
from collections import Counter

from playwright.sync_api import expect

from tests.support.product import CLAUDE


def test_a_memory_edit_in_progress_is_kept_and_merged(visitor, cto):
    editor = visitor.open_memory("As text").get_by_label("What the CTO remembers")
    expect(editor).to_be_editable()
    editor.fill("- Typed by hand.")

    with visitor.page.expect_response(lambda reply: "getMemory" in reply.url and "Saved meanwhile." in reply.text()):
        cto.call("cto.saveMemory", {"fact": "Saved meanwhile."})
    visitor.settings.get_by_role("tab", name="Memory").press("ArrowRight")
    expect(visitor.settings.get_by_role("tab", selected=True)).to_have_text("Prompt")
    expect(visitor.section("Prompt")).to_contain_text("Saved meanwhile.")
    visitor.page.keyboard.press("ArrowLeft")
    expect(editor).to_have_value("- Typed by hand.")

    visitor.button("Save memory").click()
    expect(editor).to_have_value(re.compile("Saved meanwhile."))
    expect(editor).to_have_value(re.compile("Typed by hand."))


def test_effort_is_offered_only_where_it_is_supported_and_any_model_can_be_named(visitor, cto):
    section = visitor.open_settings("Model")
    picker, effort = section.get_by_role("combobox", name="Model"), section.get_by_label("Reasoning effort")
    expect(picker).to_have_value("local/alpha")
    expect(effort).to_be_hidden()

    section.get_by_role("radio", name=re.compile("^Anthropic API")).check()
    picker.select_option(CLAUDE["model"])
    effort.select_option("low")
    visitor.button("Save model").click()
    expect(section.get_by_text("The next turn uses it")).to_be_visible()
    assert cto.call("chat.getSummary")["reasoningEffort"] == "low"
    visitor.expect_fit()

    section.get_by_role("radio", name=re.compile("^OpenAI API")).check()
    picker.select_option(label="Another model…")
    section.get_by_label("Model name").fill("unlisted")
    visitor.button("Save model").click()
    expect(picker).to_have_value("openai/unlisted")
    assert cto.call("chat.getSummary")["model"] == "openai/unlisted"

    cursor = section.locator("details", has_text="Cursor")
    cursor.locator("summary").click()
    with visitor.page.expect_request(lambda request: '"refresh":true' in (request.post_data or "")):
        visitor.button("Check again").click()
    expect(section.get_by_text("Checked at")).to_be_visible()
    expect(cursor).to_contain_text("Not installed")
    expect(cursor.get_by_text("cursor-agent login", exact=True)).to_be_visible()
    expect(section.locator("summary", has_text="Claude Code")).to_contain_text("Ready")
    expect(section).to_contain_text("Full auto")
    visitor.expect_fit()


def test_the_identity_form_sends_only_what_was_edited_and_setup_can_run_again(visitor, cto):
    section = visitor.open_settings("Identity")
    section.get_by_label("Name").click()
    visitor.page.keyboard.type("Chief")
    section.get_by_role("radio", name="Rarely").check()
    cto.call("cto.updateIdentity", {"patch": {"personality": "casual"}})
    expect(section.get_by_role("radio", name="Casual")).to_be_checked()
    with visitor.page.expect_request("**/cto.updateIdentity") as save:
        visitor.button("Save identity").click()
    patch = {"name": "Chief", "communicationStyle": {"escalationThreshold": "high"}}
    base = {"name": "CTO", "communicationStyle": {"escalationThreshold": "medium"}}
    assert save.value.post_data_json["args"] == {"patch": patch, "base": base}
    expect(visitor.turns.first.locator(".from-model strong")).to_have_text("Chief")

    visitor.open_settings("Setup")
    visitor.button("Re-run setup").click()
    visitor.button("Start the thread").click()
    expect(visitor.turns.filter(has_text="Opening turn")).to_have_count(2)
    cto.settle()  # or its request could reach the model during the next test


def test_constraints_are_shown_and_edited_under_tabs_that_fit_a_phone(new_visitor, cto):
    cto.call("cto.updateIdentity", {"patch": {"constraints": ["No launch on a Friday.", "Ask first."]}})
    visitor = new_visitor("phone").open_thread(cto)
    constraints = visitor.open_settings("Identity").get_by_label("Constraints")
    expect(constraints).to_have_value("No launch on a Friday.\nAsk first.")
    visitor.button("Save identity").click()
    expect(visitor.settings).to_contain_text("Nothing has changed.")
    constraints.fill("Ask first.\n\n Be brief. ")
    visitor.button("Save identity").click()
    expect(visitor.settings).to_contain_text("Saved.")
    assert cto.call("cto.getState")["identity"]["constraints"] == ["Ask first.", "Be brief."]

    for width in (320, 375, 430):
        visitor.page.set_viewport_size({"width": width, "height": 740})
        boxes = [tab.bounding_box() for tab in visitor.settings.get_by_role("tab").all()]
        assert list(Counter(box["y"] for box in boxes).values()) == [4, 4]
        assert all(box["x"] + box["width"] <= width for box in boxes)
        visitor.expect_fit()


def test_an_owner_names_a_fallback_model_and_removes_it(visitor, cto):
    section = visitor.open_settings("Model")
    section.get_by_label("Go on with").select_option(label="beta (api)")
    visitor.button("Save fallback").click()
    expect(section.get_by_text("Saved.", exact=True)).to_be_visible()
    assert cto.call("models.getFallback")["fallback"]["model"] == "local/beta"
    visitor.expect_fit()

    section.get_by_label("Go on with").select_option(label="None")
    visitor.button("Save fallback").click()
    expect(section.get_by_text("There is no fallback now.")).to_be_visible()
    assert cto.call("models.getFallback")["fallback"] is None
