"""The page of personal chats."""

import itertools
import json
import re
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.personal import picture
from tests.support.product import ALPHA
from tests.support.waiting import until

HOSTILE = "<img src=x onerror=alert(1)>"
KEEP_SCROLLING_UP = "element => setInterval(() => element.scrollTo(0, 0), 20)"
HAND_OVER_A_FILE = """(element, [how, name, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], name));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  element.dispatchEvent(how === "paste" ? new ClipboardEvent(how, options) : new DragEvent(how, options));
}"""


def row(visitor, title):
    return visitor.page.locator(".rail-row", has_text=title)


def choose(visitor, title, action):
    row(visitor, title).hover()
    visitor.button(f"Options for {title}").click()
    visitor.page.get_by_role("menuitem", name=action).click()


def database_of(chat):
    return closing(sqlite3.connect(chat.product.home / "ade.sqlite3", timeout=30))


def repeat_its_turn(chat, *, copies, events_each):
    """Straight into the database, since the engine would take minutes. Each copy's message is `Question N`."""
    session = uuid.UUID(chat.session_id).hex
    with database_of(chat) as database, database:
        database.row_factory = sqlite3.Row
        [turn] = map(dict, database.execute("SELECT * FROM chat_turn WHERE session_id = ?", [session]))
        events = [*map(dict, database.execute("SELECT * FROM chat_event WHERE turn_id = ?", [turn["id"]]))]
        sequences = itertools.count(len(events) + 1)
        delta = next(event for event in events if event["type"] == "text")
        dot = delta | {"body": json.dumps(json.loads(delta["body"]) | {"text": "."})}
        events[-2:-2] = [dot] * (events_each - len(events))
        rows = {"chat_turn": [], "chat_event": []}
        for number in range(1, copies + 1):
            turn_id, item_id = uuid.uuid4(), uuid.uuid4().hex
            rows["chat_turn"].append(turn | {"id": turn_id.hex, "position": turn["position"] + number})
            for event in events:
                new = {"id": None, "turn_id": turn_id.hex, "sequence": next(sequences)}
                body = json.loads(event["body"])
                if event["type"] == "user_message":
                    body |= {"text": f"Question {number}", "steerId": str(turn_id)}
                elif event["item_id"]:
                    body["itemId"] = new["item_id"] = item_id
                rows["chat_event"].append(event | new | {"body": json.dumps(body)})
        for table, some in rows.items():
            places = ", ".join(f":{name}" for name in some[0])
            database.executemany(f"INSERT INTO {table} VALUES ({places})", some)
        last = [next(sequences) - 1, turn["position"] + copies, session]
        database.execute("UPDATE chat_session SET last_sequence = ?, last_position = ? WHERE id = ?", last)


def test_a_first_chat_on_a_phone(person, model):
    visitor = person.visit(screen="phone")
    page = visitor.page
    expect(page.get_by_role("heading", name="What can I help with?")).to_be_visible()
    visitor.button("Draft a message").click()
    visitor.button("Plan something").click()
    visitor.composer.press_sequentially("a trip")
    page.get_by_label("Model", exact=True).select_option("api local/beta")
    page.get_by_label("Access").select_option("Edit files")
    visitor.expect_fit()
    assert person.chats() == []

    model.on("a trip", Reply("Go by **train**."))
    visitor.button("Send").click()
    expect(visitor.turn("Help me plan a trip").locator(".markdown")).to_have_text("Go by train.")
    [chat] = person.chats()
    assert (chat["model"], chat["permissionMode"]) == ("local/beta", "edit")
    assert page.url.endswith(f"/chats/{chat['sessionId']}")
    assert visitor.composer.bounding_box()["y"] > page.viewport_size["height"] * 0.8
    expect(page.locator(".app")).not_to_contain_text(re.compile(r"\b(lane|repo\w*|pull request|PR)\b", re.IGNORECASE))
    visitor.expect_fit()

    page.get_by_label("Model", exact=True).select_option("api openai/gpt-6.1-sol")
    page.get_by_label("Reasoning", exact=True).select_option("High")
    page.get_by_label("Access").select_option("Plan only")
    visitor.say("And back")
    expect(visitor.turn("And back")).to_contain_text("Understood.")
    assert model.turns("And back")[0].body["reasoning"]["effort"] == "high"
    page.reload()
    expect(page).to_have_title("Help me plan a trip · adeproj")
    expect(page.get_by_label("Access")).to_have_value("plan")
    expect(page.get_by_label("Reasoning", exact=True)).to_have_value("high")
    visitor.expect_fit()

    visitor.button("Open menu").click()
    expect(visitor.group("Today").get_by_role("link")).to_have_text("Help me plan a trip")
    visitor.expect_fit()
    visitor.link("Projects").click()
    visitor.link("Start a chat").click()
    expect(visitor.composer).to_have_value("")
    expect(page.get_by_label("Access")).to_have_value("default")


