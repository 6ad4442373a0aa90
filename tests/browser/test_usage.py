"""The context gauge, costs and caps."""

import re

from playwright.sync_api import expect

from tests.support.model_server import Reply

SONNET = {"provider": "api", "model": "anthropic/claude-sonnet-4-5"}


def test_costs_add_up_and_a_cap_warns_then_holds_until_it_is_raised(visitor, cto, model):
    page = visitor.page
    model.on("Unpriced", Reply(input_tokens=32_000))
    visitor.say("Unpriced")
    expect(visitor.turn("Unpriced").locator(".spent")).to_have_text("32K tokens in, 7 out · cost unknown")
    expect(visitor.button("25% of context used")).to_be_visible()

    cto.call("cto.updateIdentity", {"patch": {"modelPreferences": SONNET}})
    model.on("Dear", Reply(input_tokens=30_000), Reply(input_tokens=30_000))
    visitor.say("Dear")
    expect(visitor.turn("Dear").locator(".spent")).to_contain_text("$0.09")

    usage = visitor.open_settings("Usage")
    models = usage.get_by_role("table", name="Usage by model")
    expect(models.get_by_role("row", name="local/alpha")).to_contain_text("unknown")
    expect(models.get_by_role("row", name=SONNET["model"])).to_contain_text("$0.09")
    expect(usage.locator(".totals")).to_contain_text("≥ $0.09")
    expect(usage.get_by_role("img", name="Cost by day and model").locator(".slice")).to_have_count(1)
    usage.get_by_role("radio", name="Tokens").check()
    usage.get_by_role("radio", name="7 days").check()
    expect(usage.locator(".lane")).to_have_count(7)
    expect(usage.get_by_role("img", name="Tokens by day and model").locator(".slice")).to_have_count(2)

    visitor.button("Add a cap").click()
    usage.get_by_label("US dollars").fill("0.11")
    visitor.expect_fit()
    visitor.button("Save cap").click()
    expect(usage.get_by_role("meter", name="Whole project · daily")).to_be_visible()
    visitor.expect_fit()
    visitor.button("Close settings").click()
    banner = page.locator(".cap-banner")
    expect(banner).to_contain_text(re.compile(r"8\d% of the daily cap for shop \(\$0.11\) is used"))
    visitor.expect_fit()
    visitor.button("Dismiss the warning").click()
    expect(banner).to_have_count(0)

    visitor.say("Once more")
    expect(banner).to_contain_text("New messages will be held")
    visitor.say("One too many")
    expect(visitor.turn("One too many")).to_contain_text("Held")
    expect(banner).to_contain_text("A spending cap holds 1 message")
    visitor.expect_fit()
    visitor.button("See caps").click()
    expect(usage.get_by_role("meter")).to_be_in_viewport()
    usage.get_by_role("button", name="Edit the daily cap").click()
    usage.get_by_label("US dollars").fill("5")
    visitor.button("Save cap").click()
    expect(visitor.turn("One too many")).to_contain_text("Understood.")
    expect(banner).to_have_count(0)

    usage.get_by_role("button", name="Edit the daily cap").click()
    visitor.button("Remove cap").click()
    expect(usage).to_contain_text("No cap is set.")
