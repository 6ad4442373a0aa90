import re

from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.product import CLAUDE
from tests.support.waiting import until

HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


def test_escape_stops_the_answer_and_the_queued_message_runs(visitor, model):
    model.on("Go on for long", Reply("So far", hold=model.hold()))
    visitor.say("Go on for long")
    expect(visitor.turn("Go on for long")).to_contain_text("So far")
    expect(visitor.button("Send")).to_be_hidden()

    visitor.say("And then this")
    expect(visitor.turn("And then this")).to_contain_text("Queued")
    visitor.page.keyboard.press("Escape")

    expect(visitor.turn("Go on for long")).to_contain_text(re.compile("So far.*Interrupted", re.DOTALL))
    expect(visitor.turn("And then this")).to_contain_text("Understood.")
    expect(visitor.turn("And then this")).not_to_contain_text("Queued")
    expect(visitor.turns).to_have_count(3)
    visitor.expect_idle()


def test_a_draft_survives_a_reload_and_belongs_to_its_project(new_visitor, cto, embedded):
    embedded.new_project("elsewhere").open()
    visitor = new_visitor().open_thread(cto)
    visitor.composer.fill("First line")
    visitor.composer.press("Shift+Enter")
    visitor.composer.press_sequentially("second")

    visitor.page.reload()
    expect(visitor.composer).to_have_value("First line\nsecond")
    visitor.page.get_by_role("link", name="elsewhere").click()
    expect(visitor.composer).to_have_value("")
    visitor.page.go_back()
    expect(visitor.composer).to_have_value("First line\nsecond")


def test_a_send_whose_reply_is_lost_goes_again_and_is_stored_once(visitor, cto):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    visitor.tolerate("ERR_FAILED")
    visitor.page.route("**/chat.send", lose_the_reply, times=1)
    with visitor.page.expect_response("**/chat.send"):
        visitor.say("Only once")
    expect(visitor.page.get_by_role("list", name="Unsent messages")).to_be_empty()
    assert [event["text"] for event in cto.events("user_message")].count("Only once") == 1


def test_slash_commands(visitor, cto):
    page = visitor.page
    options = page.get_by_role("listbox", name="Commands").get_by_role("option")
    visitor.composer.fill("/")
    expect(options).to_have_count(4)
    visitor.composer.press("ArrowUp")
    visitor.composer.press("Enter")
    visitor.composer.press_sequentially("Prices are in cents.")
    visitor.composer.press("Enter")
    expect(visitor.thread.get_by_role("note")).to_contain_text(re.compile("Saved to memory.*Prices are in cents."))
    assert "Prices are in cents." in cto.call("cto.getMemory")["memory"]

    visitor.say("/help")
    expect(visitor.thread.get_by_role("note").last).to_contain_text("/remember <fact>")

    visitor.say("/compact")
    expect(visitor.thread.get_by_text("Context compacted")).to_be_visible()

    visitor.composer.fill("/model bet")
    expect(options.first).to_have_text("local/betaLocal server")
    visitor.composer.press("Enter")
    expect(visitor.thread.get_by_text("to local/beta")).to_be_visible()
    expect(visitor.composer).to_have_value("")

    visitor.say("/usr/bin is broken")
    expect(visitor.turn("/usr/bin is broken")).to_contain_text("Understood.")

    visitor.say("/model")
    expect(visitor.section("Model").get_by_label("Answers come from")).to_be_in_viewport()


