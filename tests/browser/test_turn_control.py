"""What people can do to a running turn and to the messages behind it."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.waiting import until


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def wait_until_handed_over(cto, text):
    steer = next(event["steerId"] for event in cto.events("user_message") if event["text"] == text)
    until(lambda: cto.is_handed_over(steer), "the runtime has it")


def test_queued_messages_are_edited_cancelled_cleared_and_restored(visitor, cto, model):
    cto.begin(model)
    visitor.say("Paint it red")
    visitor.say("Sell it")
    press(visitor.turn("Paint it red"), "Edit")
    visitor.page.get_by_label("Edit the message").fill("Paint it blue")
    visitor.expect_fit()
    visitor.button("Save").click()
    press(visitor.turn("Sell it"), "Cancel")
    expect(visitor.turn("Sell it")).to_contain_text("Cancelled")
    expect(visitor.page.get_by_text("1 message queued")).to_be_visible()
    visitor.expect_fit()

    visitor.button("Stop and clear").click()
    visitor.button("Undo").click()
    expect(visitor.turn("Paint it blue")).to_contain_text("Understood.")
    expect(visitor.turns.filter(has_text="Paint it")).to_have_count(1)
    expect(visitor.turn("Explain it.")).to_contain_text("Interrupted")
    assert [len(model.turns(cue)) for cue in ("it blue", "it red", "Sell it")] == [1, 0, 0]


def test_a_steer_is_read_mid_turn_or_waits_for_a_person(visitor, cto, model):
    _, hold = cto.begin(model)
    expect(visitor.button("Stop")).to_be_visible()
    visitor.composer.fill("Use tabs")
    visitor.expect_fit()
    visitor.composer.press("Control+Enter")
    expect(visitor.turn("Use tabs")).to_contain_text("Sending now")
    wait_until_handed_over(cto, "Use tabs")
    expect(visitor.turn("Use tabs").get_by_role("button", name="Take back")).to_have_count(0)
    hold.set()
    expect(visitor.turn("Explain it.")).to_contain_text(re.compile("Read mid-turn.*Use tabs.*Understood.", re.DOTALL))
    visitor.expect_idle()

    cto.begin(model, "Go on.")
    visitor.say("Use spaces")
    press(visitor.turn("Use spaces"), "Send now")
    expect(visitor.turn("Use spaces")).to_contain_text("Sending now")
    wait_until_handed_over(cto, "Use spaces")
    visitor.button("Stop").click()
    expect(visitor.turn("Use spaces")).to_contain_text("Not read")
    visitor.expect_fit()
    visitor.button("Run next").click()
    expect(visitor.turn("Use spaces")).to_contain_text("Understood.")


def test_a_silent_turn_is_recovered_and_a_retry_is_counted_down(visitor, cto, model):
    cto.begin(model)
    expect(visitor.turn("Explain it.")).to_contain_text("The first half")
    expect(visitor.button("Nudge")).to_be_hidden()
    later = datetime.now(UTC) + timedelta(minutes=3, seconds=10)
    visitor.page.clock.set_fixed_time(later)
    expect(visitor.turn("Explain it.")).to_contain_text("Nothing new for 3 minutes")
    visitor.expect_fit()
    visitor.button("Nudge").click()
    expect(visitor.thread.get_by_text("owner asked for a word on progress")).to_be_visible()
    expect(visitor.button("Nudge")).to_be_hidden()
    visitor.page.clock.set_fixed_time(later + timedelta(minutes=3))
    visitor.button("Stop and continue").click()
    expect(visitor.turn("Carrying on where the turn was cut off")).to_contain_text("Understood.")
    expect(visitor.thread).not_to_contain_text("Calls that have a result")

    model.on("Hello", Reply(error=(429, {"error": {"message": "Rate limit reached."}}), retry_after=100))
    cto.send("Hello")
    (notice,) = until(lambda: cto.events("system_notice"), "the wait begins")
    countdown = visitor.turn("Hello").get_by_text(re.compile(r"Trying again in \d+ s"))
    due = datetime.fromisoformat(notice["retryAt"])
    visitor.page.clock.set_fixed_time(due - timedelta(seconds=80))
    seconds = int(re.search(r"\d+", countdown.inner_text())[0])
    visitor.page.clock.set_fixed_time(due - timedelta(seconds=50))
    expect(countdown).to_have_text(f"Trying again in {seconds - 30} s")
    visitor.expect_fit()
    visitor.button("Stop").click()
    expect(visitor.turn("Hello")).not_to_contain_text("Trying again")