def test_a_first_message_that_is_refused_or_whose_reply_is_lost_makes_no_second_chat(person):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    visitor = person.visit()
    visitor.tolerate("ERR_FAILED", "status of 400")
    visitor.page.get_by_label("Model", exact=True).select_option("api local/alpha")
    visitor.composer.fill("x" * 200_001)
    visitor.composer.press("Enter")
    expect(visitor.page.locator(".outcome.failed")).to_contain_text("200,000")
    visitor.page.route("**/personalChats.send", lose_the_reply, times=1)
    visitor.composer.fill("Only once")
    visitor.composer.press("Enter")
    expect(visitor.page.get_by_text("needs the server, which can’t be reached")).to_be_visible()
    visitor.composer.press("Enter")
    expect(visitor.turns).to_contain_text(["Understood."])
    expect(visitor.turns).to_have_count(1)
    assert [chat["title"] for chat in person.chats()] == ["Only once"]


def test_the_rail_and_the_search(person, model):
    old, busy = person.new_chat(title=HOSTILE), person.new_chat(title="Taxes")
    model.on("Which animal?", Reply("A quokka, surely."))
    old.say("Which animal?")
    with database_of(old) as database, database:
        then = f"{datetime.now(UTC) - timedelta(days=4):%F %T}"
        database.execute("UPDATE chat_session SET last_activity_at = ? WHERE title = ?", [then, HOSTILE])
    _, hold = busy.begin(model)
    visitor = person.visit()
    page = visitor.page
    expect(visitor.group("Previous 7 days").get_by_role("link")).to_have_text(HOSTILE)
    expect(row(visitor, "Taxes").get_by_role("img", name="Answering")).to_be_visible()
    hold.set()
    expect(row(visitor, "Taxes").get_by_role("img", name="Unread")).to_be_visible()
    visitor.link("Taxes").click()
    until(lambda: not busy.call("chat.getSummary")["unread"], "it is read")

    choose(visitor, HOSTILE, "Pin")
    expect(visitor.group("Pinned").get_by_role("link")).to_have_text(HOSTILE)
    choose(visitor, HOSTILE, "Rename")
    page.get_by_label("Title").fill("Animals")
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        choose(visitor, "Animals", "Export")
    assert download.value.suggested_filename == "animals.md"
    assert "A quokka, surely." in download.value.path().read_text()
    choose(visitor, "Animals", "Archive")
    expect(visitor.link("Animals")).to_be_hidden()
    page.get_by_label("Find a chat").fill("quokka")
    expect(page.locator(".rail-row:visible")).to_have_text(["Animals"])
    page.get_by_label("Find a chat").fill("")

    page.keyboard.press("Control+k")
    expect(visitor.search("quokka").locator("mark")).to_have_text(["quokka"])
    page.keyboard.press("Enter")
    expect(page.locator(".spotlit")).to_contain_text("A quokka, surely.")
    visitor.button("Unarchive").click()
    expect(visitor.group("Pinned").get_by_role("link")).to_have_text("Animals")
    page.keyboard.press("Control+/")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_contain_text("Start a new chat")
    page.keyboard.press("Escape")

    visitor.tolerate("status of 404")  # a read of its schedules may be on its way
    choose(visitor, "Animals", "Delete")
    visitor.button("Delete").click()
    expect(page.get_by_role("heading", name="What can I help with?")).to_be_visible()
    expect(page.locator(".rail-row")).to_have_text(["Taxes"])
    page.go_back()
    expect(page.get_by_role("heading", name="There is no such chat")).to_be_visible()