def test_two_authors_a_viewer_and_a_removal(visitor, new_visitor, cto):
    for name, role in (("teammate", "member"), ("reader", "viewer")):
        cto.product.cli("user", "add", name, "--project", str(cto.root), "--role", role)
    teammate = new_visitor().open_thread(cto, "teammate")
    reader = new_visitor().open_thread(cto, "reader")
    owner = visitor.page.locator(".whoami .label").inner_text()

    visitor.say("From the first")
    teammate.say("From the second")
    for person in (visitor, teammate, reader):
        expect(person.turn("From the first").locator(".from-person strong")).to_have_text(owner)
        expect(person.turn("From the second").locator(".from-person strong")).to_have_text("teammate")
        expect(person.turn("From the second")).to_contain_text("Understood.")

    expect(reader.composer).to_have_count(0)
    expect(reader.button("Retry")).to_have_count(0)
    editable = ":is(input, select, button):enabled:visible, textarea:read-write:visible"
    loaded = {"Identity": "Name", "Model": "In use", "Prompt": "tokens", "Setup": "An entry"}
    for title, words in loaded.items():
        expect(reader.open_settings(title)).to_contain_text(words)
        expect(reader.section(title).locator(editable).filter(has_not_text="Check again")).to_have_count(0)
    cto.call("cto.saveMemory", {"fact": "Prices are in cents."})
    for view, words, buttons in (("Facts", "in cents", ["History"]), ("History", "Added", []), ("As text", "yet", [])):
        memory = reader.open_memory(view)
        expect(memory.get_by_text(words).filter(visible=True)).to_have_count(1)
        assert memory.get_by_role("button").evaluate_all("all => all.map(each => each.title)") == buttons
        expect(memory.locator("textarea:read-write:visible")).to_have_count(0)
    expect(teammate.search("cents")).to_have_count(1)
    expect(teammate.button("Forget…")).to_have_count(0)
    teammate.button("Close search").click()
    expect(reader.open_settings("Usage")).to_contain_text("An owner can set one.")

    teammate.tolerate("status of 404")  # its reads are refused from then on
    visitor.page.goto(f"{cto.product.url}/admin/projects/membership/")
    visitor.page.get_by_role("link", name="teammate").first.click()
    visitor.page.get_by_role("link", name="Delete").click()
    visitor.page.get_by_role("button", name="Yes").click()
    expect(visitor.page.get_by_text("deleted successfully")).to_be_visible()
    teammate.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(teammate.page.get_by_role("heading", name="You are no longer a member of shop")).to_be_visible()


def test_hostile_text_stays_text(new_visitor, cto, model):
    cto.call("cto.updateIdentity", {"patch": {"name": "<img src=x>"}})
    answer = f"{HOSTILE}\n\n[link](javascript:alert(1)) ![picture](/healthz)"
    model.on("onerror", Reply(calls=[("saveMemory", {"fact": HOSTILE})]), Reply(answer, thinking=HOSTILE))
    visitor = new_visitor().open_thread(cto)

    visitor.say(HOSTILE)
    expect(visitor.turns.last.locator(".markdown")).to_contain_text(HOSTILE)
    expect(visitor.turns.last.locator(".bubble")).to_have_text(HOSTILE)
    expect(visitor.turns.last.locator(".tool summary")).to_have_text(f"saveMemory{HOSTILE}Done")
    expect(visitor.open_settings("Prompt")).to_contain_text("onerror")
    expect(visitor.open_memory("Facts").locator(".fact-text")).to_have_text(HOSTILE)
    expect(visitor.open_memory("History").locator("ins")).to_have_text(HOSTILE)
    visitor.page.keyboard.press("Control+k")
    expect(visitor.search("onerror").first).to_contain_text(HOSTILE)

    planted = ":is(main, dialog) :is(img, script, a[href^=javascript])"
    expect(visitor.page.locator(planted)).to_have_count(0)
    expect(visitor.page).to_have_title("shop · adeproj")


def test_an_answer_is_copied_as_markdown_and_a_failure_can_be_retried(visitor, model):
    visitor.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    model.on("Try this", Reply(error=(400, {"error": {"message": "Not today"}})), Reply(["**Now** ", "it works."]))
    visitor.say("Try this")
    visitor.turn("Try this").locator(".callout").get_by_role("button", name="Retry").click()

    visitor.turn("it works.").get_by_role("button", name="Copy answer").click()
    assert visitor.page.evaluate("navigator.clipboard.readText()") == "**Now** it works."


def test_paging_back_keeps_the_place_and_can_be_retried(new_visitor, cto, model):
    for number in range(4):
        cto.say(f"Question {number}")
    # A page holds 256 KiB, so these two push the questions off the newest one.
    for number in range(2):
        model.on(f"Bulk {number}", Reply(f"Paragraph. {'words ' * 120}\n\n" * 190))
        cto.say(f"Bulk {number}")
    visitor = new_visitor().open_thread(cto)
    page = visitor.page
    expect(visitor.turn("Bulk 1").locator(".block")).to_have_count(190)
    expect(visitor.turn("Question 0")).to_have_count(0)

    visitor.tolerate("ERR_FAILED")
    page.route("**/chat.getEventHistoryPage", lambda route: route.abort())
    visitor.thread.evaluate("element => element.scrollTo(0, 0)")
    expect(page.get_by_text("Earlier messages didn’t load.")).to_be_visible()
    page.unroute("**/chat.getEventHistoryPage")
    landmark = visitor.turn("Bulk 1").locator(".bubble")
    place = landmark.bounding_box()["y"]
    visitor.button("Try again").click()

    expect(visitor.thread.locator(".bubble")).to_contain_text(
        ["Introduce", "Question 0", "Question 3", "Bulk 0", "Bulk 1"]
    )
    expect(visitor.turn("Bulk 0").locator(".block")).to_have_count(190)
    assert abs(landmark.bounding_box()["y"] - place) < 2

    cto.say("Meanwhile")
    expect(visitor.turn("Meanwhile")).to_contain_text("Understood.")
    assert abs(landmark.bounding_box()["y"] - place) < 2
    visitor.button("Jump to latest").click()
    expect(visitor.turn("Meanwhile")).to_be_in_viewport()


