"""Terminals and schedules. Every chat has the same ones, so the CTO's thread shows what a viewer gets."""

import re

from playwright.sync_api import expect

FIRST_ROWS = 24
"""Until the page has fitted it to its panel."""


def screen_of(visitor):
    return visitor.group("Terminal screen")


def run(visitor, line):
    visitor.page.keyboard.insert_text(line)
    visitor.page.keyboard.press("Enter")


def test_the_terminal_has_colours_keys_a_size_and_full_screen_programs(person, sandbox_works):
    visitor = person.visit()
    page, keyboard, screen = visitor.page, visitor.page.keyboard, screen_of(visitor)
    visitor.button("Terminal").click()
    lines = screen.locator(".terminal-lines > *")
    expect(screen.locator(".cursor")).to_be_visible()
    expect(lines).not_to_have_count(FIRST_ROWS)
    expect(page.get_by_label("Terminal input")).to_be_focused()

    run(visitor, r"printf '\e[31m<b>%s</b>\e[0m\n' red")
    expect(screen.get_by_text("<b>red</b>", exact=True)).to_have_css("color", "rgb(244, 112, 120)")
    run(visitor, "echo $((6 * 7))")
    expect(screen.get_by_text("42", exact=True)).to_be_visible()
    for key in ("ArrowUp", "ArrowLeft", "ArrowLeft", "0", "Enter"):
        keyboard.press(key)
    expect(screen.get_by_text("420", exact=True)).to_be_visible()

    run(visitor, "sh -c 'echo nap-$((1)); exec sleep 600'")
    expect(screen).to_contain_text("nap-1")
    keyboard.press("Control+c")
    expect(screen).to_contain_text("^C")
    run(visitor, "echo status-$?")
    expect(screen).to_contain_text("status-130")

    rows_before = lines.count()
    visitor.button("Fill the page").click()
    expect(lines).not_to_have_count(rows_before)
    rows = lines.count()
    assert rows > rows_before
    run(visitor, "echo size-$(stty size)")
    expect(screen).to_contain_text(f"size-{rows} ")

    run(visitor, "seq 3 > list; less list")
    expect(lines.filter(has_text="(END)")).to_be_visible()
    expect(lines.filter(has_text="size-")).to_have_count(0)
    keyboard.press("q")
    expect(lines.filter(has_text=f"size-{rows} ")).to_be_visible()

    page.reload()
    expect(visitor.composer).to_be_visible()
    keyboard.press("Control+Backquote")
    expect(screen).to_contain_text("status-130")
    expect(lines).to_have_count(rows_before)
    run(visitor, "exit 3")
    expect(page.get_by_text("Ended with exit code 3.")).to_be_visible()
    visitor.button("Close Terminal 1").click()
    expect(visitor.composer).to_be_focused()

    assert [chat["title"] for chat in person.chats()] == ["Terminal"]
    visitor.say("## Why did **less** quit?")
    expect(visitor.link("Why did less quit?")).to_be_visible()


def test_a_schedule_is_made_in_the_browsers_time_zone_paused_resumed_and_cancelled(person):
    chat = person.new_chat()
    visitor = person.visit(chat, "phone", timezone_id="Asia/Tokyo")
    visitor.tolerate("status of 400")
    visitor.button("Schedules").click()
    sheet = visitor.page.get_by_role("dialog", name="Schedules")
    rows = sheet.get_by_role("listitem")
    sheet.get_by_label("Message to send").fill("Read the news")
    sheet.get_by_label("When").select_option("By a cron expression")
    expect(sheet.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    sheet.get_by_label("Cron expression").fill("at nine")
    visitor.button("Schedule").click()
    expect(sheet).to_contain_text("Cron expression: It needs five fields")
    sheet.get_by_label("Cron expression").fill("0 9 1 1 *")
    visitor.button("Schedule").click()
    expect(rows).to_have_text([re.compile("Read the news.*Asia/Tokyo")])
    assert "-01-01T00:00:00" in chat.call("chat.listScheduledWork")["nextWakeAt"]
    sheet.get_by_label("Message to send").fill("Take a break")
    sheet.get_by_label("When").select_option("Once, after a delay")
    visitor.button("Schedule").click()
    expect(rows).to_have_count(2)
    visitor.expect_fit()

    visitor.button("Pause all").click()
    expect(rows).to_contain_text(["Paused", "Paused"])
    visitor.button("Resume all").click()
    expect(rows).to_contain_text(["Next", "Next"])
    rows.filter(has_text="Read the news").get_by_role("button", name="Cancel").click()
    expect(sheet).to_contain_text("Ended (1)")
    listed = {item["prompt"]: item["status"] for item in chat.call("chat.listScheduledWork")["items"]}
    assert listed == {"Read the news": "cancelled", "Take a break": "scheduled"}
    visitor.button("Close").click()

    chat.call("chat.createScheduledWork", {"prompt": "Stretch", "delaySeconds": 1})
    expect(visitor.turn("Stretch")).to_contain_text(re.compile("Schedule.*Understood.", re.DOTALL))


def test_in_the_ctos_thread_a_viewer_only_looks(visitor, new_visitor, cto, sandbox_works):
    cto.add_user("onlooker", "viewer")
    cto.call("chat.createScheduledWork", {"prompt": "Weekly report", "cron": "0 9 1 1 *"})
    visitor.button("Terminal").click()
    expect(screen_of(visitor).locator(".cursor")).to_be_visible()
    viewer = new_visitor().open_thread(cto, "onlooker")
    viewer.button("Terminal").click()
    run(visitor, "echo shared-$((1 + 1))")

    expect(screen_of(viewer)).to_contain_text("shared-2")
    expect(viewer.page.get_by_role("textbox")).to_have_count(0)
    for name in ("New terminal", "Close primary", "Attach files"):
        expect(visitor.button(name)).to_be_visible()
        expect(viewer.button(name)).to_have_count(0)
    viewer.button("Schedules").click()
    sheet = viewer.page.get_by_role("dialog", name="Schedules")
    expect(sheet).to_contain_text("Weekly report")
    expect(sheet.get_by_role("button")).to_have_accessible_name("Close")

    held, height = [], screen_of(visitor).bounding_box()["height"]
    visitor.page.route("**/chat.terminalDispose", lambda route: held.append(route))
    visitor.button("Close primary").click()
    expect(visitor.page.get_by_text("Working…")).to_be_visible()
    assert screen_of(visitor).bounding_box()["height"] == height
    held[0].continue_()
    expect(viewer.page.get_by_text("No terminal is open in this chat.")).to_be_attached()
    visitor.link("Chats").click()
    expect(visitor.page.get_by_role("heading", name="What can I help with?")).to_be_visible()
    visitor.page.goto(cto.product.url)
    expect(visitor.page).to_have_url(re.compile("/cto"))