def test_files_are_picked_pasted_and_dropped_and_bad_ones_say_why(person, model, tmp_path):
    visitor = person.visit(person.new_chat())
    visitor.tolerate("status of 400")
    page, image = visitor.page, picture(size=(64, 48))
    chips = page.get_by_role("list", name="Attachments").get_by_role("listitem")
    files = {"teal.png": image, "huge.txt": b"x" * (11 * 2**20), "program.png": b"\x7fELF\0\xff"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with page.expect_file_chooser() as chooser:
        visitor.button("Attach files").click()
    chooser.value.set_files([tmp_path / name for name in files])
    expect(chips).to_contain_text(["bytes", "The limit is 10 MiB", "program.png is not text"])
    visitor.composer.press("Enter")
    expect(page.locator(".outcome.failed")).to_contain_text(re.compile("huge.txt wasn.t attached, so nothing was sent"))
    visitor.composer.evaluate(HAND_OVER_A_FILE, ["paste", "pasted.png", list(picture())])
    visitor.thread.evaluate(HAND_OVER_A_FILE, ["drop", "notes.txt", list(b"Pack the tent")])
    expect(chips.filter(has_text="bytes")).to_have_count(3)

    page.reload()
    expect(chips).to_contain_text(["teal.png", "pasted.png", "notes.txt"])
    visitor.button("Remove pasted.png").click()
    visitor.say("What is this?")
    turn = visitor.turn("What is this?")
    expect(turn).to_contain_text("Understood.")
    expect(turn.get_by_role("img", name="teal.png")).to_have_js_property("naturalWidth", 64)
    expect(turn.get_by_role("link", name="notes.txt")).to_be_visible()
    expect(chips).to_have_count(0)
    [request] = model.turns("Pack the tent")
    assert request.images == [image]


def test_paging_back_through_60000_events_drops_a_page_that_comes_late(person, model):
    long, other = person.new_chat(title="Long"), person.new_chat(title="Other")
    other.say("Something else")
    long.say("Question 0")
    repeat_its_turn(long, copies=305, events_each=200)
    visitor = person.visit(other)
    page, bubbles, held = visitor.page, visitor.thread.locator(".bubble"), []
    page.route("**/personalChats.getEventHistoryPage", lambda route: held.append(route), times=1)
    visitor.link("Long").click()
    expect(bubbles.last).to_have_text("Question 305")
    visitor.thread.evaluate(KEEP_SCROLLING_UP)
    expect(page.get_by_text("Loading earlier messages")).to_be_attached()
    visitor.link("Other").click()
    expect(bubbles).to_have_text(["Something else"])
    with page.expect_request_finished(lambda request: request.url.endswith("getEventHistoryPage")):
        held[0].continue_()
    visitor.say("Still here")
    expect(bubbles).to_have_text(["Something else", "Still here"])

    visitor.link("Long").click()
    expect(bubbles.last).to_have_text("Question 305")
    visitor.thread.evaluate(KEEP_SCROLLING_UP)
    expect(page.get_by_text("This is as far back as one page goes")).to_be_visible(timeout=120_000)
    assert bubbles.all_text_contents() == [f"Question {number}" for number in range(6, 306)]
    assert set(visitor.thread.locator(".markdown").all_text_contents()) == {"Understood." + "." * 195 + "\n"}


def test_a_long_list_comes_in_parts_and_an_old_chat_is_still_found_and_opened(person):
    oldest = person.new_chat(title="Oldest")
    for number in range(51):
        oldest.product.call("personalChats.create", ALPHA | {"title": f"Later {number}"}, token=person.token)
    visitor = person.visit()
    rows = visitor.page.locator(".rail-row")
    expect(rows).to_have_count(50)
    visitor.page.get_by_label("Find a chat").fill("oldest")
    row(visitor, "Oldest").get_by_role("link").click()
    visitor.page.get_by_label("Find a chat").fill("")
    expect(rows).to_have_count(51)
    expect(visitor.page.get_by_role("heading", level=1)).to_have_text("Oldest")
    visitor.button("Show older chats").click()
    expect(rows).to_have_count(52)
    expect(visitor.button("Show older chats")).to_be_hidden()