def test_an_approval_raises_the_attention_dot_until_it_is_answered(new_visitor, embedded, model):
    cto = embedded.new_project().open(CLAUDE)
    model.on("Write it", Reply(calls=[("Bash", {"command": "./deploy.sh; echo it ran"})]), Reply("Written."))
    visitor = new_visitor().open_thread(cto)
    dots = visitor.page.get_by_role("img", name="Waiting for an answer")

    visitor.say("Write it")
    expect(visitor.page.get_by_role("group", name="Approval", exact=True)).to_contain_text("./deploy.sh")
    expect(dots).to_have_count(2)
    expect(visitor.page).to_have_title("(1) shop · adeproj")
    visitor.button("Allow").click()

    expect(visitor.turn("Write it")).to_contain_text(re.compile("Allowed by.*Written.", re.DOTALL))
    expect(dots).to_have_count(0)
    assert "it ran" in cto.events("tool_result")[0]["result"]


def test_the_failure_pane_has_a_way_out(new_visitor, cto):
    attempts = []

    def fail(route):
        attempts.append(route)
        route.fulfill(status=500, json={"ok": False, "error": {"code": "command_failed", "message": "Disk full"}})

    visitor = new_visitor()
    visitor.tolerate("status of 500")
    visitor.page.route("**/cto.getState", fail)
    page = visitor.open(cto).page
    expect(page.get_by_text("The thread is still there")).to_be_visible()
    expect(page.get_by_text("Disk full")).to_be_hidden()
    page.get_by_text("Technical details").click()
    expect(page.get_by_text("Disk full")).to_be_visible()
    assert len(attempts) == 3

    page.unroute("**/cto.getState")
    page.route("**/cto.ensureSession", fail)  # a thread that is on show does without
    visitor.button("Try again").click()
    visitor.composer.fill("Still here")
    until(lambda: page.wait_for_timeout(50) or len(attempts) == 6, "it has given up waking the CTO")
    visitor.button("Send").click()
    expect(visitor.turn("Still here")).to_contain_text("Understood.")


def test_a_failed_opening_turn_is_shown_once_and_can_be_retried(new_visitor, embedded, model):
    model.on("Introduce yourself", *[Reply(error=(400, {"error": {"message": "Not today"}}))] * 2)
    cto = embedded.new_project().open()
    visitor = new_visitor().open_thread(cto)  # a visit makes a second attempt
    until(lambda: len(cto.events("error")) == 2, "it fails again")
    visitor.expect_idle()
    expect(visitor.thread.get_by_text("Not today")).to_have_count(1)
    visitor.expect_fit()

    visitor.button("Retry").click()
    expect(visitor.turn("Opening turn")).to_contain_text("Understood.")
    expect(visitor.turns).to_have_count(1)


def test_an_earlier_failure_keeps_its_retry_and_a_broken_answer_is_set_aside(visitor, model):
    visitor.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    model.on("Try this", Reply(error=(400, {"error": {"message": "Not today"}})))
    visitor.say("Try this")
    expect(visitor.turn("Try this")).to_contain_text("Not today")
    visitor.say("Something else")
    expect(visitor.turn("Something else")).to_contain_text("Understood.")

    model.on("Try this", Reply("Half of it", fault="closed"), Reply("All of it."))
    visitor.thread.locator(".past-failure").get_by_role("button", name="Retry").click()
    retried = visitor.turn("All of it.")
    expect(retried.locator(".discarded")).to_have_text("Half of it")
    retried.get_by_role("button", name="Copy answer").click()
    assert visitor.page.evaluate("navigator.clipboard.readText()") == "All of it."
    expect(retried).to_contain_text("estimated")
    visitor.expect_fit()
