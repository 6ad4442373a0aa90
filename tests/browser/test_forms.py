"""What all forms share: a second press after a lost reply, and errors in the words of the page."""

import re

from playwright.sync_api import expect

AWAY = "can’t be reached"


def test_a_second_press_after_a_lost_reply_schedules_once_and_a_changed_form_again(person):
    visitor = person.visit(chat := person.new_chat())
    visitor.button("Schedules").click()
    sheet = visitor.page.get_by_role("dialog", name="Schedules")
    expect(sheet.get_by_label("Time zone")).not_to_have_value("")

    def schedule(prompt, outcome):
        sheet.get_by_label("Message to send").fill(prompt)
        visitor.button("Schedule").click()
        expect(sheet).to_contain_text(outcome)
        return sorted(item["prompt"] for item in chat.call("chat.listScheduledWork")["items"])

    visitor.lose_reply("personalChats.createScheduledWork")
    assert schedule("Stretch", AWAY) == ["Stretch"]
    assert schedule("Stretch", "Scheduled for") == ["Stretch"]
    assert schedule("Stretch", "Scheduled for") == ["Stretch", "Stretch"]
    visitor.lose_reply("personalChats.createScheduledWork")
    schedule("Drink", AWAY)
    assert schedule("Walk", "Scheduled for") == ["Drink", "Stretch", "Stretch", "Walk"]

    visitor.lose_reply("personalChats.setScheduledWorkPaused")
    visitor.button("Pause all").click()
    expect(sheet).to_contain_text(AWAY)
    visitor.button("Resume all").click()
    expect(sheet).not_to_contain_text(re.compile("Working…|Paused"))
    visitor.button("Pause all").click()
    expect(visitor.button("Resume all")).to_be_visible()


def test_every_command_of_a_page_has_an_id_so_an_invitation_is_made_once(new_visitor, cto):
    visitor, bodies = new_visitor(), []
    visitor.page.on("request", lambda sent: "/commands/" in sent.url and bodies.append(sent.post_data_json))
    team = visitor.open_thread(cto).open_settings("Team")
    visitor.lose_reply("team.invite")
    visitor.button("Create link").click()
    expect(team).to_contain_text(AWAY)
    visitor.button("Create link").click()
    expect(team.locator(".secret code")).to_contain_text("/join/")
    assert len(cto.call("team.list")["invitations"]) == 1
    assert all(body.get("commandId") for body in bodies)


def test_a_failed_upload_can_be_retried_unless_the_file_is_at_fault(person):
    visitor = person.visit(person.new_chat(), "phone")
    visitor.tolerate("status of 400")
    visitor.lose_reply("personalChats.saveTempAttachment")
    picker, tray = visitor.page.locator("input[type=file]"), visitor.page.get_by_role("list", name="Attachments")
    picker.set_input_files({"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Buy milk"})
    expect(tray).to_contain_text(AWAY)
    picker.set_input_files({"name": "broken.png", "mimeType": "image/png", "buffer": bytes(range(256))})
    expect(tray.locator(".refused")).to_have_count(2)
    expect(visitor.button("Retry broken.png")).to_have_count(0)
    visitor.expect_fit()
    visitor.button("Remove broken.png").click()
    visitor.button("Retry notes.txt").click()
    expect(tray).to_contain_text("8 bytes")
    visitor.say("Read this")
    expect(visitor.turn("Read this").get_by_role("link", name="notes.txt")).to_be_visible()


def test_a_mistyped_command_gets_a_hint_and_a_path_is_a_message(visitor, cto, person):
    meant = {"/remeber X": "remember", "/Remember X": "remember", "/remember: X": "remember", "/modle beta": "model"}
    for typed, name in meant.items():
        visitor.composer.fill(typed)
        visitor.button("Send").click()
        expect(visitor.page.get_by_text(f"Did you mean /{name}?")).to_be_visible()
        expect(visitor.composer).to_have_value(typed)
    for text in ("/tmp is full", " /models returns 404"):
        visitor.say(text)
        expect(visitor.turn(text.strip())).to_contain_text("Understood.")
    assert [each["text"] for each in cto.events("user_message")][1:] == ["/tmp is full", "/models returns 404"]

    alone = person.visit(person.new_chat())
    alone.composer.fill("/remember X")
    alone.button("Send").click()
    expect(alone.page.get_by_text("/remember works only in the CTO’s thread.")).to_be_visible()


def test_an_error_names_the_field_by_its_label(visitor):
    visitor.tolerate("status of 400")
    identity = visitor.open_settings("Identity")
    identity.get_by_label("Constraints").fill("Short\n" + "x" * 8001)
    visitor.button("Save identity").click()
    expect(identity.locator(".outcome.failed")).to_have_text(re.compile("^Constraints, entry 2: .* at most 8000"))
    visitor.button("Close settings").click()

    visitor.button("Schedules").click()
    sheet = visitor.page.get_by_role("dialog", name="Schedules")
    sheet.get_by_label("Message to send").fill("Report")
    sheet.get_by_label("When").select_option("By a cron expression")
    sheet.get_by_label("Cron expression").fill("0 " * 200)
    visitor.button("Schedule").click()
    expect(sheet.locator(".outcome.failed")).to_have_text(re.compile("^Cron expression: [A-Z]"))
